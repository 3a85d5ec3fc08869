"""Furniture stands plumb, so well-seen parts can right one that was seen badly."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import CLASSES
from articulation_perception.geometry.vectors import cross, unit
from articulation_perception.part import PartClass
from articulation_perception.tracking.describe import turn_variance
from articulation_perception.tracking.faces import rotations
from articulation_perception.tracking.tracks import Tracks

OUT_OF_PLUMB_RAD = 0.015
"""How far two pieces of furniture differ in truth."""
MAX_APART_RAD = 0.15
MAX_SIGMAS = 2.5


def plumbed(tracks: Tracks, rows: Array) -> Floats:
    """The rotations of these rows, with each one's up drawn to the ups that it agrees with."""
    rotation, variance = tracks.faces.rotation, turn_variance(tracks.spread)
    upright = tracks.looks.classes.argmax(1) != CLASSES.index(PartClass.LID)
    still = upright & tracks.presence.shown & ~tracks.motions.seen
    own, ups = rotation[rows, :, 1], rotation[:, :, 1]
    lent = variance + OUT_OF_PLUMB_RAD**2
    allowed = np.minimum(MAX_SIGMAS**2 * (variance[rows, None] + lent), MAX_APART_RAD**2)
    weights = (2 - 2 * own @ ups.T < allowed) * still[rows, None] * (still / lent)
    weights[np.arange(len(rows)), rows] = 0
    # However many agree, this part may truly differ from them all.
    weights /= 1 + OUT_OF_PLUMB_RAD**2 * weights.sum(1, keepdims=True)
    up = unit(own / variance[rows, None] + weights @ ups)
    return rotations(cross(own, up)) @ rotation[rows]
