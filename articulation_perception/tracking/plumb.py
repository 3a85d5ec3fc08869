"""Furniture stands plumb and its fronts are flat, so well-seen parts can right a badly seen one."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import CLASSES
from articulation_perception.geometry.vectors import dot
from articulation_perception.part import PartClass
from articulation_perception.tracking.describe import turn_variance
from articulation_perception.tracking.faces import rotations
from articulation_perception.tracking.kinds import FLAP, HINGED
from articulation_perception.tracking.tracks import Tracks

OUT_OF_TRUE_RAD = 0.015
"""How far two parts differ in truth."""
MAX_APART_RAD = 0.45
OWN_SIGMAS, LENT_SIGMAS = 4.0, 2.5
"""The errors that all views of a part share have long tails."""
SAME_FRONT_M = 0.05

_LID = CLASSES.index(PartClass.LID)
# For each kind, about which of its axes it is turned. About its own hinge, a door may be ajar.
_TURNED = np.array([~FLAP, FLAP | ~HINGED, np.full(len(FLAP), True)]).T * (1.0, 1.0, -1.0)


def plumbed(tracks: Tracks, rows: Array) -> Floats:
    """The rotations of these rows, each drawn to the ups and the fronts that it agrees with."""
    faces, looks, presence = tracks.faces, tracks.looks, tracks.presence
    variance, kind = turn_variance(tracks.spread), looks.kind_logits.argmax(1)
    ajar = HINGED[kind] & looks.stood_open
    still = (looks.classes.argmax(1) != _LID) & presence.shown & ~tracks.motions.seen
    still &= ~(ajar & FLAP[kind])
    own, lenders = faces[rows], still.nonzero()[0]
    other, own_variance = faces[lenders], variance[rows]
    lent = variance[lenders] + OUT_OF_TRUE_RAD**2
    allowed = OWN_SIGMAS**2 * own_variance[:, None] + LENT_SIGMAS**2 * lent

    # First for the ups, then for the fronts: (2, rows, lenders).
    own_axes, axes = (each.rotation[:, :, 1:].transpose(2, 0, 1).copy() for each in (own, other))
    apart = (2 - 2 * own_axes @ axes.swapaxes(1, 2)) / np.minimum(allowed, MAX_APART_RAD**2)
    weights = np.maximum(1 - apart, 0) * ((rows[:, None] != lenders) / lent)
    off_m = own.center_m @ other.normal.T - dot(other.center_m, other.normal)
    same_body = presence.body[rows, None] == presence.body[lenders]
    weights[1] *= ((np.abs(off_m) < SAME_FRONT_M) | same_body) & ~ajar[lenders]
    # However many agree, this part may truly differ from them all.
    share = own_variance * still[rows] / (1 + (own_variance + OUT_OF_TRUE_RAD**2) * weights.sum(2))
    up, front = own.local(share[..., None] * (weights @ axes))
    turn_rad = np.array([up[:, 2], front[:, 0], up[:, 0]]).T * _TURNED[kind[rows]]
    return own.rotation @ rotations(turn_rad)
