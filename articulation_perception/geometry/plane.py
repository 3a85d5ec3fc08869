"""Robust plane fits to depth, for many patches at once.

A plane is linear in inverse depth, 1 / z = coefficients . ray, and that is also where the noise
of stereo and structured-light cameras is even.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.vectors import cross, dot, length, outer, times

MIN_DEPTH_M, MAX_DEPTH_M = 0.1, 12.0
MIN_POINTS = 24
SENSOR_NOISE_PER_M = 0.0012
"""In inverse depth: about half a step of a Kinect's disparity."""
RELIEF_M = 0.002
INDEPENDENT_POINTS = 16
"""Depth errors come in patches, so more points than this add no certainty."""
JUDGING_POINTS = 120
"""These many choose among the first guesses."""
_TRIPLES = np.random.default_rng(0).random((32, 3))
_IDENTITY = np.eye(3)


@dataclass(frozen=True, eq=False)
class Plane:
    """One plane, or an array of them. Methods take points and rays as (..., count, 3)."""

    coefficients: Floats
    covariance: Floats

    def __getitem__(self, rows: Any) -> "Plane":
        return Plane(self.coefficients[rows], self.covariance[rows])

    def with_rows(self, rows: Array, others: "Plane") -> "Plane":
        coefficients, covariance = self.coefficients.copy(), self.covariance.copy()
        coefficients[rows], covariance[rows] = others.coefficients, others.covariance
        return Plane(coefficients, covariance)

    @cached_property
    def distance_m(self) -> Floats:
        return 1 / length(self.coefficients)

    @cached_property
    def normal(self) -> Floats:
        """Unit vector to the camera's side."""
        return -self.coefficients * self.distance_m[..., None]

    @property
    def normal_sigma_rad(self) -> Floats:
        along = dot(self.normal, times(self.covariance, self.normal))
        across = np.einsum("...ii", self.covariance) - along
        return np.sqrt(np.maximum(across, 0.0)) * self.distance_m

    def lift(self, rays: Floats) -> Floats:
        """Where rays meet the plane; those that miss it end at the greatest depth."""
        inverse = times(rays, self.coefficients)
        return rays / np.minimum(np.maximum(inverse, 1 / MAX_DEPTH_M), 2 / MIN_DEPTH_M)[..., None]

    def height_m(self, points_m: Floats) -> Floats:
        """How far points stand before the plane."""
        return (1 - times(points_m, self.coefficients)) * self.distance_m[..., None]

    def depth_sigma_m(self, points_m: Floats) -> Floats:
        """The uncertainty of lifted points, along their rays."""
        variance = np.maximum(dot(points_m @ self.covariance, points_m), 0.0)
        return np.sqrt(variance) * length(points_m)

    def loosened(self, ray: Floats, tilt_rad: float, offset_m: float | Floats) -> "Plane":
        """The same plane, less sure of its tilt about, and its offset at, the point on one ray."""
        point_m = self.lift(ray[..., None, :])[..., 0, :]
        # Each column changes the coefficients by a tilt that keeps that point on the plane.
        across = _IDENTITY - outer(self.normal, self.normal)
        tilts = across - outer(self.coefficients, times(across, point_m))
        shift = self.coefficients * np.asarray(offset_m)[..., None]
        added = tilt_rad**2 * tilts @ tilts.swapaxes(-1, -2) + outer(shift, shift)
        return Plane(
            self.coefficients, self.covariance + added / self.distance_m[..., None, None] ** 2
        )

    def disagreement(self, other: "Plane") -> Floats:
        """The squared Mahalanobis distance."""
        gap = self.coefficients - other.coefficients
        return dot(gap, times(np.linalg.inv(self.covariance + other.covariance), gap))

    def fused(self, others: "Plane", chosen: Array) -> "Plane":
        """Each of these planes with those of the others that its row of `chosen` marks."""
        each = np.linalg.inv(others.covariance)
        information = (chosen @ each.reshape(-1, 9)).reshape(-1, 3, 3)
        pull = chosen @ times(each, others.coefficients) - times(information, self.coefficients)
        covariance = np.linalg.solve(_IDENTITY + self.covariance @ information, self.covariance)
        return Plane(self.coefficients + times(covariance, pull), covariance)


class Fit(NamedTuple):
    plane: Plane
    on_plane: Array
    found: Array
    """False where the points span no plane. The plane is then arbitrary, and no point is on it."""


def sample_depth(frame: Frame, points_px: Floats) -> tuple[Floats, Floats, Array]:
    """The ray and depth of the pixel nearest each point, and whether that depth is real.

    Depth that is not real is given as 1 m, so that it needs no care in arithmetic.
    """
    camera, pixels = frame.camera, np.rint(points_px)
    x, y = pixels[..., 0], pixels[..., 1]
    within = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
    row, column = (np.where(within, along, 0).astype(np.intp) for along in (y, x))
    depth_m = frame.depth_m[row, column].astype(float)
    valid = within & (depth_m > MIN_DEPTH_M) & (depth_m < MAX_DEPTH_M)
    return camera.rays(pixels), np.where(valid, depth_m, 1.0), valid


def fit_planes(rays: Floats, depth_m: Floats, valid: Array) -> Fit:
    """For each row of points (rows, count), the plane that most of the valid ones lie on."""
    counts, rows = valid.sum(1), np.arange(len(valid))
    inverse = 1 / depth_m
    # A point's miss is (coefficients, -1) times its column here.
    points = np.concatenate([rays.swapaxes(1, 2), inverse[:, None]], axis=1)
    floor = SENSOR_NOISE_PER_M + RELIEF_M * (dot(inverse, valid) / np.maximum(counts, 1)) ** 2
    plane, found = _best_guess(points, valid, counts, floor)
    found &= counts >= MIN_POINTS

    invalid = np.where(valid, 0.0, np.inf)
    for _ in range(4):
        miss = np.abs(plane[:, None] @ points)[:, 0] + invalid
        # The lower part of the misses gives the noise even when a third of the points is clutter.
        lower = np.sort(miss.astype(np.float32))[rows, counts * 2 // 5]
        sigma = np.maximum(floor, 1.9 * np.where(found, lower, 0))
        weights = np.maximum(1 - (miss / (4 * sigma[:, None])) ** 2, 0) ** 2
        moments = (points[:, :3] * weights[:, None]) @ points.swapaxes(1, 2)
        total = moments[:, 2, 2]
        found &= np.linalg.det(moments[..., :3]) > 1e-14 * total**3
        moments[~found] = np.c_[_IDENTITY, (0, 0, 1)]
        spread = np.linalg.inv(moments[..., :3])
        plane[:, :3] = times(spread, moments[..., 3])
    covariance = spread * (sigma**2 * total / INDEPENDENT_POINTS)[:, None, None]
    return Fit(Plane(plane[:, :3], covariance), (weights > 0.3) & found[:, None], found)


def _best_guess(points: Floats, valid: Array, counts: Array, floor: Floats) -> tuple[Floats, Array]:
    """The best plane through three points, as (coefficients, -1), and whether there is one."""
    rows = np.arange(len(valid))[:, None]
    shares = np.concatenate([_TRIPLES.T.ravel(), np.arange(JUDGING_POINTS) / JUDGING_POINTS])
    valid_first = np.argsort(~valid, kind="stable")
    chosen = points[rows, :, valid_first[rows, (shares * counts[:, None]).astype(np.intp)]]
    # Each point as x, y and inverse depth, in which planes are flat.
    a, b, c = np.split(chosen[:, : _TRIPLES.size].take([0, 1, 3], -1), 3, axis=1)
    normals = cross(b - a, c - a)
    spread = np.abs(normals[..., 2])
    wide = spread > np.maximum(0.2 * spread.max(1, keepdims=True), 1e-9)
    normals /= -np.where(wide, normals[..., 2], 1.0)[..., None]
    guesses = np.dstack([normals[..., :2], -dot(normals, a), np.full(wide.shape, -1.0)])
    misses = np.abs(guesses @ chosen[:, _TRIPLES.size :].swapaxes(1, 2))
    costs = np.minimum(misses, 3 * floor[:, None, None], out=misses).sum(2)
    return guesses[rows[:, 0], np.where(wide, costs, np.inf).argmin(1)], wide.any(1)
