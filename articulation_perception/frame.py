"""The pipeline's input: a colour picture, aligned depth and a pinhole camera."""

import math
from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.segmentation import MAX_SIDE_PX, Segmentation

MIN_SIDE_PX = 32

# Where the world's up points in the optical frame, by the side of the picture that shows it.
UP_CAMERA = {
    "top": (0.0, -1.0, 0.0),
    "right": (1.0, 0.0, 0.0),
    "bottom": (0.0, 1.0, 0.0),
    "left": (-1.0, 0.0, 0.0),
}


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics in pixels. The centre of the top left pixel is (0, 0)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in (self.width, self.height)):
            raise InputError(
                f"the picture is {self.width}x{self.height}; "
                f"each side must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels"
            )
        if not all(math.isfinite(focal) and focal > 0 for focal in (self.fx, self.fy)):
            raise InputError(
                f"focal lengths must be positive, not fx={self.fx}, fy={self.fy}; "
                "is the camera calibrated?"
            )
        if not (0 < self.cx < self.width and 0 < self.cy < self.height):
            raise InputError(
                f"the principal point ({self.cx}, {self.cy}) lies outside "
                f"the {self.width}x{self.height} picture"
            )

    def rays(self, pixels: Floats) -> Floats:
        """Points at a depth of 1 m, (..., 3), behind pixels (..., 2)."""
        rays = np.ones((*pixels.shape[:-1], 3))
        rays[..., 0] = (pixels[..., 0] - self.cx) / self.fx
        rays[..., 1] = (pixels[..., 1] - self.cy) / self.fy
        return rays

    def project(self, points_m: Floats) -> Floats:
        """Pixels (..., 2) of points (..., 3) in front of the camera."""
        return points_m[..., :2] / points_m[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the same view at another resolution."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Camera(width, height, self.fx * sx, self.fy * sy, cx, cy)


@dataclass(frozen=True, eq=False)
class Frame:
    """One RGB-D frame. The arrays are read, never copied or changed."""

    color_rgb: Array
    """uint8 (height, width, 3), without lens distortion."""
    depth_m: Floats
    """float (height, width) along the optical axis; 0, NaN and infinities are missing."""
    camera: Camera
    up_camera: tuple[float, float, float] = UP_CAMERA["top"]
    """Roughly where up is in the optical frame, for cameras mounted sideways or upside down."""
    segmentation: Segmentation | None = None
    """The user's own parts, between which FormNet finds the joints."""

    def __post_init__(self) -> None:
        color, depth = self.color_rgb, self.depth_m
        if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] != 3:
            raise InputError(
                f"colour must be uint8 (height, width, 3), not {color.dtype} {color.shape}"
            )
        if depth.dtype.kind != "f" or depth.ndim != 2:
            raise InputError(
                f"depth must be float metres (height, width), not {depth.dtype} {depth.shape}"
            )
        for name, image in (("colour", color), ("depth", depth)):
            if image.shape[:2] != (self.camera.height, self.camera.width):
                raise InputError(
                    f"{name} is {image.shape[1]}x{image.shape[0]}, "
                    f"but the camera is {self.camera.width}x{self.camera.height}"
                )
