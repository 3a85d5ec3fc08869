"""Closed neighbours lie flush, so a large door can steady the thin drawer above it."""

import numpy as np

from articulation_perception.contract import Flag
from articulation_perception.frame import Camera
from articulation_perception.geometry.surface import Source, Surfaces
from articulation_perception.sighting import Sightings

REACH = 0.3
"""The widest gap between neighbours in the picture, as a share of the smaller one's longer side."""
FLUSH_TILT_RAD, FLUSH_OFFSET_M = 0.025, 0.015
MAX_DISAGREEMENT = 9.0
TRUSTED_SCORE = 0.5


def steadied(surfaces: Surfaces, seen: Sightings, camera: Camera) -> Surfaces:
    low_px, high_px = seen.bounds_px[:, :2], seen.bounds_px[:, 2:]
    gaps_px = np.maximum(low_px[:, None] - high_px, low_px - high_px[:, None]).max(-1)
    sides_px = (high_px - low_px).max(-1)
    closed = ~seen.says(Flag.OPEN)
    lends = closed & (surfaces.sources == Source.FACE)
    borrows = closed & (surfaces.sources != Source.GUESS)
    near = (gaps_px < REACH * np.minimum.outer(sides_px, sides_px)) & np.outer(borrows, lends)
    # A lower `min_score` must add parts without moving those that were there.
    near &= seen.score >= np.minimum(seen.score, TRUSTED_SCORE)[:, None]
    np.fill_diagonal(near, False)
    if not near.any():
        return surfaces

    planes = surfaces.planes
    offered = planes.loosened(camera.rays((low_px + high_px) / 2), FLUSH_TILT_RAD, FLUSH_OFFSET_M)
    takers, givers = np.nonzero(near)
    near[takers, givers] = planes[takers].disagreement(offered[givers]) < MAX_DISAGREEMENT
    return Surfaces(planes.fused(offered[lends], near[:, lends]), surfaces.sources)
