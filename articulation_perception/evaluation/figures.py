"""The figures of an evaluation. docs/command-line.md defines each."""

import math
from collections.abc import Callable, Sequence

from articulation_perception.evaluation.comparison import USABLE_HINGE_M, WRONG_HINGE_M, Errors
from articulation_perception.evaluation.matching import Hit, JudgedFrame
from articulation_perception.evaluation.summaries import (
    average_precision,
    calibration_error,
    median,
    percent,
    percent_true,
)
from articulation_perception.evaluation.truth import TruePart
from articulation_perception.joint import JointType
from articulation_perception.part import PartClass

Figures = dict[str, float | None]

_MIN_PARTS_FOR_AP = 10
_DEG_PER_RAD = math.degrees(1)
_CM_PER_M = 100

# OPDMulti's levels: which labels can be judged, and what a hit must get right.
_LEVELS: dict[str, tuple[Callable[[TruePart], bool], Callable[[Errors], bool]]] = {
    "PDet": (lambda true: True, lambda errors: True),
    "+M": (lambda true: True, lambda errors: errors.type_right),
    "+MA": (lambda true: true.axis is not None, lambda errors: errors.axis_right),
    "+MAO": (
        lambda true: true.has_joint,
        lambda errors: errors.axis_right and errors.hinge_within(WRONG_HINGE_M),
    ),
}


def all_figures(frames: Sequence[JudgedFrame], min_score: float) -> Figures:
    """Figures of ranking use every find; the others, the finds that reach `min_score`."""
    kept = [frame.at(min_score) for frame in frames]
    labels = [true for frame in frames for true in frame.truth.parts]
    finds = [find for frame in kept for find in frame.finds]
    hits = [hit for frame in kept for hit in frame.hits]
    return {
        "frames": len(frames),
        "parts": len(labels),
        **_ranking(frames),
        **_usability(hits, labels),
        "false_actionable": percent_true(
            not isinstance(find, Hit) for find in finds if find.joint.actionable
        ),
        "precision": percent(len(hits), len(finds)),
        "recall": percent(len(hits), len(labels)),
        "recall_open": percent(sum(hit.true.open for hit in hits), sum(t.open for t in labels)),
        "empty_left_empty": percent_true(not f.finds for f in kept if not f.truth.parts),
        **_accuracy(hits),
        "score_ece": calibration_error(
            [(find.part.score, isinstance(find, Hit)) for frame in frames for find in frame.finds]
        ),
        **_honesty(hits),
    }


def _ranking(frames: Sequence[JudgedFrame]) -> Figures:
    figures: Figures = {}
    for level in _LEVELS:
        by_class = {kind: _class_ap(frames, kind, level) for kind in PartClass}
        known = {kind: ap for kind, ap in by_class.items() if ap is not None}
        common = [ap for kind, ap in known.items() if kind is not PartClass.LID]
        figures[level] = percent(sum(common), len(common))
        if level == "PDet":
            figures |= {f"PDet_{kind.value}": percent(ap, 1) for kind, ap in known.items()}
    return figures


def _class_ap(frames: Sequence[JudgedFrame], kind: PartClass, level: str) -> float | None:
    judged, right = _LEVELS[level]
    total = sum(t.part_class is kind and judged(t) for frame in frames for t in frame.truth.parts)
    if total < _MIN_PARTS_FOR_AP:
        return None
    finds = [find for frame in frames for find in frame.finds if find.part.part_class is kind]
    ranked_right = [
        isinstance(find, Hit) and right(find.errors)
        for find in sorted(finds, key=lambda find: -find.part.score)
        if not isinstance(find, Hit) or judged(find.true)
    ]
    return average_precision(ranked_right, total)


def _usability(hits: Sequence[Hit], labels: Sequence[TruePart]) -> Figures:
    groups = {"": set(PartClass), "_door": {PartClass.DOOR}, "_drawer": {PartClass.DRAWER}}
    figures: Figures = {}
    for suffix, kinds in groups.items():
        wanted = {true for true in labels if true.has_joint and true.part_class in kinds}
        offered = [hit.errors for hit in hits if hit.true in wanted and hit.joint.actionable]
        usable = sum(errors.joint_within(USABLE_HINGE_M) for errors in offered)
        figures[f"usable{suffix}"] = percent(usable, len(wanted))
        figures[f"wrong{suffix}"] = percent_true(not e.joint_within(WRONG_HINGE_M) for e in offered)
    return figures


def _accuracy(hits: Sequence[Hit]) -> Figures:
    measured = [hit.errors for hit in hits if hit.true.has_joint]
    figures = {
        "axis_deg_median": median((errors.axis_rad for errors in measured), _DEG_PER_RAD),
        "hinge_cm_median": median((errors.hinge_m for errors in measured), _CM_PER_M),
        "handle_within_3cm": percent_true(
            hit.errors.handle_right for hit in hits if hit.true.part_class is PartClass.DOOR
        ),
    }
    units = ((JointType.REVOLUTE, "deg", _DEG_PER_RAD), (JointType.PRISMATIC, "cm", _CM_PER_M))
    for kind, unit, scale in units:
        of_kind = [hit for hit in hits if hit.true.type is kind]
        for suffix, group in (("", of_kind), ("_open", [hit for hit in of_kind if hit.true.open])):
            errors = (hit.errors.position for hit in group)
            figures[f"position_{unit}_median{suffix}"] = median(errors, scale)
    return figures


def _honesty(hits: Sequence[Hit]) -> Figures:
    sides = [(hit.joint.side_probability, hit.errors.side_right) for hit in hits]
    figures = {"side_ece": calibration_error([(p, side) for p, side in sides if side is not None])}
    for suffix, group in (("", [hit for hit in hits if hit.joint.actionable]), ("_all", hits)):
        bounded = {
            "axis": [(hit.errors.axis_rad, hit.joint.axis_error_rad) for hit in group],
            "origin": [(hit.errors.hinge_m, hit.joint.origin_error_m) for hit in group],
            "position": [(hit.errors.position, hit.joint.position_error) for hit in group],
        }
        for name, pairs in bounded.items():
            covered = (error <= bound for error, bound in pairs if error is not None)
            figures[f"{name}_covered{suffix}"] = percent_true(covered)
    return figures
