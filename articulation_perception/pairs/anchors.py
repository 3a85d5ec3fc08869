"""Masks for the surface around parts, which stands in for a body that nobody segmented."""

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.frame import Camera

SURROUND_SHARE = 0.025
"""Of the picture's width."""


def surround_px(camera: Camera) -> int:
    return max(2, round(SURROUND_SHARE * camera.width))


def paint_surround(index: Array, inner: Array, number: int, width_px: int) -> None:
    """Give `number` to the free pixels of `index` in a band around the uint8 mask `inner`."""
    x, y, width, height = cv2.boundingRect(inner)
    rows = slice(max(0, y - width_px), y + height + width_px)
    window = rows, slice(max(0, x - width_px), x + width + width_px)
    grown = cv2.dilate(inner[window], np.ones((2 * width_px + 1,) * 2, np.uint8))
    index[window][(grown > 0) & (index[window] == 0)] = number
