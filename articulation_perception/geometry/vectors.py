"""Vectors (..., 3), for which NumPy's general functions are several times slower."""

import math

import numpy as np

from articulation_perception.arrays import Floats

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-24)[..., None]


def cross(a: Floats, b: Floats) -> Floats:
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def outer(a: Floats, b: Floats) -> Floats:
    return a[..., None] * b[..., None, :]


def distance_to_line(points: Floats, origin: Floats, axis: Floats) -> Floats:
    """From the line through `origin` along the unit vector `axis`."""
    return length(cross(points - origin, axis))


def lines_angle_rad(a: Floats, b: Floats) -> float:
    """Between the lines along two unit vectors, whichever way each points."""
    return math.acos(min(1.0, abs(float(a @ b))))
