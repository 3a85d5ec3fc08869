"""Networks recognise and depth measures: an axis goes onto the measured directions near it."""

import math

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.vectors import times, unit
from articulation_perception.pairs.contract import PartPoints, Summary

MAX_SNAP_RAD = math.radians(14)
AGREEMENT_RAD = math.radians(4)
UP_SIGMA_RAD = 0.02
NETWORK_SIGMA_RAD = 0.06


def snapped(axes: Floats, children: PartPoints, anchors: PartPoints) -> Floats:
    """Joints run along the edges and normals of the two parts, and often straight up."""
    up = times(children.rotation, children.summary[:, : Summary.LOG_AREA])
    # (pairs, 3, 8): the candidates are its columns.
    directions = np.dstack([axes, up, children.rotation, anchors.rotation])
    sigmas_rad = np.empty((len(axes), 8))
    sigmas_rad[:, :2] = NETWORK_SIGMA_RAD, UP_SIGMA_RAD
    sigmas_rad[:, 2:5], sigmas_rad[:, 5:] = _sigmas_rad(children), _sigmas_rad(anchors)
    cosines = axes[:, None] @ directions
    directions *= np.sign(cosines)
    weights = (np.abs(cosines[:, 0]) > math.cos(MAX_SNAP_RAD)) / sigmas_rad**2
    best = unit(times(directions, weights))
    for _ in range(3):
        misses = 2 * (1 - (best[:, None] @ directions)[:, 0])
        best = unit(times(directions, weights / (1 + misses / AGREEMENT_RAD**2)))
    return best


def _sigmas_rad(parts: PartPoints) -> Floats:
    """How well each box's turn is measured: better the larger, nearer and flatter the part."""
    noise_m = 0.001 + 0.002 * parts.center_m[:, 2:] ** 2
    width_m = np.sort(parts.half_size_m)[:, 1:2]
    return 0.015 + noise_m / width_m + 0.04 * (1 - parts.summary[:, Summary.FLAT_SHARE, None])
