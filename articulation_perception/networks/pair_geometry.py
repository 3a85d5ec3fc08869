"""What FormNet reads off the points: each part's shape, and how it lies against each other part.

Nothing here is learned. It needs full precision, because it takes millimetres from metres.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import (
    FLOW_TRAVEL_SHARE,
    FLOW_TURN_RAD,
    MODES,
    TOKEN_STEP,
    PartPoints,
)

TOKEN_FEATURES, PAIR_FEATURES, CONTACT_FEATURES = 40, 24, 16


def _squashed(x: Tensor) -> Tensor:
    """Linear near zero and logarithmic far from it."""
    return torch.sign(x) * torch.log(1 + x.abs())


def _length(x: Tensor) -> Tensor:
    return ((x * x).sum(-1, keepdim=True) + 1e-12).sqrt()


def own_points(parts: PartPoints) -> tuple[Tensor, Tensor]:
    """The tokens (batch, parts, tokens, 3) and half sizes, in each part's own frame and radii."""
    radius_m = _length(parts.half_size_m)[:, :, None]
    local_m = (parts.points_m[:, :, ::TOKEN_STEP] - parts.center_m[:, :, None]) @ parts.rotation
    return local_m / radius_m, parts.half_size_m[:, :, None] / radius_m


def features(parts: PartPoints) -> tuple[Tensor, Tensor, Tensor]:
    """Of tokens, of pairs [child, anchor], and of each of a child's tokens against each anchor.

    A pair's first feature is 1 where child and anchor are the same.
    """
    local, half = own_points(parts)
    radius_m, rotation = _length(parts.half_size_m)[:, :, None], parts.rotation
    distance_m = _length(parts.center_m)[:, :, None]
    beyond_m = parts.beyond_m @ rotation
    whole = [
        torch.log(radius_m) / 1.5 + 1,
        torch.log(half) / 1.5 + 1,
        half,
        torch.log(distance_m),
        parts.center_m[:, :, None] @ rotation / distance_m,
        parts.summary[:, :, None],
    ]
    own = [
        2 * local.clamp(-2, 2),
        (local / (half + 0.03)).clamp(-4, 4),
        parts.normals[:, :, ::TOKEN_STEP] @ rotation,
        _squashed(beyond_m / 0.01) / 2,
        _squashed(beyond_m / (0.1 * radius_m)),
        _squashed(local * radius_m / 0.02) / 2,
        parts.flags,
        (parts.beyond_part >= 0)[..., None].float(),
        torch.cat(whole, -1).expand(-1, -1, local.shape[2], -1),
    ]

    numbers = torch.arange(local.shape[1], device=local.device).float()
    touches = (parts.beyond_part[:, :, None] == numbers[:, None]).float()[..., None]
    to_nearest_m, nearest_normals = _nearest(parts)
    to_nearest_m = to_nearest_m @ rotation[:, :, None]
    gap_m = _length(to_nearest_m)
    from_anchor_m = parts.points_m[:, :, None, ::TOKEN_STEP] - parts.center_m[:, None, :, None]
    in_anchor_m = from_anchor_m @ rotation[:, None]
    anchor_half_m = parts.half_size_m[:, None, :, None]
    contacts = [
        touches,
        _squashed(to_nearest_m / (0.1 * radius_m[:, :, None])) / 1.5,
        torch.log(gap_m + 0.003) / 2 + 1,
        torch.exp(-gap_m / (0.1 * radius_m[:, :, None])),
        torch.exp(-gap_m / 0.02),
        nearest_normals @ rotation[:, :, None],
        _squashed(in_anchor_m / (anchor_half_m + 0.03 * radius_m[:, None])),
        _squashed((in_anchor_m.abs() - anchor_half_m) / 0.02) / 2,
    ]

    offsets_m = (parts.center_m[:, None] - parts.center_m[:, :, None]) @ rotation
    offsets = _squashed(offsets_m / (parts.half_size_m[:, :, None] + 0.03 * radius_m))
    turns = rotation.transpose(-1, -2)[:, :, None] @ rotation[:, None]
    anchor_reach_m = (turns.abs() * anchor_half_m).sum(-1)
    between = [
        (numbers[:, None] == numbers).float()[None, :, :, None].expand_as(offsets[..., :1]),
        offsets,
        offsets.transpose(1, 2),
        turns.flatten(-2),
        torch.log(anchor_reach_m / parts.half_size_m[:, :, None]) / 2,
        torch.log(radius_m.transpose(1, 2) / radius_m) / 1.5,
        _squashed(offsets_m / 0.05) / 2,
        4 * touches.mean(3),
    ]
    return torch.cat(own, -1), torch.cat(between, -1), torch.cat(contacts, -1)


def _nearest(parts: PartPoints) -> tuple[Tensor, Tensor]:
    """From each token to the nearest point of each anchor, and that point's normal."""
    points_m = parts.points_m - parts.center_m[:, :1, None]
    tokens_m = points_m[:, :, ::TOKEN_STEP]
    lifted = torch.cat([-2 * points_m, (points_m * points_m).sum(-1, keepdim=True)], -1)
    queries = torch.cat([tokens_m, torch.ones_like(tokens_m[..., :1])], -1).flatten(1, 2)
    nearest = (queries[:, None] @ lifted.transpose(-1, -2)).argmin(-1, keepdim=True)
    found = torch.cat([points_m, parts.normals], -1).gather(2, nearest.expand(-1, -1, -1, 6))
    found = found.unflatten(2, (-1, tokens_m.shape[2])).transpose(1, 2)
    return found[..., :3] - tokens_m[:, :, None], found[..., 3:]


def mode_flows() -> Tensor:
    """(modes, 7, 3): each mode's plain flow, linear in a point, 1 and the box's half sizes."""
    flows = np.zeros((len(MODES), 7, 3), np.float32)
    for flow, mode in zip(flows, MODES, strict=True):
        axis = np.eye(3)[mode.axis]
        if mode.type is JointType.PRISMATIC:
            flow[3] = FLOW_TRAVEL_SHARE * axis
        elif mode.type is JointType.REVOLUTE:
            flow[:3] = (cv2.Rodrigues(FLOW_TURN_RAD * axis)[0] - np.eye(3)).T
            flow[4:] = -flow[:3] * np.array(mode.side)[:, None]
    return torch.from_numpy(flows)
