"""Surface normals at chosen pixels, and the direction of gravity that they suggest."""

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.outline import scatter
from articulation_perception.geometry.plane import MAX_DEPTH_M, MIN_DEPTH_M
from articulation_perception.geometry.vectors import unit

STEEPEST = 7.0
"""A neighbour that is further in depth than this times its distance sideways is past an edge."""
SQUARE_SIGMA_RAD = 0.12
USUAL_PITCH_RAD = 0.4

_PATCH = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], np.float32)
_SCATTER = scatter(300)
_PITCH, _ROLL = np.radians(np.mgrid[-25:86:5, -16:17:4]).reshape(2, -1)
_UPS = np.column_stack(
    [np.sin(_ROLL), -np.cos(_ROLL) * np.cos(_PITCH), -np.cos(_ROLL) * np.sin(_PITCH)]
)
_UNUSUAL = 0.6 * _ROLL**2 + 0.08 * (_PITCH - USUAL_PITCH_RAD) ** 2


class DepthMap:
    """A frame's depth and the index of each pixel's part, read at pixels (..., 2)."""

    def __init__(self, frame: Frame, index: Array) -> None:
        self.camera, self.index = frame.camera, index
        self._depth_m = np.ascontiguousarray(frame.depth_m, np.float32)
        self.valid = valid_depth(self._depth_m)

    def read(self, pixels: Floats) -> tuple[Floats, Array]:
        """Depth, 0 where missing, and the index. Past the picture its border is read."""
        column = np.rint(pixels[..., 0]).astype(np.intp).clip(0, self.camera.width - 1)
        row = np.rint(pixels[..., 1]).astype(np.intp).clip(0, self.camera.height - 1)
        at = row * self.camera.width + column
        return np.where(self.valid.take(at), self._depth_m.take(at), 0), self.index.take(at)

    def normals(self, pixels: Floats, depth_m: Floats, part: Array, reach_px: Floats) -> Floats:
        """Towards the camera, from neighbours of the same part. With too few, along the view."""
        reach = reach_px[..., None]
        around_m, parts = self.read(pixels[..., None, :] + reach[..., None] * _PATCH)
        near = np.abs(around_m - depth_m[..., None]) < STEEPEST / self.camera.fx * reach * around_m
        weights = (near & (parts == part[..., None])).astype(np.float32)
        inverse = weights / np.maximum(around_m, MIN_DEPTH_M)
        count = np.maximum(weights.sum(-1, keepdims=True), 1)
        mean = weights @ _PATCH / count
        moments = weights @ (_PATCH[:, [0, 0, 1]] * _PATCH[:, [0, 1, 1]])
        xx, xy, yy = np.moveaxis(
            moments - count * mean[..., [0, 0, 1]] * mean[..., [0, 1, 1]], -1, 0
        )
        x, y = np.moveaxis(inverse @ _PATCH - mean * inverse.sum(-1, keepdims=True), -1, 0)
        xx, yy = xx + 0.02, yy + 0.02
        slopes = np.stack([yy * x - xy * y, xx * y - xy * x], -1) / (xx * yy - xy**2)[..., None]
        # A plane is linear in inverse depth: 1 / z = coefficients . ray.
        slopes = slopes * (self.camera.fx, self.camera.fy) / reach
        offset = 1 / np.maximum(depth_m, MIN_DEPTH_M)
        offset = offset - (slopes * self.camera.rays(pixels)[..., :2]).sum(-1)
        return -unit(np.concatenate([slopes, offset[..., None]], -1))

    def up(self, part_normals: Floats, R_camera_upright: Floats) -> Floats:
        """The direction that most surfaces are square or parallel to, and that a camera has."""
        pixels = np.rint(_SCATTER * (self.camera.width - 1, self.camera.height - 1))
        depth_m, parts = self.read(pixels)
        seen, reach_px = depth_m > 0, np.array(max(2.0, round(self.camera.width / 70)))
        scene = self.normals(pixels[seen], depth_m[seen], parts[seen], reach_px)
        few = part_normals[:: max(1, len(part_normals) // 150)]
        normals = np.concatenate([scene, few]).astype(np.float32)
        ups = (_UPS @ R_camera_upright.T).astype(np.float32)
        squares = (normals @ ups.T) ** 2
        agreement = 1 / (1 + np.minimum(squares, 1 - squares) / SQUARE_SIGMA_RAD**2)
        up = ups[(agreement.mean(0) - _UNUSUAL).argmax()].astype(float)
        for sigma_rad in (SQUARE_SIGMA_RAD, SQUARE_SIGMA_RAD / 2):
            squares = (normals @ up) ** 2
            pulls = np.exp(-(1 - squares) / sigma_rad**2) - np.exp(-squares / sigma_rad**2)
            # The second term holds what no surface tells, such as the roll before a lone wall.
            best = np.linalg.eigh((normals.T * pulls) @ normals + 3 * np.outer(up, up))[1][:, -1]
            up = best if best @ up > 0 else -best
        return up


def valid_depth(depth_m: Floats) -> Array:
    """uint8, 255 where the depth is real."""
    return cv2.inRange(depth_m, np.array(MIN_DEPTH_M), np.array(MAX_DEPTH_M))
