"""A part's face in space: the plane that depth shows inside its outline, and the rectangle."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry.outline import NEXT, grid_px, scatter
from articulation_perception.geometry.plane import Plane, fit_plane, sample_depth
from articulation_perception.part import Box

THICKNESS_M = 0.02
MIN_SIDE_M = 0.01
OUTWARD = np.array([[0.0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0]])
"""For each edge, the direction from the face's centre to it, in the face's frame."""

_SHARES = scatter(600)
_INSIDE = 0.06 + 0.88 * _SHARES


def face_points_px(outline_px: Floats) -> Floats:
    return grid_px(outline_px, *_INSIDE.T)


def plane_inside(frame: Frame, outline_px: Floats) -> Plane | None:
    rays, depth_m, valid = sample_depth(frame, face_points_px(outline_px))
    fit = fit_plane(rays[valid], depth_m[valid])
    return fit[0] if fit else None


def face_box(corners_m: Floats, normal: Floats, unseen_edges: Array) -> Box:
    """The rectangle that best fits corners (4, 3) in a plane; cut edges say little of its turn."""
    edges_m = corners_m[NEXT] - corners_m
    weights = np.linalg.norm(edges_m, axis=1) * np.where(unseen_edges, 1e-3, 1.0)
    top, right, bottom, left = edges_m * weights[:, None]
    x = top - bottom + cross(normal, right - left)
    x = x - normal * (x @ normal)
    if x @ x < 1e-18:
        x = cross(normal, np.eye(3)[np.abs(normal).argmin()])
    x /= np.linalg.norm(x)
    rotation = np.column_stack([x, cross(normal, x), normal])
    top, right, bottom, left = (corners_m + edges_m / 2) @ rotation
    size_m = np.maximum([right[0] - left[0], top[1] - bottom[1], THICKNESS_M], MIN_SIDE_M)
    center = [(right[0] + left[0]) / 2, (top[1] + bottom[1]) / 2, top[2] - THICKNESS_M / 2]
    return Box(rotation @ center, rotation, size_m)


def motion_in_face(opens: Opens, size_m: Floats, positive: bool) -> tuple[Floats, Floats]:
    """A joint's axis and origin in the face's frame.

    `positive` says that a hinged part opens toward the viewer, or a sliding one to the right.
    """
    sign = 1.0 if positive else -1.0
    if opens == Opens.OUT:
        return np.array([0.0, 0.0, 1.0]), np.zeros(3)
    if opens == Opens.SLIDE:
        return np.array([sign, 0.0, 0.0]), np.zeros(3)
    outward = OUTWARD[opens]
    return sign * np.array([-outward[1], outward[0], 0.0]), outward * size_m / 2


def cross(a: Floats, b: Floats) -> Floats:
    """Of two single vectors, for which `np.cross` is twenty times slower."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
