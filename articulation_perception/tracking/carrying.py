"""Ids from one frame to the next, when nothing says how the camera moved.

Parts are matched in the picture. There a turning camera shifts them all alike, however far they
are, and a part without depth is as good as any.
"""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera
from articulation_perception.graph import Graph
from articulation_perception.tracking.association import best_pairs
from articulation_perception.tracking.ids import Ids

MAX_MISSED_FRAMES = 15
MIN_OVERLAP, MIN_MISSED_OVERLAP = 0.45, 0.65
MAX_VOTERS = 16
MAX_SHIFT, SHIFT_PER_PART, AGREEMENT = 0.4, 0.25, 0.025
"""In shares of the picture's width and height."""
MAX_RESIZE = 0.17
"""Of a diagonal, for a pair to have a say in the shift."""


class _Name(NamedTuple):
    id: int
    body: int
    missed: int


class Carrier:
    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._names: list[_Name] = []
        self._bounds: Floats = np.empty((0, 4))
        """In shares of the picture: as last seen, and moved with the others since."""
        self._shift = 0j

    def forget(self, ids: list[int]) -> None:
        taken = set(ids)
        rows = [row for row, name in enumerate(self._names) if taken.isdisjoint(name[:2])]
        self._names, self._bounds = [self._names[row] for row in rows], self._bounds[rows]

    def update(self, found: Graph, camera: Camera) -> dict[int, int]:
        """The carried id for each of this frame's own, of parts and of bodies."""
        bounds = np.array([part.bounds_px for part in found.parts]).reshape(-1, 4)
        bounds = bounds / ((camera.width, camera.height) * 2)
        shift = self._shift = _common_shift(self._bounds, bounds, self._shift)
        moved = self._bounds + (shift.real, shift.imag) * 2
        least = [MIN_MISSED_OVERLAP if name.missed else MIN_OVERLAP for name in self._names]
        merit = _overlaps(moved, bounds, shift) - np.array(least)[:, None]
        i, j = np.nonzero(merit > 0)
        row_of = best_pairs(i, j, merit[i, j])

        known = {view: self._names[row] for view, row in row_of.items()}
        parts = {
            part.id: known[view].id if view in known else self._ids.take()
            for view, part in enumerate(found.parts)
        }
        bodies = self._bodies(found, known)
        matched = set(row_of.values())
        missed = [
            row
            for row, name in enumerate(self._names)
            if row not in matched and name.missed < MAX_MISSED_FRAMES
        ]
        kept = [self._names[row] for row in missed]
        self._names = [_Name(parts[joint.child], bodies[joint.parent], 0) for joint in found.joints]
        self._names += [_Name(name.id, name.body, name.missed + 1) for name in kept]
        self._bounds = np.concatenate([bounds, moved[missed]]) if missed else bounds
        return bodies | parts

    def _bodies(self, found: Graph, known: dict[int, _Name]) -> dict[int, int]:
        """Each takes the oldest id that its parts' bodies had, if that is still free."""
        bodies: dict[int, int] = {}
        pairs = {(name.body, found.joints[view].parent) for view, name in known.items()}
        for carried, own in sorted(pairs):
            if own not in bodies and carried not in bodies.values():
                bodies[own] = carried
        return {body.id: bodies.get(body.id) or self._ids.take() for body in found.bodies}


def _common_shift(old: Floats, new: Floats, expected: complex) -> complex:
    """The x + iy that most pairs of one size agree on. A surprise needs more of them."""
    old_corners, new_corners = old.view(complex), new[:MAX_VOTERS].view(complex)
    steps: Array = new_corners - old_corners[:, None]
    offsets = (steps[..., 0] + steps[..., 1]) / 2
    diagonals = abs(old_corners[:, :1] - old_corners[:, 1:])
    alike = abs(steps[..., 0] - steps[..., 1]) < MAX_RESIZE * diagonals
    offsets = offsets[alike & (abs(offsets) < MAX_SHIFT)]
    candidates = np.concatenate([[0j], offsets])
    agreement = np.maximum(1 - (abs(candidates[:, None] - offsets) / (2 * AGREEMENT)) ** 2, 0)
    surprise = np.minimum(abs(candidates), abs(candidates - expected))
    best = agreement[(agreement.sum(1) - surprise / SHIFT_PER_PART).argmax()]
    return complex((best * offsets).sum() / (best.sum() + 0.01))


def _overlaps(old: Floats, new: Floats, shift: complex) -> Floats:
    """Intersection over union, (old, new), within what both pictures show."""
    x, y = shift.real, shift.imag
    both = np.minimum(
        np.maximum(np.concatenate([old, new]), (max(x, 0), max(y, 0)) * 2),
        (1 + min(x, 0), 1 + min(y, 0)) * 2,
    ).T
    areas = (both[2] - both[0]) * (both[3] - both[1])
    a, b = both[:, : len(old), None], both[:, None, len(old) :]
    width, height = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0)
    common = width * height
    return common / (areas[: len(old), None] + areas[len(old) :] - common + 1e-12)
