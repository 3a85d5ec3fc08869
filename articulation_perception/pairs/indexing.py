"""Numbers the usable parts of a segmentation from 1, and says why the others are not usable."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.pairs.normals import valid_depth
from articulation_perception.segmentation import (
    MAX_GIVEN_PARTS,
    MIN_AREA_PX,
    MIN_MEASURED_PX,
    LeftOut,
    Omission,
    Segmentation,
)

MAX_IDS, MAX_CLASSES = 4096, 256


@dataclass(frozen=True, eq=False)
class Indexed:
    index: Array
    """uint8 at the frame's size: 0, or 1 + the part's place in `ids` and `labels`."""
    ids: list[int]
    labels: list[int]
    """Values in the segmentation. Only a class's lesser pieces have an id that differs."""
    left_out: tuple[LeftOut, ...]
    taken_ids: frozenset[int]
    """All `ids`, and every value in the segmentation."""


def unused_ids(taken: Collection[int]) -> Iterator[int]:
    return (number for number in count(1) if number not in taken)


def index_parts(segmentation: Segmentation, frame: Frame) -> Indexed:
    places, values = _places(segmentation.ids(), MAX_CLASSES if segmentation.semantic else MAX_IDS)
    given, size = values[1:].tolist(), (frame.camera.width, frame.camera.height)
    if places.shape[::-1] != size:
        places = cv2.resize(places, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if segmentation.semantic:
        places, values = _pieces(places, values)
    areas_px, measured_px = (
        cv2.calcHist([places], [0], mask, [len(values)], [0, len(values)]).ravel()
        for mask in (None, valid_depth(frame.depth_m))
    )
    largest_first = 1 + np.argsort(-areas_px[1:], kind="stable")
    small = areas_px[largest_first] < MIN_AREA_PX
    depthless = ~small & (measured_px[largest_first] < MIN_MEASURED_PX)
    usable = largest_first[~small & ~depthless]
    kept = usable[:MAX_GIVEN_PARTS]
    omitted = {
        Omission.TOO_SMALL: largest_first[small],
        Omission.NO_DEPTH: largest_first[depthless],
        Omission.TOO_MANY: usable[MAX_GIVEN_PARTS:],
    }
    left_out = [
        LeftOut(reason, tuple(np.unique(values[which]).tolist()))
        for reason, which in omitted.items()
        if len(which)
    ]
    numbers = np.zeros(max(256, len(values)), np.uint8)
    numbers[kept] = np.arange(1, len(kept) + 1)
    labels, spare = values[kept].tolist(), unused_ids(set(given))
    ids = [label if labels.index(label) == i else next(spare) for i, label in enumerate(labels)]
    notes = tuple(left_out) if given else (LeftOut(Omission.EMPTY, ()),)
    index = cv2.LUT(places, numbers) if places.dtype == np.uint8 else numbers[places]
    return Indexed(index, ids, labels, notes, frozenset(given + ids))


def _places(ids: Array, most: int) -> tuple[Array, Array]:
    """Each pixel's place among the distinct ids; 0 is always the first of those."""
    flat = ids.ravel()
    # Sorting the runs is a hundred times quicker than sorting the pixels.
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    runs = np.r_[0, np.maximum(flat[starts].astype(np.int64), 0)]
    values, places = np.unique(runs, return_inverse=True)
    if len(values) - 1 > most:
        raise InputError(
            f"the segmentation has {len(values) - 1} different values, and at most {most} are "
            "read; was it compressed with loss, or resized smoothly?"
        )
    lengths = np.diff(starts, append=len(flat))
    narrow = places[1:].astype(np.min_scalar_type(len(values) - 1))
    return np.repeat(narrow, lengths).reshape(ids.shape), values


def _pieces(places: Array, classes: Array) -> tuple[Array, Array]:
    """Split each class into its largest pieces. Its specks leave one empty piece, to be named."""
    pieces, values = np.zeros(places.shape, np.uint16), [0]
    for place, value in enumerate(classes[1:].tolist(), 1):
        mask = (places == place).view(np.uint8)
        _, found, stats, _ = cv2.connectedComponentsWithStats(mask)
        areas_px = stats[1:, cv2.CC_STAT_AREA]
        order = np.argsort(-areas_px, kind="stable")
        large = order[areas_px[order] >= MIN_AREA_PX][: 2 * MAX_GIVEN_PARTS]
        numbers = np.zeros(len(stats), np.uint16)
        numbers[1 + large] = len(values) + np.arange(len(large))
        pieces += numbers.take(found)
        specks = not len(areas_px) or areas_px.min() < MIN_AREA_PX
        values += [value] * (len(large) + int(specks))
    return pieces, np.array(values)
