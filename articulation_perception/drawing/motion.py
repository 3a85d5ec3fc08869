"""The lines in space that show how a part moves, for pictures and RViz alike."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part


def motion_curve_m(joint: Joint, point_m: Floats, travel: float, samples: int = 24) -> Floats:
    """Where a point of the child goes, (samples, 3), as the joint moves on by `travel`."""
    step = 0.0 if joint.type is JointType.FIXED else travel / (samples - 1)
    steps = step * np.arange(samples)[:, None]
    if joint.type is not JointType.REVOLUTE:
        return point_m + steps * joint.axis
    radial_m = _radial_m(joint, point_m)
    tangent_m = np.cross(joint.axis, radial_m)
    return point_m + (np.cos(steps) - 1) * radial_m + np.sin(steps) * tangent_m


def opening_curve_m(part: Part, joint: Joint, max_travel: float = np.inf) -> Floats:
    """The arc or line of the part's pulling point, from where it stands towards fully open."""
    travel = float(np.clip(joint.upper_limit - joint.position, 0.0, max_travel))
    return motion_curve_m(joint, pulling_point_m(part, joint), travel)


def pulling_point_m(part: Part, joint: Joint) -> Floats:
    """The handle; without one, the middle of the edge that swings, or of a face that slides."""
    if part.handle:
        return part.handle.position_m
    center_m = part.box.face_center_m
    return center_m + _radial_m(joint, center_m) if joint.type is JointType.REVOLUTE else center_m


def hinge_segment_m(part: Part, joint: Joint) -> Floats:
    """The ends, (2, 3), of the stretch of a hinge line that runs beside the part."""
    along_m = (part.box.face_corners_m - joint.origin_m) @ joint.axis
    return joint.origin_m + np.outer([along_m.min(), along_m.max()], joint.axis)


def grip_segment_m(part: Part) -> Floats:
    """The ends, (2, 3), of the handle's grip; (0, 3) without a handle."""
    if not part.handle:
        return np.empty((0, 3))
    handle = part.handle
    return handle.position_m + np.outer([-0.5, 0.5], handle.direction) * handle.length_m


def _radial_m(joint: Joint, point_m: Floats) -> Floats:
    offset_m = point_m - joint.origin_m
    return offset_m - (offset_m @ joint.axis) * joint.axis
