"""What the published OpdFormer answers, and the way from its poses to the camera's frame."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class Answers(NamedTuple):
    """The shapes are those of one query."""

    class_logits: Tensor
    """(len(CLASS_ORDER) + 1,)"""
    mask_logits: Tensor
    """At a quarter of the picture's size."""
    type_logits: Tensor
    axis: Tensor
    origin_m: Tensor
    """Like the axis, in the frame that `pose` leads to, until `in_camera`."""
    pose: Tensor
    """(12,) from the camera's frame to the object's: a matrix's columns, then a shift."""

    def in_camera(self) -> "Answers":
        """With a valid rotation in each pose, and the motion in the camera's frame."""
        columns, shift_m = self.pose[..., :9].unflatten(-1, (3, 3)), self.pose[..., 9:]
        back = valid_rotation(columns.mT).mT
        return self._replace(
            axis=F.normalize((back @ self.axis[..., None])[..., 0], dim=-1),
            origin_m=(back @ (self.origin_m - shift_m)[..., None])[..., 0],
            pose=torch.cat([back.flatten(-2), shift_m], dim=-1),
        )


def valid_rotation(matrix: Tensor) -> Tensor:
    """The paper's way from any matrices (..., 3, 3) to rotations: through a quaternion q.

    A rotation's entries give the products 4 q q^T. The row with the largest diagonal entry is the
    surest multiple of q.
    """
    eye = torch.eye(3, device=matrix.device)
    trace = (matrix * eye).sum((-1, -2), keepdim=True)
    skew = matrix - matrix.mT
    turn = torch.stack([skew[..., 2, 1], skew[..., 0, 2], skew[..., 1, 0]], dim=-1)[..., None]
    first = torch.cat([1 + trace, turn.mT], dim=-1)
    others = torch.cat([turn, matrix + matrix.mT + (1 - trace) * eye], dim=-1)
    products = torch.cat([first, others], dim=-2)
    surest = (products * torch.eye(4, device=matrix.device)).sum(-1).argmax(-1)
    row = products.gather(-2, surest[..., None, None].expand(*surest.shape, 1, 4))
    quaternion = F.normalize(row, dim=-1)
    w, v = quaternion[..., :1], quaternion[..., 1:]
    return (2 * w * w - 1) * eye + 2 * v.mT * v + 2 * w * cross(eye, v)


def cross(a: Tensor, b: Tensor) -> Tensor:
    """It broadcasts, and exports as plain arithmetic."""
    (ax, ay, az), (bx, by, bz) = a.unbind(-1), b.unbind(-1)
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], dim=-1)


def mask_quality(mask_logits: Tensor) -> Tensor:
    """The mean belief within each mask, by which Mask2Former scales its scores."""
    inside = (mask_logits > 0).float()
    return (mask_logits.sigmoid() * inside).sum((-1, -2)) / (inside.sum((-1, -2)) + 1e-6)
