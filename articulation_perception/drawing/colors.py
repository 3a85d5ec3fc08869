"""The colours of joints, as RGB from 0 to 255, for pictures and RViz alike."""

from articulation_perception.joint import Joint, JointType

Color = tuple[int, int, int]

# Orange against blue stays distinct under the common kinds of colour blindness.
JOINT_COLORS: dict[JointType, Color] = {
    JointType.REVOLUTE: (255, 150, 30),
    JointType.PRISMATIC: (40, 185, 255),
    JointType.FIXED: (190, 150, 255),
}
DOUBTFUL_COLOR: Color = (185, 185, 190)
HANDLE_COLOR: Color = (90, 255, 140)


def joint_color(joint: Joint) -> Color:
    """By type, or grey where an arm should not act."""
    return JOINT_COLORS[joint.type] if joint.actionable else DOUBTFUL_COLOR
