"""A frame's depth, asked about points of the fixed frame."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import MAX_DEPTH_M, MIN_DEPTH_M, SENSOR_NOISE_PER_M
from articulation_perception.tracking.faces import Faces


@dataclass(frozen=True, eq=False)
class Viewpoint:
    frame: Frame
    R_fixed_camera: Floats
    eye_m: Floats

    def pixels(self, points_m: Floats) -> tuple[tuple[Floats, Floats], Floats, Array]:
        """For points (..., 3): rows and columns, depths, and whether the picture holds them."""
        camera, in_camera_m = self.frame.camera, (points_m - self.eye_m) @ self.R_fixed_camera
        x_m, y_m, z_m = in_camera_m[..., 0], in_camera_m[..., 1], in_camera_m[..., 2]
        depth_m = np.maximum(z_m, MIN_DEPTH_M)
        column = x_m / depth_m * camera.fx + (camera.cx + 0.5)
        row = y_m / depth_m * camera.fy + (camera.cy + 0.5)
        inside = (z_m > MIN_DEPTH_M) & (column >= 0) & (column < camera.width)
        inside &= (row >= 0) & (row < camera.height)
        return (row * inside, column * inside), depth_m, inside

    def depth_ratios(self, points_m: Floats) -> Floats:
        """The depth measured along each point's ray, over the point's own. NaN if there is none."""
        (row, column), depth_m, inside = self.pixels(points_m)
        measured_m = self.frame.depth_m[row.astype(int), column.astype(int)]
        valid = inside & (measured_m > MIN_DEPTH_M) & (measured_m < MAX_DEPTH_M)
        return np.where(valid, measured_m / depth_m, np.nan)

    def surface_m(self, points_m: Floats) -> Floats:
        """What depth shows along the rays through the points; NaN where it shows nothing."""
        return self.eye_m + (points_m - self.eye_m) * self.depth_ratios(points_m)[..., None]

    def heights_m(self, faces: Faces, points_m: Floats) -> Floats:
        """How far before each face, on the camera's side, depth is at its points (n, k, 3)."""
        distance_m = np.abs(((self.eye_m - faces.center_m) * faces.normal).sum(1))
        return (1 - self.depth_ratios(points_m)) * distance_m[:, None]


def depth_sigma_m(distance_m: Floats) -> Floats:
    """Of one pixel."""
    return 0.002 + SENSOR_NOISE_PER_M * distance_m**2
