"""A frame's depth, asked about points of the fixed frame."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import MAX_DEPTH_M, MIN_DEPTH_M, SENSOR_NOISE_PER_M
from articulation_perception.tracking.faces import Faces


@dataclass(eq=False)
class Viewpoint:
    frame: Frame
    R_fixed_camera: Floats
    eye_m: Floats

    def __post_init__(self) -> None:
        camera = self.frame.camera
        # To pixels that are counted from the picture's corner, times depth.
        lens = [[camera.fx, 0, camera.cx + 0.5], [0, camera.fy, camera.cy + 0.5], [0, 0, 1]]
        self._projection = np.array(lens) @ self.R_fixed_camera.T

    def pixels(self, points_m: Floats) -> tuple[Array, Floats, Array]:
        """For points (..., 3), flattened: columns and rows, depths, and which are in view."""
        camera = self.frame.camera
        projected = self._projection @ (points_m - self.eye_m).reshape(-1, 3).T
        depth_m = np.maximum(projected[2], MIN_DEPTH_M)
        pixels = projected[:2] / depth_m
        within = (pixels >= 0) & (pixels < [[camera.width], [camera.height]])
        inside = within[0] & within[1] & (depth_m > MIN_DEPTH_M)
        return np.where(inside, pixels, 0).astype(np.intp), depth_m, inside

    def depth_ratios(self, points_m: Floats) -> Floats:
        """The depth measured along each point's ray, over the point's own. NaN if there is none."""
        (column, row), depth_m, inside = self.pixels(points_m)
        measured_m = self.frame.depth_m[row, column]
        valid = inside & (measured_m > MIN_DEPTH_M) & (measured_m < MAX_DEPTH_M)
        return np.where(valid, measured_m / depth_m, np.nan).reshape(points_m.shape[:-1])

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
