"""Closed neighbours lie flush, so a large door can steady the thin drawer above it."""

from collections.abc import Sequence

import numpy as np

from articulation_perception.contract import Flag
from articulation_perception.frame import Camera
from articulation_perception.geometry.surface import Source, Surface
from articulation_perception.sighting import Sighting

REACH = 0.3
"""The widest gap between neighbours in the picture, as a share of the smaller one's longer side."""
FLUSH_TILT_RAD, FLUSH_OFFSET_M = 0.025, 0.015
MAX_DISAGREEMENT = 9.0
TRUSTED_SCORE = 0.5


def steadied(
    surfaces: Sequence[Surface], sightings: Sequence[Sighting], camera: Camera
) -> list[Surface]:
    if not sightings:
        return []
    bounds_px = np.array([sighting.bounds_px for sighting in sightings])
    low_px, high_px = bounds_px[:, :2], bounds_px[:, 2:]
    gaps_px = np.maximum(low_px[:, None] - high_px, low_px - high_px[:, None]).max(-1)
    sides_px = (high_px - low_px).max(-1)
    closed = np.array([not sighting.says(Flag.OPEN) for sighting in sightings])
    lends = closed & [surface.source is Source.FACE for surface in surfaces]
    borrows = closed & [surface.source is not Source.GUESS for surface in surfaces]
    near = (gaps_px < REACH * np.minimum.outer(sides_px, sides_px)) & np.outer(borrows, lends)
    # A lower `min_score` must add parts without moving those that were there.
    scores = np.array([sighting.score for sighting in sightings])
    near &= scores >= np.minimum(scores, TRUSTED_SCORE)[:, None]
    np.fill_diagonal(near, False)

    rays = camera.rays((low_px + high_px) / 2)
    offered = [
        surface.plane.loosened(ray, FLUSH_TILT_RAD, FLUSH_OFFSET_M)
        for surface, ray in zip(surfaces, rays, strict=True)
    ]
    results = []
    for surface, neighbours in zip(surfaces, near, strict=True):
        plane = surface.plane
        for index in np.flatnonzero(neighbours):
            if surface.plane.disagreement(offered[index]) < MAX_DISAGREEMENT:
                plane = plane.fused(offered[index])
        results.append(Surface(plane, surface.source))
    return results
