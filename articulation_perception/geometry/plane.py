"""Robust plane fits to depth.

A plane is linear in inverse depth, 1 / z = coefficients . ray, and that is also where the noise
of stereo and structured-light cameras is even.
"""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame

MIN_DEPTH_M, MAX_DEPTH_M = 0.1, 12.0
MIN_POINTS = 24
SENSOR_NOISE_PER_M = 0.0012
"""In inverse depth: about half a step of a Kinect's disparity."""
RELIEF_M = 0.002
INDEPENDENT_POINTS = 16
"""Depth errors come in patches, so more points than this add no certainty."""
_TRIPLES = np.random.default_rng(0).random((32, 3))


@dataclass(frozen=True, eq=False)
class Plane:
    coefficients: Floats
    covariance: Floats

    @property
    def normal(self) -> Floats:
        """Unit vector to the camera's side."""
        return -self.coefficients / np.linalg.norm(self.coefficients)

    @property
    def normal_sigma_rad(self) -> float:
        normal = self.normal
        across = np.trace(self.covariance) - normal @ self.covariance @ normal
        return float(np.sqrt(max(across, 0.0)) / np.linalg.norm(self.coefficients))

    def lift(self, rays: Floats) -> Floats:
        """Where rays (..., 3) meet the plane; those that miss it end at the greatest depth."""
        inverse = np.clip(rays @ self.coefficients, 1 / MAX_DEPTH_M, 2 / MIN_DEPTH_M)
        return rays / inverse[..., None]

    def height_m(self, points_m: Floats) -> Floats:
        """How far points stand before the plane."""
        return (1 - points_m @ self.coefficients) / np.linalg.norm(self.coefficients)

    def depth_sigma_m(self, point_m: Floats) -> float:
        """The uncertainty of a lifted point, along its ray."""
        variance = max(float(point_m @ self.covariance @ point_m), 0.0)
        return float(np.sqrt(variance) * np.linalg.norm(point_m))

    def loosened(self, ray: Floats, tilt_rad: float, offset_m: float) -> "Plane":
        """The same plane, less sure of its tilt about, and its offset at, the point on `ray`."""
        normal, inverse_distance = self.normal, np.linalg.norm(self.coefficients)
        point_m = self.lift(ray)
        # Each column changes the coefficients by a tilt that keeps that point on the plane.
        across = np.eye(3) - np.outer(normal, normal)
        tilts = inverse_distance * (across - np.outer(self.coefficients, point_m @ across))
        shift = self.coefficients * inverse_distance
        added = tilt_rad**2 * tilts @ tilts.T + offset_m**2 * np.outer(shift, shift)
        return Plane(self.coefficients, self.covariance + added)

    def disagreement(self, other: "Plane") -> float:
        """The squared Mahalanobis distance."""
        gap = self.coefficients - other.coefficients
        return float(gap @ np.linalg.solve(self.covariance + other.covariance, gap))

    def fused(self, other: "Plane") -> "Plane":
        gain = self.covariance @ np.linalg.inv(self.covariance + other.covariance)
        coefficients = self.coefficients + gain @ (other.coefficients - self.coefficients)
        return Plane(coefficients, self.covariance - gain @ self.covariance)


def sample_depth(frame: Frame, points_px: Floats) -> tuple[Floats, Floats, Array]:
    """The ray and depth of the pixel nearest each point, and whether that depth is real."""
    pixels = np.rint(points_px)
    clipped = pixels.clip(0, (frame.camera.width - 1, frame.camera.height - 1))
    column, row = clipped.astype(int).T
    depth_m = frame.depth_m[row, column].astype(float)
    valid = (pixels == clipped).all(-1) & (depth_m > MIN_DEPTH_M) & (depth_m < MAX_DEPTH_M)
    return frame.camera.rays(clipped), depth_m, valid


def fit_plane(rays: Floats, depth_m: Floats) -> tuple[Plane, Array] | None:
    """The plane that most points lie on, and which do; None if they span no plane."""
    if len(rays) < MIN_POINTS:
        return None
    inverse = 1 / depth_m
    a, b, c = (rays[i] for i in (_TRIPLES * len(rays)).astype(int).T)
    spread = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0])
    triples = (_TRIPLES[spread > max(0.2 * spread.max(), 1e-9)] * len(rays)).astype(int)
    if not len(triples):
        return None
    guesses = np.linalg.solve(rays[triples], inverse[triples][..., None])[..., 0]
    floor = SENSOR_NOISE_PER_M + RELIEF_M * float(inverse.mean()) ** 2
    misses = np.abs(guesses @ rays.T - inverse)
    coefficients = guesses[np.minimum(misses, 3 * floor).sum(1).argmin()]

    sigma = floor
    for _ in range(4):
        miss = np.abs(rays @ coefficients - inverse)
        # The lower part of the misses gives the noise even when a third of the points is clutter.
        sigma = max(floor, 1.9 * float(np.partition(miss, len(miss) * 2 // 5)[len(miss) * 2 // 5]))
        weights = np.maximum(1 - (miss / (4 * sigma)) ** 2, 0) ** 2
        moments = (rays.T * weights) @ rays
        if np.linalg.det(moments) < 1e-14 * weights.sum() ** 3:
            return None
        spread = np.linalg.inv(moments)
        coefficients = spread @ (rays.T @ (weights * inverse))
    covariance = spread * (sigma**2 * weights.sum() / INDEPENDENT_POINTS)
    return Plane(coefficients, covariance), weights > 0.3
