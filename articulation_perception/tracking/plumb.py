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
SAME_FRONT_M, MAX_ALONG_FRONT_M = 0.05, 1.2

_LID = CLASSES.index(PartClass.LID)


def plumbed(tracks: Tracks, rows: Array) -> Floats:
    """The rotations of these rows, each drawn to the ups and the fronts that it agrees with."""
    faces, looks, presence = tracks.faces, tracks.looks, tracks.presence
    variance, kind = turn_variance(tracks.spread), looks.kind_logits.argmax(1)
    still = (looks.classes.argmax(1) != _LID) & presence.shown & ~tracks.motions.seen
    still &= ~(FLAP[kind] & looks.stood_open)
    lent = variance + OUT_OF_TRUE_RAD**2
    allowed = np.minimum(
        OWN_SIGMAS**2 * variance[rows, None] + LENT_SIGMAS**2 * lent, MAX_APART_RAD**2
    )
    weights = still[rows, None] * (still / lent)
    weights[np.arange(len(rows)), rows] = 0

    def drawn(axis: int, weights: Floats) -> Floats:
        """Where this axis of each belongs, in its own axes."""
        others = faces.rotation[:, :, axis]
        weights = weights * np.maximum(1 - (2 - 2 * others[rows] @ others.T) / allowed, 0)
        # However many agree, this part may truly differ from them all.
        total = weights.sum(1)
        share = variance[rows] / (variance[rows] * total + 1 + OUT_OF_TRUE_RAD**2 * total)
        return share[:, None] * (weights @ others)

    apart_m = faces.center_m[rows, None] - faces.center_m
    beside = np.abs(dot(apart_m, faces.normal)) < SAME_FRONT_M
    beside &= dot(apart_m, apart_m) < MAX_ALONG_FRONT_M**2
    beside |= presence.body[rows, None] == presence.body
    swings = HINGED[kind] & ~FLAP[kind]
    own = faces[rows]
    up, front = (
        own.local(drawn(1, weights)),
        own.local(drawn(2, weights * beside * ~(swings & looks.stood_open))),
    )
    # About its own hinge, a door may be ajar.
    turn_rad = np.array([up[:, 2] * ~FLAP[kind[rows]], front[:, 0] * ~swings[rows], -up[:, 0]]).T
    return own.rotation @ rotations(turn_rad)
