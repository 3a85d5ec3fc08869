"""Rigid transforms, as (..., 4, 4) arrays, of handles and of moving parts."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.vectors import rotations
from articulation_perception.joint import JointType
from articulation_perception.part import Box, Handle


def rigid(rotation: Floats, position_m: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position_m
    return matrix


def axes_about(z: Floats, toward_x: Floats) -> Floats:
    """The rotation whose z is the unit vector `z`, and whose x is nearest to `toward_x`."""
    y = np.cross(z, toward_x)
    y /= np.linalg.norm(y)
    return np.column_stack([np.cross(y, z), y, z])


def joint_axes(axis: Floats, panel: Box) -> Floats:
    """The rotation whose z is a joint's axis, and whose x and y are square to its panel."""
    return axes_about(axis, panel.rotation[:, np.abs(axis @ panel.rotation).argmin()])


def handle_pose(handle: Handle, panel: Box) -> Floats:
    """At the middle of the grip, with z into the panel and x along the grip: up, or else right."""
    right, up, front = panel.rotation.T
    behind = (handle.position_m - panel.center_m) @ front < 0
    along = handle.direction if handle.direction @ (right + up) >= 0 else -handle.direction
    return rigid(axes_about(front if behind else -front, along), handle.position_m)


def motions(kind: JointType, axis: Floats, origin_m: Floats, travels: Floats) -> Floats:
    """What carries a part from where it stands as its joint moves on by each of `travels`."""
    moved = np.tile(np.eye(4), (len(travels), 1, 1))
    if kind is JointType.PRISMATIC:
        moved[:, :3, 3] = np.outer(travels, axis)
        return moved
    moved[:, :3, :3] = rotations(np.outer(travels, axis))
    moved[:, :3, 3] = origin_m - moved[:, :3, :3] @ origin_m
    return moved
