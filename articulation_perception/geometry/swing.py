"""How far hinged parts have swung, from the directions of the surfaces about their hinges.

A body's front, sides and top, and the walls and floor around it, are square to its closed part.
So their normals give the angle up to a quarter turn, and the network's guess chooses among those.
"""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.outline import scatter
from articulation_perception.geometry.plane import sample_depth
from articulation_perception.geometry.vectors import cross, dot, length, times, unit
from articulation_perception.part import Box

MARGIN_M = 0.3
"""How far around the part surfaces count."""
CHORD_SHARE = 0.015
"""Half the distance over which a normal is measured, as a share of the picture's width."""
VOTE_SIGMA_RAD, GUESS_SIGMA_RAD = 0.07, 0.45
MIN_VOTES = 6
MOST_SQUARE_SHARE = 0.35

_SHARES = scatter(300)
_CROSS = np.array([[[-1, 0]], [[1, 0]], [[0, -1]], [[0, 1]]])
_ANGLES_RAD = np.radians(np.arange(180))
_APART_RAD = (_ANGLES_RAD[:90, None] - _ANGLES_RAD + np.pi / 4) % (np.pi / 2) - np.pi / 4
_KERNEL = np.exp(-0.5 * (_APART_RAD / VOTE_SIGMA_RAD) ** 2)


class Swings(NamedTuple):
    angle_rad: Floats
    measured: Array
    askew: Array
    """Measured, with little around the part that is square to it as it stands."""


def measure_swings(
    frame: Frame, boxes: Box, axes: Floats, origins_m: Floats, guesses_rad: Floats
) -> Swings:
    normals, points_m, valid = _surfaces_about(frame, origins_m, boxes.size_m.max(1))
    arms_m = boxes.face_center_m - origins_m
    radial = unit(arms_m)
    basis = np.stack([radial, cross(radial, axes), axes], -1)
    x, y, along = np.moveaxis((points_m - origins_m[:, None]) @ basis, -1, 0)
    reach_m = 2 * length(arms_m)[:, None]
    half_length_m = dot(np.abs(times(boxes.rotation.swapaxes(1, 2), axes)), boxes.size_m) / 2
    valid &= (x * x + y * y < (reach_m + MARGIN_M) ** 2) & (
        np.abs(along) < half_length_m[:, None] + MARGIN_M
    )
    # The part itself is square to nothing but itself.
    valid &= (np.abs(y) > 0.03) | (x < -0.01) | (x > reach_m + 0.03)
    x, y, along = np.moveaxis(normals @ basis, -1, 0)
    valid &= np.abs(along) < 0.35

    rows = np.arange(len(axes))
    bins = np.rint(np.degrees(np.arctan2(y, x))).astype(int) % 90 + 90 * rows[:, None]
    counts = np.bincount(bins[valid], minlength=90 * len(rows)).reshape(-1, 90)
    support = counts @ _KERNEL
    likely = np.exp(-0.5 * ((_ANGLES_RAD - guesses_rad[:, None]) / GUESS_SIGMA_RAD) ** 2)
    best = (support * likely).argmax(1)
    votes = support[rows, best]
    shift_rad = (counts @ (_KERNEL * _APART_RAD))[rows, best] / np.maximum(votes, 1e-9)
    measured = votes > np.maximum(MIN_VOTES, 1.5 * support.mean(1))
    askew = measured & (support[:, 0] < MOST_SQUARE_SHARE * votes)
    return Swings(np.maximum(_ANGLES_RAD[best] + shift_rad, 0), measured, askew)


def _surfaces_about(
    frame: Frame, centers_m: Floats, sizes_m: Floats
) -> tuple[Floats, Floats, Array]:
    """Normals and points (centres, count, 3), and which lie on a flat piece."""
    camera = frame.camera
    centers_m = np.maximum(centers_m, (-np.inf, -np.inf, 0.1))
    half_px = (camera.fx * (sizes_m / 2 + MARGIN_M) / centers_m[:, 2])[:, None]
    low_px, high_px = (
        (camera.project(centers_m) + side * half_px).clip(0, (camera.width, camera.height))[:, None]
        for side in (-1, 1)
    )
    chords_px = max(2.0, CHORD_SHARE * camera.width) * _CROSS[:, None]
    rays, depth_m, valid = sample_depth(frame, low_px + _SHARES * (high_px - low_px) + chords_px)
    left, right, above, below = rays * depth_m[..., None]
    normals, points_m = unit(cross(right - left, below - above)), (left + right) / 2
    # A step in depth looks like a surface that is seen edge-on.
    facing = np.abs(dot(normals, unit(points_m))) > 0.2
    return normals, points_m, valid.all(0) & facing
