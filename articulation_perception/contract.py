"""What the networks take and give, shared by training, export and every back end.

Network pixels are those of the picture stretched to INPUT_WIDTH x INPUT_HEIGHT. Outlines run
clockwise from the top left, and edge i joins corners i and i + 1.
"""

from enum import IntEnum
from typing import Any, NamedTuple

from articulation_perception.part import PartClass

INPUT_WIDTH = 512
INPUT_HEIGHT = 384
MAX_PARTS = 64

CLASSES = tuple(PartClass)
"""The order of class logits; one more logit follows for "no part"."""


class Opens(IntEnum):
    """The hinge's edge, or the kind of sliding."""

    TOP = 0
    RIGHT = 1
    BOTTOM = 2
    LEFT = 3
    OUT = 4
    SLIDE = 5


class Flag(IntEnum):
    OPEN = 0
    TOWARD = 1
    """Opening moves the seen face to the viewer's side."""
    ROOM_DOOR = 2
    HAS_HANDLE = 3
    SLIDES_RIGHT = 4


class Detections(NamedTuple):
    """OpdFormer's answer, as tensors or arrays. The shapes are those of one query."""

    class_logits: Any
    """(len(CLASSES) + 1,)"""
    outline_px: Any
    """(4, 2)"""
    edge_error_px: Any
    """(4,) expected distance of each edge from the true one."""
    opens_logits: Any
    """(len(Opens),)"""
    flag_logits: Any
    """(len(Flag),) all 0 from a network that gives only masks and regressed motions."""
    mask_logits: Any
    """(rows, columns) over the whole picture."""
    handle_px: Any
    """(2,)"""
    handle_share: Any
    """() of the handle's heat map that lies about `handle_px`."""
    handle_shape: Any
    """(4,) log length in pixels, cosine and sine of twice its angle, stand-off in decimetres."""
    position: Any
    """(2,) radians if revolute and metres if prismatic, given that the part is open."""
    pose: Any
    """(7,) the face's x and y axes in the optical frame, and the log of its centre's depth."""
    motion: Any
    """(6,) the joint's axis, and its origin in metres, in the face's frame."""
