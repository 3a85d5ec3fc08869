"""FormNet's figures: over all pairs of given parts, and over each true joint."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from articulation_perception.evaluation.summaries import median, percent_true
from articulation_perception.frame import Frame
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.graph import Graph
from articulation_perception.io.segmented import OUTLINED, Segmented, TrueJoint
from articulation_perception.joint import Joint, JointType
from articulation_perception.pairs.anchors import paint_surround, surround_px
from articulation_perception.segmentation import Segmentation

RIGHT_AXIS_RAD, RIGHT_HINGE_M, WRONG_HINGE_M = math.radians(10), 0.05, 0.10


@dataclass(frozen=True)
class Pair:
    """Two parts, and the joint between them in truth and as found. None is unconnected."""

    category: str
    true: TrueJoint | None
    found: Joint | None

    @property
    def same_type(self) -> bool:
        return (self.true and self.true.type) is (self.found and self.found.type)

    @property
    def same_parent(self) -> bool:
        return bool(self.true and self.found and self.true.parent == self.found.parent)

    @property
    def axis_error_rad(self) -> float | None:
        if not (self.true and self.found and self.same_type) or self.true.axis is None:
            return None
        return lines_angle_rad(self.true.axis, self.found.axis)

    @property
    def hinge_error_m(self) -> float | None:
        """From the found origin to the true hinge line."""
        true, found = self.true, self.found
        if not (true and found and self.same_type and true.type is JointType.REVOLUTE):
            return None
        if true.axis is None or true.origin_m is None:
            return None
        return float(distance_to_line(found.origin_m, true.origin_m, true.axis))

    def right(self, hinge_m: float) -> bool:
        close = (self.axis_error_rad or 0) <= RIGHT_AXIS_RAD and (
            self.hinge_error_m or 0
        ) <= hinge_m
        return self.same_type and self.same_parent and close


def judge(sample: Segmented, detect: Callable[[Frame], Graph]) -> Iterator[Pair]:
    """A part that has only an outline is shown alone, with the surface around it as its anchor."""
    if sample.category == OUTLINED:
        for joint in sample.joints:
            labels = (sample.labels == joint.child).astype(np.uint8)
            paint_surround(labels, labels, 2, surround_px(sample.frame.camera))
            alone = replace(joint, child=1, parent=2)
            yield from judge(Segmented(sample.frame, labels, [alone], "real"), detect)
        return
    graph = detect(replace(sample.frame, segmentation=Segmentation(sample.labels)))
    true = {frozenset((joint.parent, joint.child)): joint for joint in sample.joints}
    found = {frozenset((joint.parent, joint.child)): joint for joint in graph.joints}
    ids = {*np.unique(sample.labels).tolist(), *(part for pair in true for part in pair)} - {0}
    for pair in map(frozenset, combinations(sorted(ids), 2)):
        yield Pair(sample.category, true.get(pair), found.get(pair))


def pair_figures(pairs: list[Pair]) -> dict[str, Any]:
    """docs/segmentation.md defines each."""
    by_type, by_category = defaultdict(list), defaultdict(list)
    for pair in pairs:
        by_type[pair.true.type.value if pair.true else "unconnected"].append(pair.same_type)
        by_category[pair.category].append(pair)
    recalls = {kind: percent_true(hits) or 0.0 for kind, hits in sorted(by_type.items())}
    linked = [pair for pair in pairs if pair.true and pair.found]
    moving = [pair for pair in pairs if pair.true and pair.true.axis is not None]
    trusted = [
        (pair, pair.found)
        for pair in pairs
        if pair.found and pair.found.actionable and pair.found.type is not JointType.FIXED
    ]
    return {
        "pairs": len(pairs),
        **_accuracies(pairs),
        "balanced": round(float(np.mean(list(recalls.values()))), 1) if pairs else None,
        "recall": recalls,
        "joint_right": percent_true(pair.right(RIGHT_HINGE_M) for pair in moving),
        "parent_right": percent_true(pair.same_parent for pair in linked if pair.same_type),
        "axis_deg_median": median((pair.axis_error_rad for pair in moving), 180 / math.pi),
        "hinge_cm_median": median((pair.hinge_error_m for pair in moving), 100),
        "actionable": percent_true(bool(pair.found and pair.found.actionable) for pair in moving),
        "wrong": percent_true(not pair.right(WRONG_HINGE_M) for pair, _ in trusted),
        "axis_within_bound": percent_true(
            _within(pair.axis_error_rad, found.axis_error_rad) for pair, found in trusted
        ),
        "hinge_within_bound": percent_true(
            _within(pair.hinge_error_m, found.origin_error_m) for pair, found in trusted
        ),
        "category": {name: _accuracies(group) for name, group in sorted(by_category.items())},
    }


def _accuracies(pairs: list[Pair]) -> dict[str, float | None]:
    return {
        "CA": percent_true(pair.same_type for pair in pairs),
        "PC": percent_true(bool(pair.true) == bool(pair.found) for pair in pairs),
        "AT": percent_true(pair.same_type for pair in pairs if pair.true and pair.found),
    }


def _within(error: float | None, bound: float) -> bool | None:
    return None if error is None else error <= bound
