"""Vectors (..., 3), for which NumPy's general functions are several times slower."""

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
