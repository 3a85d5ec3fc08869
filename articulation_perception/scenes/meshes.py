"""The rounded primitives, as points whose convex hull fills the cube from -1 to 1."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.scenes.links import Primitive

# The exponent of the cross-section's superellipse (2 is a circle), and its size at some heights.
PROFILES = {
    Primitive.CUSHION: (7, {-1: 0.9, -0.93: 0.96, -0.75: 1, 0.75: 1, 0.93: 0.96, 1: 0.9}),
    Primitive.TUB: (7, {-1: 0.74, -0.92: 0.8, 1: 1}),
    Primitive.BOWL: (2, {-1: 0.55, -0.5: 0.75, 0.2: 0.92, 1: 1}),
}
SEGMENTS = 40


def mesh_points(primitive: Primitive) -> Floats:
    exponent, sizes = PROFILES[primitive]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = circle / np.linalg.norm(circle, ord=exponent, axis=1, keepdims=True)
    return np.vstack(
        [np.column_stack([size * ring, np.full(SEGMENTS, z)]) for z, size in sizes.items()]
    )
