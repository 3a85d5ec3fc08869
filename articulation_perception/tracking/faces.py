"""Many rectangles in space, and how one set differs from another.

Edges are numbered top, right, bottom, left. "Local" means in a face's own axes, from its centre.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import rotations, times
from articulation_perception.tracking.columns import Columns

OUTWARD = np.array([[0.0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0]])
ACROSS = np.array([1, 0, 1, 0])
"""For each edge, the local axis that crosses it."""
OPPOSITE = np.array([2, 3, 0, 1])

_OUTWARD_XY = np.ascontiguousarray(OUTWARD[:, :2])
_CROSSED = np.abs(OUTWARD)


class Sight(IntEnum):
    """How well an edge was seen."""

    CUT = 0
    """The picture ends there."""
    HIDDEN = 1
    """Something stands before it, so the face may go on."""
    PLAIN = 2


@dataclass(eq=False)
class Faces(Columns):
    center_m: Floats
    """(n, 3), in the middle of the panel's thickness."""
    rotation: Floats
    """(n, 3, 3), as in `Box`."""
    half_m: Floats
    """(n, 2), half of the width and height."""
    sight: Array
    """(n, 4), a `Sight` for each edge."""

    @property
    def normal(self) -> Floats:
        return self.rotation[:, :, 2]

    def local(self, vectors: Floats) -> Floats:
        """A vector for each face, or one for all, in that face's axes."""
        return (vectors[..., None, :] @ self.rotation)[..., 0, :]

    def outer(self, local: Floats) -> Floats:
        """The reverse of `local`."""
        return times(self.rotation, local)

    def points_m(self, shares: Floats, beyond_m: Floats | float = 0.0) -> Floats:
        """(n, k, 3), for (k, 2) shares of the half sizes, and local metres added to those."""
        local_m = shares * self.half_m[:, None] + beyond_m
        return self.center_m[:, None] + local_m @ self.rotation[:, :, :2].swapaxes(1, 2).copy()

    def moved(self, turn_rad: Floats, pivot_m: Floats, shift_m: Floats) -> "Faces":
        """Turned by local rotation vectors about local pivots, and shifted in local axes."""
        turn = rotations(turn_rad)
        local_m = shift_m + pivot_m - times(turn, pivot_m)
        center_m = self.center_m + self.outer(local_m)
        return Faces(center_m, self.rotation @ turn, self.half_m, self.sight)

    def shifted(self, shift_m: Floats) -> "Faces":
        return Faces(self.center_m + shift_m, self.rotation, self.half_m, self.sight)


@dataclass(eq=False)
class Gap(Columns):
    """Where a seen face lies against a known one, in the known one's axes and order of edges."""

    edges_m: Floats
    """(n, 4), outward."""
    height_m: Floats
    turn_rad: Floats
    """(n, 3), a rotation vector."""
    sight: Array
    """The seen face's."""
    shared: Array
    """(n, 4), the edges that both show about equally well, so that they can be compared."""
    from_behind: Array
    offset_m: Floats
    """(n, 3), the local shift that best lays the known face on the seen one."""


def gap_between(known: Faces, seen: Faces) -> Gap:
    """Row by row. The seen face may be numbered from another corner, or from its back."""
    relative = known.rotation.transpose(0, 2, 1) @ seen.rotation
    outward = relative[:, :2, :2] @ _OUTWARD_XY.T
    order, rows = (_OUTWARD_XY @ outward).argmax(2), np.arange(len(relative))
    center_m = known.local(seen.center_m - known.center_m)
    reach_m = center_m @ OUTWARD.T + seen.half_m[rows[:, None], ACROSS[order]]
    from_behind = relative[:, 2, 2] < 0
    x, y, z = relative[:, :, 2].T * np.where(from_behind, -1.0, 1.0)
    turn_rad = np.array([np.arctan2(-y, z), np.arctan2(x, z), outward[rows, 1, order[:, 1]]]).T
    sight = seen.sight[rows[:, None], order]
    shared = (sight == known.sight) & (sight > 0)
    edges_m = reach_m - known.half_m[:, ACROSS]
    offset_m = offsets_m(edges_m, shared, center_m[:, 2])
    return Gap(edges_m, center_m[:, 2], turn_rad, sight, shared, from_behind, offset_m)


def offsets_m(edges_m: Floats, counted: Array, height_m: Floats) -> Floats:
    """(n, 3), from how far the counted edges moved outward, and the plane."""
    offset_m = (edges_m * counted) @ OUTWARD / np.maximum(counted @ _CROSSED, 1)
    offset_m[:, 2] = height_m
    return offset_m


def squared_distances(a_m: Floats, b_m: Floats) -> Floats:
    """(len(a), len(b))."""
    # About a point nearby, as coordinates in a global frame would leave no precision.
    a_m, b_m = a_m - b_m[:1], b_m - b_m[:1]
    return (a_m * a_m).sum(1)[:, None] + (b_m * b_m).sum(1) - 2 * a_m @ b_m.T
