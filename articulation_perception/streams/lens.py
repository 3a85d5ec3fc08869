"""A camera with its distortion, as a CameraInfo message gives it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Camera

# The numbers of coefficients that each model may have. Some drivers leave the model unnamed.
_OPENCV_LENGTHS = (4, 5, 8, 12, 14)
_MODELS = {
    "plumb_bob": _OPENCV_LENGTHS,
    "rational_polynomial": _OPENCV_LENGTHS,
    "": _OPENCV_LENGTHS,
    "equidistant": (4,),
}


@dataclass(frozen=True)
class Lens:
    camera: Camera
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_info(cls, info: Any, rectified: bool) -> "Lens":
        """The lens of the raw picture, or of the one that a driver or image_proc rectified."""
        # A driver that only gives rectified pictures may leave P empty.
        if rectified and info.p[0]:
            fx, cx, fy, cy = (float(info.p[index]) for index in (0, 2, 5, 6))
        else:
            fx, cx, fy, cy = (float(info.k[index]) for index in (0, 2, 4, 5))
        roi = info.roi
        width, height = roi.width or info.width, roi.height or info.height
        camera = Camera(width, height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)
        if info.binning_x > 1 or info.binning_y > 1:
            camera = camera.resized(
                max(1, width // max(1, info.binning_x)), max(1, height // max(1, info.binning_y))
            )
        distortion, model = tuple(map(float, info.d)), info.distortion_model
        if rectified or not (any(distortion) or model == "equidistant"):
            return cls(camera)
        if model not in _MODELS:
            raise InputError(
                f"the distortion model is {model!r:.40}, "
                "not plumb_bob, rational_polynomial or equidistant"
            )
        if len(distortion) not in _MODELS[model] or not all(map(math.isfinite, distortion)):
            raise InputError(f"D={list(distortion)!r:.100} does not fit the model {model!r}")
        return cls(camera, distortion, fisheye=model == "equidistant")

    def has_shape_of(self, image: Array) -> bool:
        """Whether the image can be this lens's view at some resolution, to within a pixel."""
        height, width = image.shape[:2]
        own_width, own_height = self.camera.width, self.camera.height
        return abs(width * own_height - height * own_width) <= max(width, own_width)

    def scaled_to(self, image: Array) -> "Lens":
        height, width = image.shape[:2]
        if (width, height) == (self.camera.width, self.camera.height):
            return self
        if not self.has_shape_of(image):
            raise InputError(
                f"the picture is {width}x{height}, but its camera info is for "
                f"{self.camera.width}x{self.camera.height}, which is another shape"
            )
        return replace(self, camera=self.camera.resized(width, height))

    def resample(self, image: Array, camera: Camera, interpolation: int) -> Array:
        """What a pinhole camera in this lens's place sees. It is 0 beyond the image."""
        if self == Lens(camera):
            return image
        x, y = _source_pixels(self, camera)
        return cv2.remap(image, x, y, interpolation)

    def straightened_points(self, points_px: Floats) -> Floats:
        """Where pixels (n, 2) of the picture as it came lie in the pinhole camera's."""
        if not self.distortion:
            return points_px
        module: Any = cv2.fisheye if self.fisheye else cv2
        matrix, distortion = _matrix(self.camera), np.array(self.distortion)
        return module.undistortPoints(points_px[:, None], matrix, distortion, P=matrix)[:, 0]

    def straightened_labels(self, labels: Array) -> Array:
        """A mask spans the colour picture as that came, so it has the same distortion."""
        if not self.distortion:
            return labels
        stretched = replace(self, camera=self.camera.resized(*labels.shape[::-1]))
        return stretched.resample(labels, self.camera, cv2.INTER_NEAREST)


@lru_cache(maxsize=3)
def _source_pixels(lens: Lens, camera: Camera) -> tuple[Floats, Floats]:
    module: Any = cv2.fisheye if lens.fisheye else cv2
    return module.initUndistortRectifyMap(
        _matrix(lens.camera),
        np.array(lens.distortion or (0.0,) * 4),
        np.eye(3),
        _matrix(camera),
        (camera.width, camera.height),
        cv2.CV_32FC1,
    )


def _matrix(camera: Camera) -> Floats:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
