"""How far a found part is from its label."""

import math
from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.evaluation.truth import TruePart
from articulation_perception.frame import Camera
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part, PartClass

MAX_AXIS_RAD = math.radians(10)
USABLE_HINGE_M = 0.05
WRONG_HINGE_M = 0.10

_MAX_HANDLE_ACROSS_M = 0.03
_MAX_HANDLE_BEFORE_FACE_M = 0.15
_MAX_HANDLE_BEHIND_FACE_M = 0.05


@dataclass(frozen=True)
class Errors:
    """None where the labels cannot tell. A joint of the wrong type is infinitely far off."""

    type_right: bool
    axis_rad: float | None
    """Between the two lines, whichever way they point."""
    direction_right: bool
    """Also true where the labels do not say which way the part opens."""
    hinge_m: float | None
    """From the true origin to the found hinge line."""
    position: float | None
    side_right: bool | None
    """The event that `Joint.side_probability` is the probability of."""
    handle_right: bool | None
    handle_m: float | None
    """Across the view; infinite where none was found."""

    @property
    def axis_right(self) -> bool:
        return self.axis_rad is not None and self.axis_rad <= MAX_AXIS_RAD

    def hinge_within(self, limit_m: float) -> bool:
        return self.hinge_m is None or self.hinge_m <= limit_m

    def joint_within(self, hinge_limit_m: float) -> bool:
        return self.axis_right and self.direction_right and self.hinge_within(hinge_limit_m)


def compare(part: Part, joint: Joint, true: TruePart, camera: Camera) -> Errors:
    type_right = joint.type is true.type
    penalty = 0.0 if type_right else math.inf
    axis_rad = hinge_m = position = None
    direction_right = True
    if true.axis is not None:
        axis_rad = lines_angle_rad(joint.axis, true.axis) + penalty
        direction_right = float(joint.axis @ true.axis) > 0 or not true.signed
    if true.origin_m is not None:
        hinge_m = float(distance_to_line(true.origin_m, joint.origin_m, joint.axis)) + penalty
    if true.position is not None:
        position = abs(joint.position - true.position) + penalty

    side_right = None
    sliding_door = true.part_class is PartClass.DOOR and true.type is JointType.PRISMATIC
    if type_right and true.type is JointType.REVOLUTE and true.hinge_edge is not None:
        edge = _nearest_edge(true.outline_px, joint.origin_m, camera)
        # The middle of a right hinge can lie beyond another edge where the picture cuts the face.
        on_hinge = hinge_m is not None and hinge_m <= USABLE_HINGE_M
        side_right = on_hinge or edge == true.hinge_edge
    elif type_right and sliding_door and true.has_joint and true.signed:
        side_right = direction_right
    handle = _compare_handle(part, true, camera)
    return Errors(type_right, axis_rad, direction_right, hinge_m, position, side_right, *handle)


def _nearest_edge(outline_px: Floats, point_m: Floats, camera: Camera) -> int:
    """The edge of a clockwise outline that a point is least inside of, or farthest beyond."""
    corners = camera.rays(outline_px)
    # Planes through the camera, so that a point behind it needs no projection.
    inward = np.cross(corners, np.roll(corners, -1, axis=0))
    inward /= np.linalg.norm(inward, axis=1, keepdims=True) + 1e-12
    return int(np.argmin(inward @ point_m))


def _compare_handle(part: Part, true: TruePart, camera: Camera) -> tuple[bool | None, float | None]:
    if true.handle_px is None or not true.handle_depth_m:
        return None, None
    if not part.handle:
        return False, math.inf
    found_m = part.handle.position_m
    across_m = float(np.linalg.norm(found_m - found_m[2] * camera.rays(true.handle_px)))
    behind_m = float(found_m[2] - true.handle_depth_m)
    on_face = -_MAX_HANDLE_BEFORE_FACE_M <= behind_m <= _MAX_HANDLE_BEHIND_FACE_M
    return on_face and across_m <= _MAX_HANDLE_ACROSS_M, across_m
