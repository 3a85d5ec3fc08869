"""A part's face in space: the plane that depth shows inside its outline, and the rectangle."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry.outline import NEXT, corner_weights, scatter
from articulation_perception.geometry.plane import Plane, fit_planes, sample_depth
from articulation_perception.geometry.vectors import cross, dot, length, times, unit
from articulation_perception.part import Box

THICKNESS_M = 0.02
MIN_SIDE_M = 0.01

_INSIDE = corner_weights(0.06 + 0.88 * scatter(400))
# By `Opens`, in the face's frame: from its centre to the hinge, and the axis.
_OUTWARD = np.array([[0.0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0], [0, 0, 0], [0, 0, 0]])
_AXES = np.array([[-1.0, 0, 0], [0, 1, 0], [1, 0, 0], [0, -1, 0], [0, 0, 1], [1, 0, 0]])


def face_points_px(outline_px: Floats) -> Floats:
    return _INSIDE @ outline_px


def plane_inside(frame: Frame, outline_px: Floats) -> Plane | None:
    fit = fit_planes(*sample_depth(frame, face_points_px(outline_px[None])))
    return fit.plane[0] if fit.found[0] else None


def face_box(corners_m: Floats, normal: Floats, unseen_edges: Array) -> Box:
    """The rectangles that best fit corners (..., 4, 3); cut edges say little of the turn."""
    edges_m = corners_m[..., NEXT, :] - corners_m
    weighted = edges_m * (length(edges_m) * np.where(unseen_edges, 1e-3, 1.0))[..., None]
    top, right, bottom, left = (weighted[..., i, :] for i in range(4))
    x: Floats = top - bottom + cross(normal, right - left)
    x = x - normal * dot(x, normal)[..., None]
    any_x = cross(normal, np.eye(3)[np.abs(normal).argmin(-1)])
    x = unit(np.where(dot(x, x)[..., None] < 1e-18, any_x, x))
    rotation = np.stack([x, cross(normal, x), normal], -1)
    middles_m = (corners_m + edges_m / 2) @ rotation
    # The right, top and front, and the left and bottom.
    high_m, low_m = middles_m[..., [1, 0, 0], [0, 1, 2]], middles_m[..., [3, 2, 0], [0, 1, 2]]
    low_m[..., 2] -= THICKNESS_M
    size_m = np.maximum(high_m - low_m, MIN_SIDE_M)
    return Box(times(rotation, (low_m + high_m) / 2), rotation, size_m)


def motion_in_face(
    opens: Opens | Array, size_m: Floats, positive: bool | Array
) -> tuple[Floats, Floats]:
    """Joints' axes and origins in their faces' frames.

    `positive` says that a hinged part opens toward the viewer, or a sliding one to the right.
    """
    sign = np.where(positive | (opens == Opens.OUT), 1.0, -1.0)
    return sign[..., None] * _AXES[opens], _OUTWARD[opens] * size_m / 2
