"""Pairs the parts found in a frame with its labels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.evaluation.comparison import Errors, compare
from articulation_perception.evaluation.truth import TruePart, Truth
from articulation_perception.frame import Camera
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint
from articulation_perception.part import NO_MASK, Part

MIN_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Find:
    """A part as it was reported, with its stated bounds; without its mask, to save memory."""

    part: Part
    joint: Joint


@dataclass(frozen=True, eq=False)
class Hit(Find):
    """A find that matches a label."""

    true: TruePart
    errors: Errors


@dataclass(frozen=True, eq=False)
class JudgedFrame:
    folder: Path
    truth: Truth
    finds: tuple[Find, ...]
    """Best score first. Those that are not hits are false; the ignored ones are left out."""

    @property
    def hits(self) -> list[Hit]:
        return [find for find in self.finds if isinstance(find, Hit)]

    def at(self, min_score: float) -> "JudgedFrame":
        """Better scores choose their labels first, so dropping the worse ones changes no pair."""
        return replace(self, finds=tuple(f for f in self.finds if f.part.score >= min_score))


def match(graph: Graph, truth: Truth, camera: Camera) -> tuple[Find, ...]:
    unclaimed = list(truth.parts)
    finds: list[Find] = []
    pairs = zip(graph.parts, graph.joints, strict=True)
    for found, joint in sorted(pairs, key=lambda pair: -pair[0].score):
        part = replace(found, mask_logits=NO_MASK)
        ious = {
            true: iou(part.bounds_px, true.bounds_px)
            for true in unclaimed
            if true.part_class is part.part_class
        }
        if ious and max(ious.values()) >= MIN_IOU:
            true = max(ious, key=ious.__getitem__)
            unclaimed.remove(true)
            finds.append(Hit(part, joint, true, compare(part, joint, true, camera)))
        elif not _ignored(part.bounds_px, truth):
            finds.append(Find(part, joint))
    return tuple(finds)


def area(box: Floats) -> float:
    return float(np.maximum(box[2:] - box[:2], 0).prod())


def iou(first: Floats, second: Floats) -> float:
    shared = _shared_area(first, second)
    return shared / (area(first) + area(second) - shared) if shared else 0.0


def _shared_area(first: Floats, second: Floats) -> float:
    return area(np.r_[np.maximum(first, second)[:2], np.minimum(first, second)[2:]])


def _ignored(box: Floats, truth: Truth) -> bool:
    covered = any(_shared_area(box, region) > area(box) / 2 for region in truth.ignore_px)
    return covered or area(box) < truth.min_area_px
