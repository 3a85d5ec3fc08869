"""From masks and regressed motions to the outlines and hinge edges that the pipeline measures."""

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.contract import (
    CLASSES,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    MAX_PARTS,
    Detections,
    Flag,
)
from articulation_perception.networks.outlines import edge_ends, stride_px
from articulation_perception.part import PartClass
from articulation_perception.published.answers import Answers, cross, mask_quality
from articulation_perception.published.design import CLASS_ORDER

AXIS_SIGMA_RAD, ORIGIN_SIGMA_RAD = 0.2, 0.15
"""How far a regressed hinge may be from its edge, as the camera sees it."""
LEAST_EDGE_ERROR_PX = 4.0
"""Half a cell of the network's masks."""
TYPICAL_DEPTH_M = 1.3
"""For a sliding part, whose origin the network does not learn."""


def as_detections(answers: Answers, intrinsics: Tensor) -> Detections:
    """Of the best queries of one picture."""
    chances = answers.class_logits.softmax(-1)[..., :-1]
    chances = chances * mask_quality(answers.mask_logits)[..., None]
    best = chances[0].sum(-1).topk(min(MAX_PARTS, chances.shape[1])).indices
    chances, answers = chances[:, best], Answers(*(column[:, best] for column in answers))
    by_class = dict(zip(CLASS_ORDER, chances.unbind(-1), strict=True))
    chances = torch.stack([*(by_class[kind] for kind in CLASSES), 1 - chances.sum(-1)], dim=-1)

    size = (INPUT_HEIGHT // 4, INPUT_WIDTH // 4)
    mask_logits = F.interpolate(answers.mask_logits, size, mode="bilinear")
    corners, misfit = mask_outlines((mask_logits > 0).float())
    outline_px = (corners + 0.5) * stride_px(mask_logits) - 0.5
    edge_error_px = LEAST_EDGE_ERROR_PX + stride_px(mask_logits) * misfit
    focal_px, center_px = intrinsics[:, None, None].chunk(2, dim=-1)
    rays = F.pad((outline_px - center_px) / focal_px, (0, 1), value=1.0)

    turns, slides = answers.type_logits.softmax(-1).chunk(2, dim=-1)
    classes = answers.class_logits[..., :-1].softmax(-1)
    drawer = classes[..., CLASS_ORDER.index(PartClass.DRAWER), None]
    edges = hinge_logits(rays, answers.axis, answers.origin_m).softmax(-1)
    opens = torch.cat([turns * edges, slides * drawer, slides * (1 - drawer)], dim=-1)
    pose, motion = _in_space(answers, rays.mean(-2), turns > 0.5, slides * drawer > 0.5)

    def unknown(*shape: int) -> Tensor:
        # Zeros that are computed, since runtimes differ on outputs that are constants.
        zeros = 0 * chances[..., 0]
        return zeros[..., None].expand(-1, -1, *shape) if shape else zeros

    return Detections(
        class_logits=chances.clamp(min=1e-6).log(),
        outline_px=outline_px,
        edge_error_px=edge_error_px[..., None].expand(-1, -1, 4),
        opens_logits=opens.clamp(min=1e-6).log(),
        flag_logits=unknown(len(Flag)),
        mask_logits=mask_logits,
        handle_px=unknown(2),
        handle_share=unknown(),
        handle_shape=unknown(4),
        position=unknown(2),
        pose=pose,
        motion=motion,
    )


def mask_outlines(masks: Tensor) -> tuple[Tensor, Tensor]:
    """Corners (..., 4, 2) of masks of 0 and 1, and how far each mask's rim is from its outline.

    The corners are the cells farthest along the diagonals of the mask's box. Since masks are
    rounded, the outline is then stretched to fill that box.
    """
    ys, xs = (torch.arange(count, device=masks.device).float() for count in masks.shape[-2:])
    far = float(len(xs) + len(ys))
    lefts, rights = far - (masks * (far - xs)).amax(-1), (masks * (xs + 1)).amax(-1) - 1
    rows = masks.amax(-1)
    low = torch.stack([lefts.amin(-1), far - (rows * (far - ys)).amax(-1)], dim=-1)
    high = torch.stack([rights.amax(-1), (rows * ys).amax(-1)], dim=-1)
    size = (high - low + 1).clamp(min=1)

    corners = []
    for ends, across, down in ((lefts, -1, -1), (rights, 1, -1), (rights, 1, 1), (lefts, -1, 1)):
        # A slight tilt decides the ties along an edge at 45 degrees.
        reach = across * ends / size[..., :1] + (down + 0.01 * across) * ys / size[..., 1:]
        row = (reach + far * 4 * (rows - 1)).argmax(-1, keepdim=True)
        corners.append(torch.cat([ends.gather(-1, row), row.float()], dim=-1))
    outline = torch.stack(corners, dim=-2)
    outline = outline - outline.amin(-2, keepdim=True)
    shares = outline / outline.amax(-2, keepdim=True).clamp(min=1)
    outline = (low - 0.5)[..., None, :] + shares * size[..., None, :]

    (x, y), (next_x, next_y) = outline.unbind(-1), edge_ends(outline).unbind(-1)
    area = (x * next_y - y * next_x).sum(-1) / 2
    return outline, (area - masks.sum((-1, -2))).abs() / size.sum(-1)


def hinge_logits(rays: Tensor, axis: Tensor, origin_m: Tensor) -> Tensor:
    """For each edge of corner rays (..., 4, 3): that the hinge lies in its plane of sight."""
    across = F.normalize(cross(rays, edge_ends(rays)), dim=-1)
    askew = (across * axis[..., None, :]).sum(-1) / AXIS_SIGMA_RAD
    aside = (across * F.normalize(origin_m, dim=-1)[..., None, :]).sum(-1) / ORIGIN_SIGMA_RAD
    return -(askew**2 + aside**2) / 2


def _in_space(answers: Answers, ray: Tensor, turns: Tensor, out: Tensor) -> tuple[Tensor, Tensor]:
    """A face that looks along a drawer's axis, or else holds the axis and faces the camera."""
    along = answers.axis * -(ray * answers.axis).sum(-1, keepdim=True)
    normal = F.normalize(torch.where(out, along, -ray - along), dim=-1)
    rightward = torch.eye(3, device=ray.device)[0]
    x = F.normalize(rightward - normal * normal[..., :1], dim=-1)
    R_face_camera = torch.stack([x, cross(normal, x), normal], dim=-2)
    depth_m = torch.where(turns, answers.origin_m[..., 2:].clamp(min=0.2), TYPICAL_DEPTH_M)
    arm_m = (answers.origin_m - ray * depth_m) * turns
    motion = torch.stack([answers.axis, arm_m], dim=-2) @ R_face_camera.mT
    pose = torch.cat([R_face_camera[..., :2, :].flatten(-2), depth_m.log()], dim=-1)
    return pose, motion.flatten(-2)
