"""Vectors (..., 3), for which NumPy's general functions are several times slower."""

import math

import numpy as np

from articulation_perception.arrays import Floats

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_EYE = np.eye(3)
# v @ this, as (3, 3), is the matrix of the cross product with v.
_CROSS = np.array([np.cross(_EYE, unit).ravel() for unit in _EYE])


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


def rotations(vectors_rad: Floats) -> Floats:
    """(n, 3, 3) from rotation vectors."""
    angle_rad = length(vectors_rad)[:, None, None] + 1e-12
    cross = (vectors_rad @ _CROSS).reshape(-1, 3, 3) / angle_rad
    return _EYE + np.sin(angle_rad) * cross + (1 - np.cos(angle_rad)) * (cross @ cross)
