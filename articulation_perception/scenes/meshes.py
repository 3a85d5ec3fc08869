"""The rounded primitives, as points whose convex hull fills the cube from -1 to 1."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.scenes.links import Primitive

# The exponents of the cross-section's two superelliptic halves (2 is round), and its size at
# some heights.
PROFILES: dict[Primitive, tuple[tuple[float, float], dict[float, float]]] = {
    Primitive.CUSHION: ((7, 7), {-1: 0.9, -0.93: 0.96, -0.75: 1, 0.75: 1, 0.93: 0.96, 1: 0.9}),
    Primitive.TUB: ((7, 7), {-1: 0.74, -0.92: 0.8, 1: 1}),
    Primitive.BOWL: ((2, 2), {-1: 0.55, -0.5: 0.75, 0.2: 0.92, 1: 1}),
    Primitive.PLATE: ((2.1, 3.5), {-1: 0.97, -0.6: 1, 0.2: 1, 0.75: 0.98, 1: 0.95}),
}
SEGMENTS = 48


def mesh_points(primitive: Primitive) -> Floats:
    exponents, sizes = PROFILES[primitive]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    exponent = np.where(circle[:, 1:] < 0, *exponents)
    ring = circle / (np.abs(circle) ** exponent).sum(axis=1, keepdims=True) ** (1 / exponent)
    return np.vstack(
        [np.column_stack([size * ring, np.full(SEGMENTS, z)]) for z, size in sizes.items()]
    )
