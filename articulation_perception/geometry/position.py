"""How far an open part stands from closed: the network guesses, and the body's front decides."""

from collections.abc import Sequence

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Flag, Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry.cloud import in_frame, sparse_cloud
from articulation_perception.geometry.plane import SENSOR_NOISE_PER_M
from articulation_perception.geometry.vectors import cross
from articulation_perception.part import Box, Part
from articulation_perception.sighting import Sightings, mask_cells

MARGIN_M = 0.12
"""How far around the closed part its body's front is looked for."""
MIN_VOTES = 6
CLOSED_ERROR_RAD, CLOSED_ERROR_M = 0.05, 0.01
GUESS_ERROR_RAD, GUESS_ERROR_M = 0.3, 0.08
MEASURED_ERROR_RAD, MEASURED_ERROR_M = 0.1, 0.025
MOST_VOTES = 300


def positions(
    frame: Frame,
    seen: Sightings,
    parts: Sequence[Part],
    opens: Array,
    has_depth: Array,
    axes: Floats,
    origins_m: Floats,
) -> tuple[Floats, Floats]:
    """Each part's position, and its error bound."""
    hinged = opens < Opens.OUT
    opened, errors = np.zeros(len(opens)), np.where(hinged, CLOSED_ERROR_RAD, CLOSED_ERROR_M)
    for i in np.flatnonzero(seen.says(Flag.OPEN)):
        guess = min(seen.position[i, 0], np.pi) if hinged[i] else seen.position[i, 1]
        if opens[i] == Opens.SLIDE or not has_depth[i]:
            opened[i], errors[i] = guess, 2 * (GUESS_ERROR_RAD if hinged[i] else GUESS_ERROR_M)
            continue
        cloud, mask_logits = sparse_cloud(frame), seen.mask_logits[i]
        own = mask_logits.take(mask_cells(mask_logits, cloud.pixels, frame.camera)) > 0
        around_m = cloud.points_m.compress(~own, axis=1)
        if hinged[i]:
            opened[i], errors[i] = opening_angle(
                around_m, parts[i].box, axes[i], origins_m[i], guess
            )
        else:
            opened[i], errors[i] = opening_travel(around_m, parts[i].box, guess)
    return opened, errors


def opening_angle(
    points_m: Floats, box: Box, axis: Floats, origin_m: Floats, guess_rad: float
) -> tuple[float, float]:
    """The angle and its error bound."""
    arm_m = box.face_center_m - origin_m
    reach_m = 2 * float(np.linalg.norm(arm_m))
    radial = 2 * arm_m / reach_m
    basis = np.column_stack([radial, cross(radial, axis), axis])
    x, y, along = in_frame(points_m, basis, origin_m)
    radius_m = np.sqrt(x * x + y * y)
    length_m = np.abs(axis @ box.rotation) @ box.size_m
    near = (np.abs(along) < length_m / 2 + MARGIN_M) & (radius_m < reach_m + MARGIN_M)
    near &= (radius_m > 0.06) & (np.abs(y) > 0.025)
    # The front continues on the far side of the hinge, so angles count modulo a half turn.
    votes_rad = np.arctan2(y[near], x[near]) % np.pi
    widths_rad = _noise_m(box) / radius_m[near]
    found = _peak(votes_rad, widths_rad, guess_rad, GUESS_ERROR_RAD)
    return (guess_rad, GUESS_ERROR_RAD) if found is None else (found, MEASURED_ERROR_RAD)


def opening_travel(points_m: Floats, box: Box, guess_m: float) -> tuple[float, float]:
    """How far a drawer is out, and the error bound."""
    x, y, z = in_frame(points_m, box.rotation, box.face_center_m)
    outside_m = np.maximum(np.abs(x) - box.size_m[0] / 2, np.abs(y) - box.size_m[1] / 2)
    votes_m = -z[(outside_m > 0) & (outside_m < MARGIN_M)]
    votes_m = votes_m[votes_m > 0.015]
    found = _peak(votes_m, np.full(len(votes_m), _noise_m(box)), guess_m, GUESS_ERROR_M)
    return (guess_m, GUESS_ERROR_M) if found is None else (found, MEASURED_ERROR_M)


def _noise_m(box: Box) -> float:
    return 0.005 + 2 * SENSOR_NOISE_PER_M * float(box.center_m[2]) ** 2


def _peak(votes: Floats, widths: Floats, guess: float, guess_error: float) -> float | None:
    """The value near the guess that a plane's worth of points agree on."""
    candidates = guess + guess_error * np.linspace(-1.6, 1.6, 65)
    step = 1 + len(votes) // MOST_VOTES
    votes, widths = votes[::step], widths[::step]
    # Capped, since exp is slow where it underflows.
    agreement = np.exp(-0.5 * np.minimum(((votes - candidates[:, None]) / widths) ** 2, 60))
    support = agreement.sum(1)
    best = np.argmax(support * np.exp(-(((candidates - guess) / guess_error) ** 2)))
    # Sides, shelves and floors spread their votes evenly; a front stands out.
    if support[best] < max(MIN_VOTES, 1.5 * np.sort(support)[len(support) // 2]):
        return None
    weights = agreement[best] / widths**2
    return float(votes @ weights / weights.sum())
