"""What FormNet takes and gives, shared by training, export and every back end.

A part's own frame is that of its box, with y nearest to up and z nearest to the viewer. Its
radius is half of that box's diagonal.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from articulation_perception.joint import JointType

RIM_POINTS = 60
POINTS = 120
"""Of each part: first those on the rim of its mask, then those inside."""
TOKEN_STEP = 3
"""Every third point is a token, and gets a flow."""
TOKENS = POINTS // TOKEN_STEP

FLOW_TURN_RAD = math.radians(30)
FLOW_TRAVEL_SHARE = 0.3
MIN_TRAVEL_FLOW = 0.12
"""In radii. A button's true flow could not be told from none."""


class PointFlag(IntEnum):
    RIM = 0
    MEASURED = 1
    """Its depth is the sensor's, and not filled in."""
    CUT_OFF = 2
    """The picture ends just beyond it."""
    BEYOND_MEASURED = 3


class Summary(IntEnum):
    """What follows the first three numbers of a part's summary, which are up in its own frame."""

    LOG_AREA = 3
    MEASURED_SHARE = 4
    FLAT_SHARE = 5
    """Of its points, on its main plane."""


class Mode(NamedTuple):
    """A rough kind of motion. A flow averaged over two hinges would look like a drawer's, so
    FormNet weighs the modes first, and then gives the flow of the likeliest.
    """

    type: JointType
    axis: int = 0
    """The nearest axis of the child's own frame. Flows go the positive way along or about it."""
    side: tuple[int, int, int] = (0, 0, 0)
    """Which face of the child's box a hinge is nearest to; all zero is through the middle."""


_FACES = ((0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
MODES = (
    Mode(JointType.FIXED),
    *(Mode(JointType.PRISMATIC, axis) for axis in range(3)),
    *(Mode(JointType.REVOLUTE, axis, f) for axis in range(3) for f in _FACES if not f[axis]),
)


class PartPoints(NamedTuple):
    """FormNet's input, as tensors or arrays, in the optical frame; see PART_SHAPES."""

    points_m: Any
    normals: Any
    flags: Any
    beyond_m: Any
    """From a token on the rim to what is seen just outside it."""
    beyond_part: Any
    """The index of the part that is seen there, or -1."""
    picture_xy: Any
    """From -1 to 1 across the upright picture."""
    center_m: Any
    rotation: Any
    """Its columns are the part's own axes."""
    half_size_m: Any
    summary: Any
    present: Any
    """1, or 0 for padding."""


PART_SHAPES = PartPoints(
    points_m=(POINTS, 3),
    normals=(POINTS, 3),
    flags=(TOKENS, len(PointFlag)),
    beyond_m=(TOKENS, 3),
    beyond_part=(TOKENS,),
    picture_xy=(TOKENS, 2),
    center_m=(3,),
    rotation=(3, 3),
    half_size_m=(3,),
    summary=(6,),
    present=(),
)


class PairMotions(NamedTuple):
    """FormNet's answer. Shapes are those of entry [child, anchor]."""

    connected_logits: Any
    """() that the anchor is the child's parent."""
    mode_logits: Any
    """(len(MODES),)"""
    flow: Any
    """(TOKENS, 3) of the likeliest mode of the likeliest type, in the child's frame and radii."""
    details: Any
    """(len(Detail),) of that mode."""


class Detail(IntEnum):
    LOG_FLOW_ERROR = 0
    OPENS_LOGIT = 1
    """That the flow opens the part, and does not close it."""
    POSITION = 2
    """Radians, or radii."""
    LOG_POSITION_ERROR = 3
