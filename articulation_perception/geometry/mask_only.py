"""What a joint may claim when its network gives only a mask and a regressed motion.

The published OpdFormer says neither how sure its hinge is, nor whether a part stands open or which
way it opens, and the mask of an open drawer takes in its sides.
"""

import math
from dataclasses import replace

from articulation_perception.arrays import Floats
from articulation_perception.geometry.joints import too_loose
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Part, PartClass


def from_mask_alone(joint: Joint, part: Part, regressed_normal: Floats) -> Joint:
    """Only a drawer stays free of doubt, and only if depth and the network agree on its axis."""
    joint = replace(joint, position_error=joint.upper_limit - joint.lower_limit)
    if part.part_class is PartClass.DRAWER and joint.type is JointType.PRISMATIC:
        apart_rad = math.acos(min(1.0, abs(float(joint.axis @ regressed_normal))))
        error_rad = max(joint.axis_error_rad, apart_rad)
        joint = replace(joint, axis_error_rad=error_rad)
        added = {Doubt.IMPRECISE} if too_loose(False, error_rad, 0.0) else set()
    else:
        joint, added = replace(joint, swing_known=False), {Doubt.SIDE_UNCLEAR}
    return replace(joint, doubts=tuple(d for d in Doubt if d in {*joint.doubts, *added}))
