"""Furniture stands plumb and its fronts are flat, so well-seen parts can right a badly seen one."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import CLASSES
from articulation_perception.geometry.vectors import cross, length, rotations
from articulation_perception.part import PartClass
from articulation_perception.tracking.describe import turn_variance
from articulation_perception.tracking.faces import squared_distances
from articulation_perception.tracking.kinds import FLAP, HINGED
from articulation_perception.tracking.tracks import Tracks

OUT_OF_TRUE_RAD = 0.015
"""How far two parts differ in truth."""
MAX_APART_RAD = 0.45
OWN_SIGMAS, LENT_SIGMAS = 4.0, 2.5
"""The errors that all views of a part share have long tails."""
NEARBY_M = 2.0

_LID = CLASSES.index(PartClass.LID)
_X = np.array([1.0, 0.0, 0.0])


def plumbed(tracks: Tracks, rows: Array) -> tuple[Floats, Floats]:
    """The rotations of these rows, each drawn to the ups and the fronts that it agrees with.

    Also how far the fronts turned each. That may be wrong, as a thing can stand askew.
    """
    faces, looks, presence = tracks.faces, tracks.looks, tracks.presence
    variance, kind = turn_variance(tracks.spread), looks.kind_logits.argmax(1)
    ajar = HINGED[kind] & looks.stood_open
    upright, still = looks.classes.argmax(1) != _LID, presence.shown & ~tracks.motions.seen
    lenders = (still & upright & ~(ajar & FLAP[kind])).nonzero()[0]
    own, other, own_variance = faces[rows], faces[lenders], variance[rows]
    lent = variance[lenders] + OUT_OF_TRUE_RAD**2
    allowed = OWN_SIGMAS**2 * own_variance[:, None] + LENT_SIGMAS**2 * lent

    # First for the ups, then for the fronts: (2, rows, lenders). However far a flap is open, its
    # hinge is square to both.
    flap = FLAP[kind[rows], None]
    own_axes = own.rotation.transpose(2, 0, 1)
    axes = other.rotation[:, :, 1:].transpose(2, 0, 1).copy()
    cosine = np.where(flap, own_axes[0], own_axes[1:]) @ axes.swapaxes(1, 2)
    apart = np.where(flap, cosine**2, 2 - 2 * cosine) / np.minimum(allowed, MAX_APART_RAD**2)
    agreement = np.maximum(1 - apart, 0) * (rows[:, None] != lenders)
    nearby = squared_distances(other.center_m, own.center_m).T < NEARBY_M**2
    agreement[1] *= nearby & upright[rows, None] & ~ajar[lenders]
    weights = agreement / lent
    # However many agree, this part may truly differ from them all.
    share = own_variance * still[rows] / (1 + (own_variance + OUT_OF_TRUE_RAD**2) * weights.sum(2))
    up, front = own.local(share[..., None] * (np.where(flap, -cosine * weights, weights) @ axes))
    turn_rad = np.array([up[:, 2], front[:, 0] * ~HINGED[kind[rows]], -up[:, 0]]).T
    turn_rad = np.where(flap, cross(_X, up + front), turn_rad * upright[rows, None])
    yaw_rad = np.where(flap[:, 0], length(front[:, 1:]), np.abs(turn_rad[:, 1]))
    return own.rotation @ rotations(turn_rad), yaw_rad
