"""How far an open part stands from closed: the network guesses, and the body's front decides."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.face import cross
from articulation_perception.geometry.plane import SENSOR_NOISE_PER_M, sample_depth
from articulation_perception.part import Box
from articulation_perception.sighting import Sighting

MARGIN_M = 0.12
"""How far around the closed part its body's front is looked for."""
MIN_VOTES = 12
GUESS_ERROR_RAD, GUESS_ERROR_M = 0.3, 0.08
MEASURED_ERROR_RAD, MEASURED_ERROR_M = 0.1, 0.025

_GRID = np.stack(np.meshgrid(np.linspace(0, 1, 128), np.linspace(0, 1, 96)), -1).reshape(-1, 2)


def surroundings_m(frame: Frame, sighting: Sighting) -> Floats:
    """A sparse cloud of all but the part."""
    camera = frame.camera
    points_px = _GRID * (camera.width - 1, camera.height - 1)
    rays, depth_m, valid = sample_depth(frame, points_px)
    valid &= ~sighting.on_mask(points_px, camera)
    return rays[valid] * depth_m[valid, None]


def opening_angle(
    points_m: Floats, box: Box, axis: Floats, origin_m: Floats, guess_rad: float
) -> tuple[float, float]:
    """The angle and its error bound."""
    arm_m = box.face_center_m - origin_m
    reach_m = 2 * float(np.linalg.norm(arm_m))
    radial = 2 * arm_m / reach_m
    basis = np.column_stack([radial, cross(radial, axis), axis])
    x, y, along = ((points_m - origin_m) @ basis).T
    radius_m = np.hypot(x, y)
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
    local_m = (points_m - box.face_center_m) @ box.rotation
    outside_m = (np.abs(local_m[:, :2]) - box.size_m[:2] / 2).max(1)
    votes_m = -local_m[(outside_m > 0) & (outside_m < MARGIN_M), 2]
    votes_m = votes_m[votes_m > 0.015]
    found = _peak(votes_m, np.full(len(votes_m), _noise_m(box)), guess_m, GUESS_ERROR_M)
    return (guess_m, GUESS_ERROR_M) if found is None else (found, MEASURED_ERROR_M)


def _noise_m(box: Box) -> float:
    return 0.005 + 2 * SENSOR_NOISE_PER_M * float(box.center_m[2]) ** 2


def _peak(votes: Floats, widths: Floats, guess: float, guess_error: float) -> float | None:
    """The value near the guess that a plane's worth of points agree on."""
    candidates = guess + guess_error * np.linspace(-1.6, 1.6, 65)
    agreement = np.exp(-0.5 * ((votes - candidates[:, None]) / widths) ** 2)
    support = agreement.sum(1)
    best = np.argmax(support * np.exp(-(((candidates - guess) / guess_error) ** 2)))
    # Sides, shelves and floors spread their votes evenly; a front stands out.
    if support[best] < max(MIN_VOTES, 1.5 * np.median(support)):
        return None
    return float(np.average(votes, weights=agreement[best] / widths**2))
