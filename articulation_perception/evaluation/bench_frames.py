"""Frames to time, with a chosen number of parts."""

import math
from dataclasses import replace

import cv2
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


def tiled(frame: Frame) -> Frame:
    """Four copies at half the size, and so four times the parts."""
    size = (frame.camera.width, frame.camera.height)
    color_rgb = cv2.resize(np.tile(frame.color_rgb, (2, 2, 1)), size, interpolation=cv2.INTER_AREA)
    depth_m = np.ascontiguousarray(np.tile(frame.depth_m, (2, 2))[::2, ::2])
    return replace(frame, color_rgb=color_rgb, depth_m=depth_m)
