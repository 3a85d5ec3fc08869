"""Lifts a sighted handle to its place before the face."""

import numpy as np

from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import Plane, sample_depth
from articulation_perception.part import Box, Handle
from articulation_perception.sighting import HandleSighting

RESOLVED_WITHIN_M = 1.3
"""Farther away, depth cameras smear a grip into the face, and the network's estimate is better."""
STANDOFF_RANGE_M = (0.012, 0.09)
MIN_LENGTH_M = 0.01
SNAP_RAD = 0.45
"""Grips are level or upright on their face, and the direction seen on a short one is noisy."""

_ALONG = np.linspace(-0.6, 0.6, 9)[:, None]


def lift_handle(frame: Frame, seen: HandleSighting, plane: Plane, box: Box) -> Handle:
    camera = frame.camera
    standoff_m = seen.standoff_m
    rays, depth_m, valid = sample_depth(frame, seen.center_px + _ALONG * seen.half_length_px)
    heights_m = plane.height_m(rays[valid] * depth_m[valid, None])
    on_grip = (heights_m > STANDOFF_RANGE_M[0]) & (heights_m < STANDOFF_RANGE_M[1])
    if on_grip.sum() > len(_ALONG) / 2 and depth_m[valid].max() < RESOLVED_WITHIN_M:
        standoff_m = float(np.median(heights_m[on_grip]))

    points_px = seen.center_px + np.array([[0], [-1], [1]]) * seen.half_length_px
    # Along a ray, height over the plane is linear, and greatest at the camera.
    share = max(1 - standoff_m / float(plane.height_m(np.zeros(3))), 0.5)
    center_m, start_m, end_m = share * plane.lift(camera.rays(points_px))
    x, y, _ = (end_m - start_m) @ box.rotation
    angle_rad = float(np.arctan2(y, x))
    square_rad = round(angle_rad / (np.pi / 2)) * np.pi / 2
    angle_rad = square_rad if abs(angle_rad - square_rad) < SNAP_RAD else angle_rad
    direction = box.rotation[:, :2] @ (np.cos(angle_rad), np.sin(angle_rad))
    length_m = float(np.clip(np.hypot(x, y), MIN_LENGTH_M, box.size_m.max()))
    return Handle(center_m, direction, length_m, standoff_m)
