"""Oriented boxes about the visible points of all parts at once."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import cross, unit

MIN_HALF_SIZE_M = 0.002
LEVEL_BONUS = 1.15
"""A box that is not level must fit this much better than one that is."""

_ANGLES = np.radians(np.arange(0, 90, 3, dtype=np.float32))


def fit_boxes(
    points_m: Floats, normals: Floats, poles: Floats, up: Floats
) -> tuple[Floats, Floats, Floats]:
    """Centres, rotations and half sizes. Each box has one axis along its pole (parts, 3)."""
    middles_m = points_m.mean(1)
    tilted = np.abs(poles @ up) < 0.97
    first = unit(cross(np.where(tilted[:, None], up, middles_m + 1e-4), poles))
    plane = np.stack([first, cross(poles, first)], -1)
    angles = _best_turns((points_m - middles_m[:, None]) @ plane, normals @ plane, tilted)
    x = first * np.cos(angles)[:, None] + plane[..., 1] * np.sin(angles)[:, None]
    axes = np.stack([x, cross(poles, x), poles], 1)

    rows = np.arange(len(axes))
    upright = np.abs(axes @ up).argmax(1)
    facing = np.einsum("pai,pi->pa", axes, -middles_m)
    candidates = np.abs(facing)
    candidates[rows, upright] = -1
    front = candidates.argmax(1)
    y = axes[rows, upright] * np.copysign(1, axes[rows, upright] @ up)[:, None]
    z = axes[rows, front] * np.copysign(1, facing[rows, front])[:, None]
    rotations = np.stack([cross(y, z), y, z], -1)

    ordered_m = np.sort(points_m @ rotations, axis=1)
    low_m, high_m = ordered_m[:, 2], ordered_m[:, -3]
    centers_m = np.einsum("pia,pa->pi", rotations, (low_m + high_m) / 2)
    return centers_m, rotations, np.maximum((high_m - low_m) / 2, MIN_HALF_SIZE_M)


def _best_turns(flat_m: Floats, flat_normals: Floats, tilted: Array) -> Floats:
    """The turn of the rectangle whose sides most points lie near, and most normals agree with."""
    c, s = np.cos(_ANGLES), np.sin(_ANGLES)
    directions = np.array([np.r_[c, -s], np.r_[s, c]])
    along_m = flat_m.astype(np.float32) @ directions
    low_m, high_m = along_m.min(1, keepdims=True), along_m.max(1, keepdims=True)
    inside_m = np.minimum(along_m - low_m, high_m - along_m)
    inside_m = np.minimum(inside_m[..., : len(c)], inside_m[..., len(c) :])
    tolerance_m = 0.02 * (high_m - low_m).max(2, keepdims=True) + 1e-6
    scores = (tolerance_m / (inside_m + tolerance_m)).mean(1)
    fourfold = ((flat_normals[..., 0] + 1j * flat_normals[..., 1]) ** 4).mean(1)
    scores += 0.25 * (fourfold[:, None] * np.exp(-4j * _ANGLES)).real

    rows, best = np.arange(len(scores)), scores.argmax(1)
    before, peak, after = (scores[rows, (best + step) % len(c)] for step in (-1, 0, 1))
    between = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    level = tilted & (LEVEL_BONUS * scores[:, 0] >= peak)
    return np.where(level, 0, (best + between) * _ANGLES[1])
