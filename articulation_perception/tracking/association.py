"""Which seen face is which known one.

Poses are off by centimetres, and drawers lie only a little further apart. So the shift that most
faces agree on is found first, and faces are compared after it.
"""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import length
from articulation_perception.tracking.faces import (
    OUTWARD,
    Faces,
    Gap,
    gap_between,
    squared_distances,
)

MAX_SHIFT_M = 0.25
SHIFT_PER_FACE_M = 0.07
"""Each this much of a shift needs one more face that agrees with it."""
AGREEMENT_M = 0.03
MAX_VOTERS = 16
MAX_TILT_RAD = 0.6
MAX_HEIGHT_M = 0.15
MIN_OVERLAP = 0.35
MIN_SIZE_RATIO = 0.62
"""Over a half, so that one door of a pair is not taken for the pair."""
FAVOUR = 0.15

_SPANS = np.abs(OUTWARD[:, :2])


class Matches(NamedTuple):
    known: Array
    seen: Array
    shift_m: Floats
    """From the known faces to the seen ones."""
    support: float
    """About how many faces agree on that shift."""


def associate(known: Faces, seen: Faces, favoured: Array, expected_m: Floats) -> Matches:
    """The shift is looked for near none, and near `expected_m`."""
    i, j = near_pairs(known, seen, MAX_SHIFT_M)
    if not len(i):
        return Matches(i, j, np.zeros(3), 0.0)
    faces = known[i]
    gap = gap_between(faces, seen[j])
    # An edge that one of the two saw worse may well lie inside the other's.
    excused = np.where(gap.edges_m < 0, gap.sight < faces.sight, gap.sight > faces.sight)
    excused |= (gap.sight == 0) & (faces.sight == 0)
    voters = (j < MAX_VOTERS) & (gap.shared @ _SPANS).all(1)
    voters &= _overlaps(faces, gap.edges_m, excused)[1] > 0.8
    offsets_m = faces.outer(gap.offset_m)[voters]
    shift_m, support = _common_shift(offsets_m, expected_m)

    local_m = faces.local(shift_m)
    overlap, size_ratio = _overlaps(faces, gap.edges_m - local_m @ OUTWARD.T, excused)
    height_m = np.abs(gap.height_m - local_m[:, 2])
    fits = (overlap > MIN_OVERLAP) & (size_ratio > MIN_SIZE_RATIO) & (height_m < MAX_HEIGHT_M)
    merit = overlap - height_m - 0.3 * np.abs(gap.edges_m).mean(1) + FAVOUR * favoured[i]
    pairs = best_pairs(i[fits], j[fits], merit[fits])
    return Matches(np.array([*pairs.values()], int), np.array([*pairs], int), shift_m, support)


def best_pairs(known: Array, seen: Array, merit: Floats) -> dict[int, int]:
    """The known row for each seen one, taking these pairs from the best down."""
    pairs: dict[int, int] = {}
    taken = set()
    candidates = zip(merit.tolist(), known.tolist(), seen.tolist(), strict=True)
    for _, row, view in sorted(candidates, reverse=True):
        if view not in pairs and row not in taken:
            pairs[view] = row
            taken.add(row)
    return pairs


def near_pairs(known: Faces, seen: Faces, margin_m: float) -> tuple[Array, Array]:
    """The rows of faces that are about parallel and may overlap."""
    if not len(seen):
        return np.empty(0, int), np.empty(0, int)
    reach_m = np.maximum(length(known.half_m)[:, None], length(seen.half_m)) + margin_m
    near = squared_distances(known.center_m, seen.center_m) < reach_m**2
    i, j = np.nonzero(near & (np.abs(known.normal @ seen.normal.T) > np.cos(MAX_TILT_RAD)))
    return i, j


def same_place(faces: Faces, face: Faces) -> Array:
    """The rows that lie in this one face's plane, and cover most of it or it most of them."""
    near, own = near_pairs(faces, face, 0.0)
    gap = gap_between(faces[near], face[own])
    return near[(_covered_share(faces[near], gap) > 0.5) & (np.abs(gap.height_m) < MAX_HEIGHT_M)]


def _covered_share(known: Faces, gap: Gap) -> Floats:
    """Of the smaller of two faces, by the other."""
    size_m = 2 * known.half_m
    common_m = np.maximum(size_m + np.minimum(gap.edges_m, 0) @ _SPANS, 0)
    return common_m.prod(1) / np.minimum(size_m.prod(1), (size_m + gap.edges_m @ _SPANS).prod(1))


def _overlaps(known: Faces, edges_m: Floats, excused: Array) -> tuple[Floats, Floats]:
    """Intersection over union, and the least ratio of widths or heights."""
    inward_m, outward_m = np.maximum(-edges_m, 0), np.maximum(edges_m, 0)
    common_m = np.maximum(2 * known.half_m - inward_m @ _SPANS, 0)
    known_m = common_m + (inward_m * ~excused) @ _SPANS + 1e-9
    seen_m = common_m + (outward_m * ~excused) @ _SPANS + 1e-9
    overlap, ratio = common_m / (known_m + seen_m - common_m), known_m / seen_m
    ratio = np.minimum(ratio, 1 / ratio)
    return overlap[:, 0] * overlap[:, 1], np.minimum(ratio[:, 0], ratio[:, 1])


def _common_shift(offsets_m: Floats, expected_m: Floats) -> tuple[Floats, float]:
    offsets_m = offsets_m[length(offsets_m) < MAX_SHIFT_M]
    if not len(offsets_m):
        return np.zeros(3), 0.0
    candidates_m = np.concatenate([np.zeros((1, 3)), offsets_m])
    agreement = np.exp(squared_distances(candidates_m, offsets_m) / (-2 * AGREEMENT_M**2))
    surprise_m = np.minimum(length(candidates_m), length(candidates_m - expected_m))
    best = agreement[(agreement.sum(1) - surprise_m / SHIFT_PER_FACE_M).argmax()]
    return best @ offsets_m / (best.sum() + 0.01), float(best.sum())
