"""From a motion residual flow to a joint, in whatever frame and unit the points are given."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.vectors import cross, unit
from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import FLOW_TURN_RAD

MIN_TRAVEL = 0.04
"""Of the part's radius, which is the unit that FormNet's flows come in."""
MIN_TURN_RAD = FLOW_TURN_RAD / 3
PLANE_TOLERANCE = 0.04

_NOISE_FLOOR = 0.002
# Row i gives the matrix that maps c to c x e_i.
_CROSS = np.cross(np.eye(3)[None], np.eye(3)[:, None]).swapaxes(1, 2).reshape(3, 9)


class Motion(NamedTuple):
    type: JointType
    axis: Floats
    """The flow goes the positive way along or about it."""
    origin: Floats
    """The point of a hinge line that is nearest to zero; else zero."""
    travel: float
    """The length of the mean flow."""


def fit_rigid(points: Floats, flow: Floats) -> Motion:
    """The rigid motion that most of the flow agrees with.

    With c = axis tan(angle / 2), any rigid motion is flow = c x (2 point + flow) + shift. That is
    linear, so reweighted least squares finds it, for a part that turns in its own plane too.
    """
    design = np.empty((len(points), 3, 6))
    design[..., :3], design[..., 3:] = ((2 * points + flow) @ _CROSS).reshape(-1, 3, 3), np.eye(3)
    # Points on a line say nothing of a turn about that line.
    prior, weights = np.diag([1e-3] * 3 + [0.0] * 3), np.ones(len(points))
    for _ in range(5):
        weighted = (design * weights[:, None, None]).reshape(-1, 6).T
        fit = np.linalg.solve(weighted @ design.reshape(-1, 6) + prior, weighted @ flow.ravel())
        squares = ((design @ fit - flow) ** 2).sum(-1)
        typical = np.partition(squares, len(squares) // 2)[len(squares) // 2] + _NOISE_FLOOR**2
        weights = 1 / (1 + squares / (4 * typical)) ** 2
    c, shift = fit[:3], fit[3:]
    mean = weights @ flow / weights.sum()
    if 2 * math.atan(math.hypot(*c)) > MIN_TURN_RAD:
        return Motion(JointType.REVOLUTE, unit(c), cross(c, shift) / (2 * c @ c), math.hypot(*mean))
    return _straight(mean)


def cross_planes(points: Floats, flow: Floats) -> Motion:
    """The paper's method: a hinge is where the part's RANSAC planes before and after it cross."""
    (before, at), (after, moved_at) = _ransac_plane(points), _ransac_plane(points + flow)
    if after @ before < 0:
        after, moved_at = -after, -moved_at
    axis = cross(before, after)
    if math.hypot(*axis) < math.sin(MIN_TURN_RAD):
        return _straight(flow.mean(0))
    origin = np.linalg.solve([before, after, axis], [at, moved_at, 0])
    return Motion(JointType.REVOLUTE, unit(axis), origin, math.hypot(*flow.mean(0)))


FLOW_METHODS: dict[str, Callable[[Floats, Floats], Motion]] = {
    "rigid": fit_rigid,
    "planes": cross_planes,
}


def _straight(mean_flow: Floats) -> Motion:
    travel = math.hypot(*mean_flow)
    if travel < MIN_TRAVEL:
        return Motion(JointType.FIXED, np.array([0.0, 0.0, 1.0]), np.zeros(3), 0.0)
    return Motion(JointType.PRISMATIC, mean_flow / travel, np.zeros(3), travel)


def _ransac_plane(points: Floats) -> tuple[Floats, float]:
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, 100))]
    normals = unit(cross(b - a, c - a))
    near = np.abs(normals @ points.T - (normals * a).sum(-1, keepdims=True)) < PLANE_TOLERANCE
    inliers = points[near[(near.sum(1) * (normals**2).sum(-1)).argmax()]]
    normal = np.linalg.svd(inliers - inliers.mean(0))[2][-1]
    return normal, float(normal @ inliers.mean(0))
