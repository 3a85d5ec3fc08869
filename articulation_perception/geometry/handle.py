"""Lifts sighted handles to their places before the faces."""

from dataclasses import replace

import numpy as np

from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import Plane, sample_depth
from articulation_perception.geometry.vectors import times
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Box, Handle, Part
from articulation_perception.sighting import Sightings

RESOLVED_WITHIN_M = 1.3
"""Farther away, depth cameras smear a grip into the face, and the network's estimate is better."""
STANDOFF_RANGE_M = (0.012, 0.09)
MIN_LENGTH_M = 0.01
SNAP_RAD = 0.45
"""Grips are level or upright on their face, and the direction seen on a short one is noisy."""

MIN_LEVER_SHARE = 0.35
"""Of the way from the hinge to the free edge."""

_ALONG = np.linspace(-0.6, 0.6, 9)[:, None]
_MIDDLE_AND_ENDS = np.array([[0], [-1], [1]])


def lift_handles(frame: Frame, seen: Sightings, planes: Plane, boxes: Box) -> list[Handle | None]:
    center_px, half_px = seen.handle_px[:, None], seen.handle_half_length_px[:, None]
    rays, depth_m, valid = sample_depth(frame, center_px + _ALONG * half_px)
    heights_m = planes.height_m(rays * depth_m[..., None])
    on_grip = valid & (heights_m > STANDOFF_RANGE_M[0]) & (heights_m < STANDOFF_RANGE_M[1])
    counts = on_grip.sum(1)
    resolved = (counts > len(_ALONG) / 2) & ((depth_m * valid).max(1) < RESOLVED_WITHIN_M)
    median_m = np.sort(np.where(on_grip, heights_m, np.inf))[np.arange(len(counts)), counts // 2]
    standoff_m = np.where(resolved, median_m, seen.handle_standoff_m)

    # Along a ray, height over the plane is linear, and greatest at the camera.
    share = np.maximum(1 - standoff_m / planes.distance_m, 0.5)[:, None, None]
    points_m = share * planes.lift(frame.camera.rays(center_px + _MIDDLE_AND_ENDS * half_px))
    x, y, _ = times(boxes.rotation.swapaxes(1, 2), points_m[:, 2] - points_m[:, 1]).T
    angle_rad = np.arctan2(y, x)
    square_rad = np.rint(angle_rad / (np.pi / 2)) * np.pi / 2
    angle_rad = np.where(np.abs(angle_rad - square_rad) < SNAP_RAD, square_rad, angle_rad)
    directions = times(boxes.rotation[..., :2], np.array([np.cos(angle_rad), np.sin(angle_rad)]).T)
    length_m = np.minimum(np.maximum(np.hypot(x, y), MIN_LENGTH_M), boxes.size_m.max(1))
    rows = zip(points_m[:, 0], directions, length_m.tolist(), standoff_m.tolist(), strict=True)
    return [Handle(*row) if has else None for row, has in zip(rows, seen.has_handle, strict=True)]


def without_misplaced_handle(part: Part, joint: Joint) -> Part:
    """What looks like a handle beside a sure hinge is the hinge itself, or a neighbour's handle."""
    if not part.handle or joint.type is not JointType.REVOLUTE or not joint.actionable:
        return part
    half_m = part.box.face_center_m - joint.origin_m
    share = (part.handle.position_m - joint.origin_m) @ half_m / (2 * half_m @ half_m)
    return replace(part, handle=None) if share < MIN_LEVER_SHARE else part
