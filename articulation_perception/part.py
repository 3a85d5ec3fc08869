"""The rigid pieces of a scene: parts that open, and the bodies that carry them."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats

GRIP_THICKNESS_M = 0.02
"""Typical, for the shapes that stand for a handle."""
NO_MASK = np.zeros((1, 1), np.float32)
"""The `mask_logits` of a part whose pixels are not known or not needed."""
_FRONT = np.array([[-1, 1, 1], [1, 1, 1], [1, -1, 1], [-1, -1, 1]]) / 2


class PartClass(str, Enum):
    DOOR = "door"
    DRAWER = "drawer"
    LID = "lid"


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box, or an array of them.

    Seen from its front, x points right, y up and z at the viewer.
    """

    center_m: Floats
    rotation: Floats
    """(3, 3), whose columns are the box's x, y and z."""
    size_m: Floats

    def __getitem__(self, rows: Any) -> "Box":
        return Box(self.center_m[rows], self.rotation[rows], self.size_m[rows])

    @property
    def face_center_m(self) -> Floats:
        return self.center_m + self.rotation[..., 2] * self.size_m[..., 2:] / 2

    @property
    def face_corners_m(self) -> Floats:
        """The front face, (4, 3), clockwise from its top left."""
        spokes_m = (_FRONT * self.size_m[..., None, :]) @ self.rotation.swapaxes(-1, -2)
        return self.center_m[..., None, :] + spokes_m


@dataclass(frozen=True, eq=False)
class Handle:
    position_m: Floats
    """The middle of the grip."""
    direction: Floats
    """Unit vector along the grip, in the plane of the face; its sign means nothing."""
    length_m: float
    standoff_m: float
    """How far the grip stands before the face."""


@dataclass(frozen=True, eq=False)
class Part:
    id: int
    part_class: PartClass | None
    """None for a given part that the detector did not find."""
    score: float
    outline_px: Floats
    """The face's corners, (4, 2), clockwise from its top left; cut where the picture ends."""
    bounds_px: Floats
    """x0, y0, x1, y1 of the outline within the picture."""
    mask_logits: Floats
    """Coarse and spanning the whole picture; see `mask`."""
    box: Box
    """The panel. Its front is measured; its thickness is typical."""
    cut_off: bool
    """The face runs past the picture, so it is larger than `box`."""
    handle: Handle | None
    room_door: bool = False
    """A door between rooms, which may be latched."""
    label: int | None = None
    """Its value in the user's segmentation; None for a part that only the detector found."""
    last_seen_ns: int | None = None
    """The time of the newest frame that showed it. None where it is not tracked, and then its id
    holds for this graph alone."""

    @property
    def class_name(self) -> str:
        return self.part_class.value if self.part_class else "unknown"

    def mask(self, width: int, height: int) -> Array:
        """The part's visible pixels, as booleans at any size."""
        return cv2.resize(self.mask_logits, (width, height), interpolation=cv2.INTER_LINEAR) > 0


@dataclass(frozen=True, eq=False)
class Body:
    """What parts hang on: a piece of furniture, a door frame, or a given part with no parent."""

    id: int
    box: Box
    extent_guessed: bool
    """How far the body reaches behind its front was not seen."""
    label: int | None = None
    last_seen_ns: int | None = None
    """Both as in `Part`."""
