"""What a joint may claim when its network gives only a mask and a regressed motion.

The published OpdFormer says neither how sure its hinge is, nor whether a part stands open or which
way it opens, and the mask of an open drawer takes in its sides.
"""

from dataclasses import replace

from articulation_perception.arrays import Floats
from articulation_perception.geometry.joints import too_loose
from articulation_perception.geometry.vectors import lines_angle_rad
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Part, PartClass

MAX_SIDE_PROBABILITY = 0.7
"""Low enough that no number of like views makes a tracked joint actionable."""


def from_mask_alone(joint: Joint, part: Part, regressed_normal: Floats) -> Joint:
    """Only a drawer stays free of doubt, and only if depth and the network agree on its axis."""
    joint, doubts = replace(joint, position_error=joint.upper_limit), {*joint.doubts}
    if part.part_class is PartClass.DRAWER and joint.type is JointType.PRISMATIC:
        apart_rad = lines_angle_rad(joint.axis, regressed_normal)
        joint = replace(joint, axis_error_rad=max(joint.axis_error_rad, apart_rad))
        if not too_loose(False, apart_rad, 0.0):
            return joint
        doubts.add(Doubt.IMPRECISE)
    return replace(
        joint,
        side_probability=min(joint.side_probability, MAX_SIDE_PROBABILITY),
        swing_known=False,
        doubts=tuple(doubt for doubt in Doubt if doubt in doubts or doubt is Doubt.SIDE_UNCLEAR),
    )
