"""A user's own division of the picture into parts, and what had to be left out of it."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError

MAX_SIDE_PX = 8192
MAX_ID = 2**31 - 1
MAX_GIVEN_PARTS = 64
MIN_AREA_PX, MIN_MEASURED_PX = 20, 8


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A label image of the same view as the frame, at any size. It is never changed."""

    labels: Array
    """Integers (height, width), with 0 or less for no part; or colours, uint8 (height, width, 3),
    with black for no part. A colour's id is 65536 red + 256 green + blue."""
    semantic: bool = False
    """Values are classes, and each connected piece of a class is a part."""

    def __post_init__(self) -> None:
        labels = self.labels
        colored = labels.ndim == 3 and labels.shape[2] == 3 and labels.dtype == np.uint8
        if not colored and (labels.ndim != 2 or labels.dtype.kind not in "iub"):
            raise InputError(
                "a segmentation must be integers (height, width) or uint8 (height, width, 3), "
                f"not {labels.dtype} {labels.shape}"
            )
        if not all(1 <= side <= MAX_SIDE_PX for side in labels.shape[:2]):
            raise InputError(
                f"the segmentation is {labels.shape[1]}x{labels.shape[0]}; "
                f"each side must be 1 to {MAX_SIDE_PX} pixels"
            )
        if not np.can_cast(labels.dtype, np.int32) and labels.max() > MAX_ID:
            raise InputError(f"a segmentation's ids must be at most {MAX_ID}, not {labels.max()}")

    def ids(self) -> Array:
        """The label image as integers."""
        if self.labels.ndim == 2:
            return self.labels
        red, green, blue = (self.labels[..., channel].astype(np.int32) for channel in range(3))
        return red << 16 | green << 8 | blue


class Omission(str, Enum):
    EMPTY = "empty"
    TOO_SMALL = "too_small"
    NO_DEPTH = "no_depth"
    TOO_MANY = "too_many"


@dataclass(frozen=True)
class LeftOut:
    reason: Omission
    labels: tuple[int, ...]
    """The values in the segmentation. A class is named if any piece of it was left out."""

    @property
    def detail(self) -> str:
        return {
            Omission.EMPTY: "the segmentation shows no part",
            Omission.TOO_SMALL: f"under {MIN_AREA_PX} pixels of the frame",
            Omission.NO_DEPTH: f"under {MIN_MEASURED_PX} pixels have depth",
            Omission.TOO_MANY: f"not among the {MAX_GIVEN_PARTS} largest parts",
        }[self.reason]
