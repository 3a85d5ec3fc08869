"""A sparse cloud of the whole picture, in which to look for the bodies around parts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera, Frame
from articulation_perception.geometry.outline import scatter
from articulation_perception.geometry.plane import MAX_DEPTH_M, MIN_DEPTH_M

POINTS = 6000


class Cloud(NamedTuple):
    pixels: Floats
    """(count, 2)"""
    points_m: Floats
    """(3, count), so that each coordinate is contiguous."""


def sparse_cloud(frame: Frame) -> Cloud:
    rows, columns, rays = _scattered(frame.camera)
    depth_m = frame.depth_m[rows, columns]
    valid = np.flatnonzero((depth_m > MIN_DEPTH_M) & (depth_m < MAX_DEPTH_M))
    pixels = np.array([columns.take(valid), rows.take(valid)]).T
    return Cloud(pixels, rays.take(valid, axis=1) * depth_m.take(valid))


def in_frame(points_m: Floats, rotation: Floats, origin_m: Floats) -> Floats:
    """A cloud's points, (3, count), in the frame with these axes and this origin."""
    return rotation.T @ points_m - (origin_m @ rotation)[:, None]


@lru_cache(maxsize=8)
def _scattered(camera: Camera) -> tuple[Array, Array, Floats]:
    pixels = np.rint(scatter(POINTS) * (camera.width - 1, camera.height - 1))
    # In the order of memory.
    pixels = pixels[np.lexsort(pixels.T)]
    columns, rows = np.ascontiguousarray(pixels.T, np.intp)
    return rows, columns, np.ascontiguousarray(camera.rays(pixels).T)
