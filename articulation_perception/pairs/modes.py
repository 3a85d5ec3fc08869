"""Between joints and FormNet's modes."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import MODES, Mode, PartPoints

MIDDLE_SHARE = 0.45
"""A hinge nearer to the centre than this share of the box's reach goes through the middle."""
TEMPERATURE = 2.0
"""FormNet is surer than it is right on scenes that it has not seen. This softens its logits."""
TYPES = JointType.FIXED, JointType.REVOLUTE, JointType.PRISMATIC
FIXED, REVOLUTE, PRISMATIC = range(len(TYPES))
MODE_TYPES = np.array([[mode.type is kind for kind in TYPES] for mode in MODES], float)


def nearest_mode(kind: JointType, axis: Floats, origin_m: Floats, child: PartPoints) -> int:
    """The index of the mode that a joint in the optical frame belongs to."""
    if kind is JointType.FIXED:
        return MODES.index(Mode(kind))
    own_axis = axis @ child.rotation
    nearest, side = int(np.abs(own_axis).argmax()), [0, 0, 0]
    if kind is JointType.REVOLUTE:
        hinge_m, across = (origin_m - child.center_m) @ child.rotation, np.arange(3) != nearest
        hinge_m = (hinge_m - own_axis * (own_axis @ hinge_m)) * across
        farthest = int(np.abs(hinge_m).argmax())
        if abs(hinge_m[farthest]) > MIDDLE_SHARE * child.half_size_m[across].max():
            side[farthest] = int(np.sign(hinge_m[farthest]))
    return MODES.index(Mode(kind, nearest, (side[0], side[1], side[2])))


def softmax(logits: Floats) -> Floats:
    """Along the last axis."""
    weights = np.exp(logits.astype(float) - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)
