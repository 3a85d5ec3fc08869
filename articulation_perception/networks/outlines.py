"""Differentiable geometry of outlines (..., 4, 2) in network pixels."""

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH


def stride_px(like: Tensor) -> float:
    return INPUT_WIDTH / like.shape[-1]


def _rows_and_columns_px(like: Tensor) -> list[Tensor]:
    counts = like.shape[-2:]
    return [(torch.arange(n, device=like.device) + 0.5) * stride_px(like) - 0.5 for n in counts]


def cell_centers_px(like: Tensor) -> Tensor:
    """The centres (height * width, 2) of a map's cells."""
    y, x = torch.meshgrid(*_rows_and_columns_px(like), indexing="ij")
    return torch.stack([x, y], dim=-1).flatten(0, 1)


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


def depth_inside(
    outline_px: Tensor, like: Tensor, per_px: float, limits: tuple[float, float]
) -> Tensor:
    """How far each cell of a map lies inside, (..., height * width); negative outside."""
    y, x = _rows_and_columns_px(like)
    normals = per_px * inward_normals(outline_px)
    # Rows and columns meet only in the last sums, which runtimes fuse into one pass.
    across = normals[..., :1] * x - (normals * outline_px).sum(-1, keepdim=True)
    down = normals[..., 1:] * y
    top, right, bottom, left = (across[..., i, None, :] + down[..., i, :, None] for i in range(4))
    least = torch.minimum(torch.minimum(top, right), torch.minimum(bottom, left))
    return least.clamp(*limits).flatten(-2)


def extent_px(outline_px: Tensor) -> Tensor:
    """Width and height, (..., 2), of the bounds."""
    return outline_px.amax(-2) - outline_px.amin(-2)
