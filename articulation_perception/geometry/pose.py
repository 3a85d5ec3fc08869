"""Camera poses as users give them."""

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError

MAX_STRETCH = 0.0202
"""Of squared lengths: an axis may be 1% too long."""

_IDENTITY = np.eye(3)


def made_rigid(pose: Floats) -> Floats:
    """A copy of a 4x4 pose, with the nearest true rotation.

    Poses that were written with a few digits are not quite rigid, and fusing would add it up.
    """
    pose = np.array(pose, float)
    if pose.shape != (4, 4):
        raise InputError(f"the camera's pose must be a 4x4 matrix, not of shape {pose.shape}")
    if not np.isfinite(pose).all():
        raise InputError("the camera's pose is not finite: its tracking was lost")
    rotation = pose[:3, :3]
    stretch = rotation.T @ rotation - _IDENTITY
    if np.abs(stretch).max() > MAX_STRETCH or cv2.determinant(rotation) < 0:
        raise InputError("the camera's pose is not a rigid motion: a rotation and a translation")
    _, left, right = cv2.SVDecomp(rotation)
    rotation[:] = left @ right
    return pose
