"""Moves a depth picture into another camera's view."""

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import MIN_SIDE_PX, Camera
from articulation_perception.streams.lens import Lens


def register(depth_m: Floats, lens: Lens, T_color_depth: Floats, color: Camera) -> Floats:
    """Depth as `color` sees it. The nearest surface wins, and what `lens` did not see is 0."""
    source = lens.camera
    depth_m = lens.resample(depth_m, source, cv2.INTER_NEAREST)
    # On a grid finer than the depth's own, gaps would open between its points.
    target = color.resized(
        max(MIN_SIDE_PX, round(color.width * min(1, source.fx / color.fx))),
        max(MIN_SIDE_PX, round(color.height * min(1, source.fy / color.fy))),
    )
    ray_x = ((np.arange(source.width) - source.cx) / source.fx).astype(np.float32)
    ray_y = ((np.arange(source.height) - source.cy) / source.fy).astype(np.float32)[:, None]
    with np.errstate(all="ignore"):
        x_m, y_m, z_m = (
            (a * ray_x + (b * ray_y + c)) * depth_m + shift_m
            for a, b, c, shift_m in T_color_depth[:3].tolist()
        )
        column = np.rint(x_m / z_m * target.fx + target.cx)
        row = np.rint(y_m / z_m * target.fy + target.cy)
    seen = (depth_m > 0) & (z_m > 0)
    seen &= (column >= 0) & (column < target.width) & (row >= 0) & (row < target.height)
    index, z_m = row[seen].astype(int) * target.width + column[seen].astype(int), z_m[seen]

    nearest_m = np.zeros(target.height * target.width, np.float32)
    nearest_m[index] = z_m
    # ufunc.at is slow before NumPy 1.25, so it gets only the points that were overwritten.
    nearer = z_m < nearest_m[index]
    np.minimum.at(nearest_m, index[nearer], z_m[nearer])
    return Lens(target).resample(nearest_m.reshape(target.height, -1), color, cv2.INTER_NEAREST)
