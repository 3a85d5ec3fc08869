"""Frames to time, with a chosen number of parts."""

from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.frame import Frame


def tiled(frame: Frame) -> Frame:
    """Four copies at half the size, and so four times the parts."""
    size = (frame.camera.width, frame.camera.height)
    color_rgb = cv2.resize(np.tile(frame.color_rgb, (2, 2, 1)), size, interpolation=cv2.INTER_AREA)
    depth_m = np.ascontiguousarray(np.tile(frame.depth_m, (2, 2))[::2, ::2])
    return replace(frame, color_rgb=color_rgb, depth_m=depth_m)
