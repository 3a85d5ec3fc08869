"""From motion residual flows to joints, in whatever frame and unit the points are given.

Points and flows are (..., points, 3), for one part or for many.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import cross, dot, length, times, unit
from articulation_perception.pairs.contract import FLOW_TURN_RAD
from articulation_perception.pairs.modes import FIXED, PRISMATIC, REVOLUTE

MIN_TRAVEL = 0.04
"""Of the part's radius, which is the unit that FormNet's flows come in."""
MIN_TURN_RAD = FLOW_TURN_RAD / 3
PLANE_TOLERANCE = 0.04

_NOISE_FLOOR = 0.002
# Row i gives the matrix that maps c to c x e_i.
_CROSS = np.cross(np.eye(3)[None], np.eye(3)[:, None]).swapaxes(1, 2).reshape(3, 9)
# Points on a line say nothing of a turn about that line.
_PRIOR = np.diag([1e-3] * 3 + [0.0] * 3)


class Motion(NamedTuple):
    kind: Array
    """An index into `modes.TYPES`."""
    axis: Floats
    """The flow goes the positive way along or about it."""
    origin: Floats
    """The point of a hinge line that is nearest to zero; else zero."""
    travel: Floats
    """The length of the mean flow."""


def fit_rigid(points: Floats, flow: Floats) -> Motion:
    """The rigid motion that most of the flow agrees with.

    With c = axis tan(angle / 2), any rigid motion is flow = c x (2 point + flow) + shift. That is
    linear, so reweighted least squares finds it, for a part that turns in its own plane too.
    """
    *parts, count, _ = points.shape
    rows = np.empty((*points.shape, 7))
    rows[..., :3] = ((2 * points + flow) @ _CROSS).reshape(*points.shape, 3)
    rows[..., 3:6], rows[..., 6] = np.eye(3), flow
    rows, weights = rows.reshape(*parts, -1, 7), np.ones((*parts, count))
    design = np.ascontiguousarray(rows[..., :6].swapaxes(-1, -2))
    for _ in range(5):
        sums = design * weights.repeat(3, -1)[..., None, :] @ rows
        fit = np.linalg.solve(sums[..., :6] + _PRIOR, sums[..., 6:]).swapaxes(-1, -2)
        misses = (fit @ design).reshape(flow.shape) - flow
        squares = dot(misses, misses)
        typical = np.partition(squares, count // 2)[..., count // 2, None] + _NOISE_FLOOR**2
        weights = 1 / (1 + squares / (4 * typical)) ** 2
    c, shift = fit[..., 0, :3], fit[..., 0, 3:]
    mean = times(flow.swapaxes(-1, -2), weights / weights.sum(-1, keepdims=True))
    origin = cross(c, shift) / (2 * dot(c, c)[..., None] + 1e-12)
    return _motion(length(c) > math.tan(MIN_TURN_RAD / 2), c, origin, mean)


def cross_planes(points: Floats, flow: Floats) -> Motion:
    """The paper's method: a hinge is where the part's RANSAC planes before and after it cross."""
    (before, at), (after, moved_at) = _ransac_plane(points), _ransac_plane(points + flow)
    sign = np.copysign(1, dot(after, before))[..., None]
    axis = sign * cross(before, after)
    origin = sign * cross(at * after - moved_at * before, axis)
    origin /= dot(axis, axis)[..., None] + 1e-12
    return _motion(length(axis) >= math.sin(MIN_TURN_RAD), axis, origin, flow.mean(-2))


FLOW_METHODS: dict[str, Callable[[Floats, Floats], Motion]] = {
    "rigid": fit_rigid,
    "planes": cross_planes,
}


def _motion(turns: Array, hinge: Floats, origin: Floats, mean_flow: Floats) -> Motion:
    """What does not turn goes along its mean flow, if that is long enough."""
    travel = length(mean_flow)
    slides = travel >= MIN_TRAVEL
    straight = np.where(slides[..., None], mean_flow, (0, 0, 1))
    return Motion(
        np.where(turns, REVOLUTE, np.where(slides, PRISMATIC, FIXED)),
        unit(np.where(turns[..., None], hinge, straight)),
        origin * turns[..., None],
        travel * (turns | slides),
    )


def _ransac_plane(points: Floats) -> tuple[Floats, Floats]:
    """Its normal, and its distance from zero (..., 1)."""
    triples = np.random.default_rng(0).integers(points.shape[-2], size=(3, 100))
    a, b, c = (points.take(corners, -2) for corners in triples)
    normals = unit(cross(b - a, c - a))
    near = np.abs(normals @ points.swapaxes(-1, -2) - dot(normals, a)[..., None]) < PLANE_TOLERANCE
    best = (near.sum(-1) * dot(normals, normals)).argmax(-1)
    inliers = np.take_along_axis(near, best[..., None, None], -2)
    middle = inliers @ points / inliers.sum(-1, keepdims=True)
    spread = points - middle
    normal = np.linalg.eigh(spread.swapaxes(-1, -2) * inliers @ spread)[1][..., 0]
    return normal, times(middle, normal)
