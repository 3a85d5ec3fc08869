"""Sorts what went wrong by kind."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from articulation_perception.evaluation.comparison import USABLE_HINGE_M
from articulation_perception.evaluation.matching import MIN_IOU, Find, Hit, JudgedFrame, area, iou
from articulation_perception.evaluation.truth import TruePart
from articulation_perception.io.report import doubts_text
from articulation_perception.joint import Doubt

KINDS = (
    *("missed", "false", "wrong_type", "wrong_hinge_edge", "wrong_direction"),
    *("axis", "hinge_offset", "handle"),
    *(f"abstained_{doubt.value}" for doubt in Doubt),
)


@dataclass(frozen=True, eq=False)
class Failure:
    kind: str
    severity: float
    """Orders the failures of one kind: the error, or how sure the wrong answer was."""
    note: str
    folder: Path
    find: Find | None
    true: TruePart | None


def failures_by_kind(frames: Sequence[JudgedFrame], min_score: float) -> dict[str, list[Failure]]:
    """The commonest kind first, and within each kind the worst case first."""
    failures = [failure for frame in frames for failure in _failures(frame, min_score)]
    groups: dict[str, list[Failure]] = {}
    for failure in sorted(failures, key=lambda failure: -failure.severity):
        groups.setdefault(failure.kind, []).append(failure)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def _failures(frame: JudgedFrame, min_score: float) -> Iterator[Failure]:
    kept = frame.at(min_score)
    found = {hit.true for hit in kept.hits}
    yield from (_miss(frame, true) for true in frame.truth.parts if true not in found)
    for find in kept.finds:
        if not isinstance(find, Hit):
            score = find.part.score
            yield Failure("false", score, f"score {score:.2f}", frame.folder, find, None)
            continue
        for fault in (_joint_fault(find), _handle_fault(find)):
            if fault:
                yield Failure(*fault, frame.folder, find, find.true)


def _miss(frame: JudgedFrame, true: TruePart) -> Failure:
    """With the best find that came close, which tells a low score from a wrong class or box."""
    overlaps = ((find, iou(find.part.bounds_px, true.bounds_px)) for find in frame.finds)
    near, overlap = next((pair for pair in overlaps if pair[1] >= MIN_IOU / 2), (None, 0.0))
    note = true.part_class.value
    if near:
        note += f"; a {near.part.class_name} at {near.part.score:.2f}, IoU {overlap:.2f}"
    return Failure("missed", area(true.bounds_px), note, frame.folder, near, true)


def _joint_fault(hit: Hit) -> tuple[str, float, str] | None:
    """Only the first thing wrong, since a wrong type or edge spoils all that follows."""
    joint, errors = hit.joint, hit.errors
    if not joint.actionable:
        abstained = f"abstained_{joint.doubts[0].value}", hit.part.score, doubts_text(joint)
        return abstained if hit.true.has_joint else None
    if not errors.type_right:
        return "wrong_type", hit.part.score, f"called {joint.type.value}"
    sureness = joint.side_probability, f"side probability {joint.side_probability:.2f}"
    if errors.side_right is False and hit.true.hinge_edge is not None:
        return "wrong_hinge_edge", *sureness
    if errors.axis_rad is not None and not errors.axis_right:
        return "axis", errors.axis_rad, f"{math.degrees(errors.axis_rad):.0f} deg off"
    if not errors.direction_right:
        return "wrong_direction", *sureness
    if errors.hinge_m is not None and not errors.hinge_within(USABLE_HINGE_M):
        return "hinge_offset", errors.hinge_m, f"{100 * errors.hinge_m:.0f} cm off"
    return None


def _handle_fault(hit: Hit) -> tuple[str, float, str] | None:
    across_m, handle, depth_m = hit.errors.handle_m, hit.part.handle, hit.true.handle_depth_m
    if across_m is None or depth_m is None or hit.errors.handle_right:
        return None
    if not handle:
        return "handle", hit.part.score, "none found"
    before_m = depth_m - handle.position_m[2]
    return "handle", across_m, f"{100 * across_m:.0f} cm off, {100 * before_m:.0f} before the face"
