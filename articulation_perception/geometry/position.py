"""How far an open part stands from closed: the network guesses, and depth decides."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Flag, Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry.cloud import in_frame, sparse_cloud
from articulation_perception.geometry.plane import SENSOR_NOISE_PER_M
from articulation_perception.geometry.swing import measure_swings
from articulation_perception.part import Box
from articulation_perception.sighting import Sightings, mask_cells

CLOSED_ERROR_RAD, CLOSED_ERROR_M = 0.05, 0.01
GUESS_ERROR_RAD, GUESS_ERROR_M = 0.5, 0.16
MEASURED_ERROR_RAD, MEASURED_ERROR_M = 0.12, 0.025
MAY_BE_OPEN = 0.1
"""From this probability on, a part that stands askew to all around it counts as open."""
MARGIN_M = 0.16
"""How far around a drawer its body's front is looked for."""
MIN_VOTES, MOST_VOTES = 6, 300


def positions(
    frame: Frame,
    seen: Sightings,
    boxes: Box,
    opens: Array,
    has_depth: Array,
    axes: Floats,
    origins_m: Floats,
) -> tuple[Floats, Floats]:
    """Each part's position, and its error bound."""
    hinged, is_open = opens < Opens.OUT, seen.says(Flag.OPEN)
    guesses = np.where(hinged, np.minimum(seen.position[:, 0], np.pi), seen.position[:, 1])
    opened = guesses * is_open
    errors = np.where(
        hinged,
        np.where(is_open, GUESS_ERROR_RAD, CLOSED_ERROR_RAD),
        np.where(is_open, GUESS_ERROR_M, CLOSED_ERROR_M),
    )
    suspect = seen.flag_probabilities[:, Flag.OPEN] > MAY_BE_OPEN
    if len(rows := np.flatnonzero(hinged & suspect & has_depth)):
        swings = measure_swings(frame, boxes[rows], axes[rows], origins_m[rows], guesses[rows])
        taken = np.where(is_open[rows], swings.measured, swings.askew)
        opened[rows[taken]] = swings.angle_rad[taken]
        # Where the network saw it closed, it may still be.
        errors[rows[taken]] = np.where(is_open[rows], MEASURED_ERROR_RAD, swings.angle_rad)[taken]
    if len(rows := np.flatnonzero((opens == Opens.OUT) & is_open & has_depth)):
        cloud = sparse_cloud(frame)
        cells = mask_cells(seen.mask_logits, cloud.pixels, frame.camera)
        for i in rows:
            around_m = cloud.points_m.compress(~(seen.mask_logits[i].take(cells) > 0), axis=1)
            opened[i], errors[i] = _travel(around_m, boxes[i], guesses[i])
    return opened, errors


def _travel(points_m: Floats, box: Box, guess_m: float) -> tuple[float, float]:
    """How far a drawer stands before the plane, near the guess, that points around it agree on."""
    x, y, z = in_frame(points_m, box.rotation, box.face_center_m)
    outside_m = np.maximum(np.abs(x) - box.size_m[0] / 2, np.abs(y) - box.size_m[1] / 2)
    votes_m = -z[(outside_m > 0) & (outside_m < MARGIN_M) & (z < -0.015)]
    votes_m = votes_m[:: 1 + len(votes_m) // MOST_VOTES]
    noise_m = 0.005 + 2 * SENSOR_NOISE_PER_M * box.center_m[2] ** 2
    steps = np.linspace(-1.6, 1.6, 81)
    apart = (votes_m - guess_m - GUESS_ERROR_M * steps[:, None]) / noise_m
    # Capped, since exp is slow where it underflows.
    agreement = np.exp(-0.5 * np.minimum(apart**2, 60))
    support = agreement.sum(1)
    best = np.argmax(support * np.exp(-(steps**2)))
    # Sides, shelves and floors spread their votes evenly; a front stands out.
    if support[best] < max(MIN_VOTES, 1.5 * np.sort(support)[len(steps) // 2]):
        return guess_m, GUESS_ERROR_M
    return float(votes_m @ agreement[best] / support[best]), MEASURED_ERROR_M
