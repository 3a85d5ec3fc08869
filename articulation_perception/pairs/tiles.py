"""A made-up segmentation, to check and to time FormNet with any number of parts."""

import math
from dataclasses import replace

import numpy as np

from articulation_perception.frame import Frame
from articulation_perception.segmentation import Segmentation


def with_given_parts(frame: Frame, count: int) -> Frame:
    """Segmented into that many tiles."""
    columns = math.ceil(math.sqrt(count)) or 1
    rows = math.ceil(count / columns)
    height, width = frame.depth_m.shape
    row, column = np.arange(height) * rows // height, np.arange(width) * columns // width
    tiles = row[:, None] * columns + column + 1
    labels = np.where(tiles <= count, tiles, 0).astype(np.uint8)
    return replace(frame, segmentation=Segmentation(labels))
