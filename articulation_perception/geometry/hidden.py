"""Notices an outline that ends where something nearer begins, and so may not end there at all."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.outline import NEXT
from articulation_perception.geometry.plane import Plane, sample_depth
from articulation_perception.geometry.vectors import unit

STEP_SHARE = 0.009
"""How far to either side of the edge depth is read, as a share of the picture's width."""
MIN_STEP_M = 0.12
"""More than a frame or a handle stands out. A quarter of such hinges were over 10 cm off."""

_ALONG = np.linspace(0.08, 0.92, 15)[:, None]


def edges_hidden(frame: Frame, outline_px: Floats, planes: Plane, edges: Array) -> Array:
    """For one edge of each outline. One that the network continued behind the thing is not."""
    rows = np.arange(len(edges))
    start_px = outline_px[rows, edges]
    edge_px = outline_px[:, NEXT][rows, edges] - start_px
    outward_px = STEP_SHARE * frame.camera.width * unit(edge_px)[:, None, ::-1] * (1, -1)
    on_edge_px = start_px[:, None] + _ALONG * edge_px[:, None]
    rays, depth_m, valid = sample_depth(
        frame, np.array([on_edge_px - outward_px, on_edge_px + outward_px])
    )
    before = valid & (planes.height_m(rays * depth_m[..., None]) > MIN_STEP_M)
    inside, outside = before.sum(-1) > valid.sum(-1) / 2
    return outside & ~inside
