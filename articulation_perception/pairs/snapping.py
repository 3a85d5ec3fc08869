"""Networks recognise and depth measures: an axis goes onto the measured directions near it."""

import math

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.vectors import unit
from articulation_perception.pairs.contract import PartPoints, Summary

MAX_SNAP_RAD = math.radians(14)
AGREEMENT_RAD = math.radians(4)
UP_SIGMA_RAD = 0.02
NETWORK_SIGMA_RAD = 0.06


def snapped(axis: Floats, child: PartPoints, anchor: PartPoints) -> Floats:
    """Joints run along the edges and normals of the two parts, and often straight up."""
    up = child.rotation @ child.summary[: Summary.LOG_AREA]
    directions = np.array([axis, up, *child.rotation.T, *anchor.rotation.T])
    sigmas_rad = np.array([NETWORK_SIGMA_RAD, UP_SIGMA_RAD, *[_sigma_rad(child)] * 3])
    sigmas_rad = np.r_[sigmas_rad, [_sigma_rad(anchor)] * 3]
    cosines = directions @ axis
    directions *= np.sign(cosines)[:, None]
    weights = (np.abs(cosines) > math.cos(MAX_SNAP_RAD)) / sigmas_rad**2
    best = unit(weights @ directions)
    for _ in range(3):
        misses = 2 * (1 - directions @ best)
        best = unit(weights / (1 + misses / AGREEMENT_RAD**2) @ directions)
    return best


def _sigma_rad(part: PartPoints) -> float:
    """How well a box's turn is measured: better the larger, nearer and flatter the part."""
    noise_m = 0.001 + 0.002 * float(part.center_m[2]) ** 2
    width_m = float(np.sort(part.half_size_m)[1])
    return 0.015 + noise_m / width_m + 0.04 * (1 - float(part.summary[Summary.FLAT_SHARE]))
