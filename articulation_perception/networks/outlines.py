"""Differentiable geometry of outlines (..., 4, 2) in network pixels."""

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH


def cell_centers_px(like: Tensor) -> Tensor:
    """The centres (height * width, 2) of a map's cells."""
    height, width = like.shape[-2:]
    stride = INPUT_WIDTH / width
    y, x = torch.meshgrid(
        torch.arange(height, device=like.device),
        torch.arange(width, device=like.device),
        indexing="ij",
    )
    return (torch.stack([x, y], dim=-1).flatten(0, 1) + 0.5) * stride - 0.5


def normalised(points_px: Tensor) -> Tensor:
    """The picture's extent as -1 to 1."""
    x, y = (points_px + 0.5).unbind(-1)
    return torch.stack([x * (2 / INPUT_WIDTH), y * (2 / INPUT_HEIGHT)], dim=-1) - 1


def sample(features: Tensor, points_px: Tensor) -> Tensor:
    """Features (batch, queries, points, channels) at points (batch, queries, points, 2)."""
    values = F.grid_sample(features, normalised(points_px), align_corners=False)
    return values.permute(0, 2, 3, 1)


def edge_ends(outline_px: Tensor) -> Tensor:
    return torch.cat([outline_px[..., 1:, :], outline_px[..., :1, :]], dim=-2)


def inward_normals(outline_px: Tensor) -> Tensor:
    x, y = (edge_ends(outline_px) - outline_px).unbind(-1)
    return torch.stack([-y, x], dim=-1) / (x * x + y * y + 1e-3).sqrt()[..., None]


def depth_inside_px(outline_px: Tensor, points_px: Tensor) -> Tensor:
    """How far each of the points (n, 2) lies inside, (..., n); negative outside."""
    normals = inward_normals(outline_px)
    offsets = (normals * outline_px).sum(-1, keepdim=True)
    top, right, bottom, left = (normals @ points_px.T - offsets).unbind(-2)
    return torch.minimum(torch.minimum(top, right), torch.minimum(bottom, left))


def extent_px(outline_px: Tensor) -> Tensor:
    """Width and height, (..., 2), of the bounds."""
    return outline_px.amax(-2) - outline_px.amin(-2)
