"""OPDMulti's figures, with errors in centimetres beside them. docs/published.md defines each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_masks

from articulation_perception.arrays import Array, Floats
from articulation_perception.evaluation.summaries import average_precision, median, percent_true
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.joint import JointType
from articulation_perception.published.dataset import OpdPart
from articulation_perception.published.design import CLASS_ORDER, TYPE_ORDER

MIN_IOU = 0.5
MAX_AXIS_ERROR_DEG = 10.0
MAX_ORIGIN_SHARE = 0.25
"""Of the object's diagonal."""
MAX_GUESSES = 100
SURE_SCORE = 0.8
"""From this score on, the paper takes a part as found."""
RECALLS = np.linspace(0, 1, 101)
"""As COCO rounds them, which differs from i / 100."""
LEVELS = ("PDet", "+M", "+MA", "+MAO")
CONSISTENT_DEG = (1, 5, 10)
RIGHT_POSE_DEG, RIGHT_POSE_SHARE = 5.0, 0.1

Figures = dict[str, Any]

_CLASSES = [kind.value for kind in CLASS_ORDER]
_TYPES = [kind.value for kind in TYPE_ORDER]


class Guesses(NamedTuple):
    """A model's answer for one frame, with a row for each part."""

    scores: Floats
    classes: Array
    """Indices into CLASS_ORDER."""
    types: Array
    """Indices into TYPE_ORDER."""
    boxes_px: Floats
    """As `OpdPart.box_px`."""
    axes: Floats
    origins_m: Floats
    T_object_camera: Floats | None = None


@dataclass(frozen=True, eq=False)
class Match:
    true: OpdPart
    score: float
    type: JointType
    axis: Floats
    origin_m: Floats
    T_object_camera: Floats | None

    @property
    def axis_error_deg(self) -> float:
        return _angle_deg(self.axis, self.true.axis)

    @property
    def hinge_error_m(self) -> float | None:
        """From the found origin to the true hinge line."""
        if not self.type is self.true.type is JointType.REVOLUTE:
            return None
        return float(distance_to_line(self.origin_m, self.true.origin_m, self.true.axis))

    @property
    def level(self) -> int:
        """How many of LEVELS it reaches."""
        if self.type is not self.true.type:
            return 1
        if not self.axis_error_deg <= MAX_AXIS_ERROR_DEG:
            return 2
        return 4 if (self.hinge_error_m or 0) <= MAX_ORIGIN_SHARE * self.true.diagonal_m else 3


class Ranking(NamedTuple):
    """The guesses and the true parts of one frame that are of one class, or of one motion type."""

    scores: Floats
    levels: Array
    matches: list[Match]
    total: int


class Scored:
    """One frame. As in the authors' code, parts are matched by class, and again by motion type."""

    def __init__(self, guesses: Guesses, parts: Sequence[OpdPart]) -> None:
        self.objects = len({part.object_key for part in parts})
        self.best_score = float(guesses.scores.max(initial=0))
        self.rankings: dict[str, Ranking] = {}
        for names, guessed in ((_CLASSES, guesses.classes), (_TYPES, guesses.types)):
            for index, name in enumerate(names):
                true = [part for part in parts if name in (part.part_class.value, part.type.value)]
                self.rankings[name] = _rank(guesses, np.flatnonzero(guessed == index), true)
        self.matches = [one for name in _CLASSES for one in self.rankings[name].matches]


def _rank(guesses: Guesses, rows: Array, parts: list[OpdPart]) -> Ranking:
    """COCO's matching: the best scores choose first, and take the last of equal overlaps."""
    rows = rows[np.argsort(-guesses.scores[rows], kind="stable")][:MAX_GUESSES]
    levels, matches = np.zeros(len(rows), np.int8), []
    if len(rows) and parts:
        true_px = np.array([part.box_px for part in parts])
        ious = coco_masks.iou(guesses.boxes_px[rows].astype(float), true_px, [0] * len(parts))
        for place in np.flatnonzero(ious.max(1) >= MIN_IOU):
            best, row = len(parts) - 1 - ious[place, ::-1].argmax(), rows[place]
            if ious[place, best] >= MIN_IOU:
                ious[:, best] = 0
                pose = None if guesses.T_object_camera is None else guesses.T_object_camera[row]
                motion = guesses.axes[row].copy(), guesses.origins_m[row].copy()
                kind, score = TYPE_ORDER[guesses.types[row]], float(guesses.scores[row])
                matches.append(Match(parts[best], score, kind, *motion, _copy(pose)))
                levels[place] = matches[-1].level
    return Ranking(guesses.scores[rows], levels, matches, len(parts))


def _copy(pose: Floats | None) -> Floats | None:
    """A view would keep the poses of all of the frame's guesses in memory."""
    return None if pose is None else pose.copy()


def precisions(frames: Sequence[Scored], kinds: Sequence[str]) -> dict[str, Floats]:
    """The average precision at each of LEVELS, of each class or type that has true parts."""
    by_kind = {}
    for kind in kinds:
        rankings = [frame.rankings[kind] for frame in frames]
        if total := sum(one.total for one in rankings):
            order = np.argsort(-np.concatenate([one.scores for one in rankings]), kind="stable")
            levels = np.concatenate([one.levels for one in rankings])[order]
            right = ((levels > index).tolist() for index in range(len(LEVELS)))
            by_kind[kind] = np.array([average_precision(one, total, RECALLS) for one in right])
    return by_kind


def opd_figures(frames: Sequence[Scored], min_score: float = SURE_SCORE) -> Figures:
    by_part, by_motion = precisions(frames, _CLASSES), precisions(frames, _TYPES)
    matches = [match for frame in frames for match in frame.matches]
    single, several = [f for f in frames if f.objects == 1], [f for f in frames if f.objects > 1]
    return {
        "frames": len(frames),
        "parts": sum(frame.rankings[kind].total for frame in frames for kind in _CLASSES),
        **_averaged(*by_part.values()),
        **_errors([match for match in matches if match.type is match.true.type]),
        "by_part": {kind: _averaged(ap) for kind, ap in by_part.items()},
        "motion_averaged": _averaged(*by_motion.values()),
        "by_motion": {kind: _averaged(ap) for kind, ap in by_motion.items()},
        "empty_left_empty": percent_true(f.best_score < min_score for f in frames if not f.objects),
        "one_object": _averaged(*precisions(single, _CLASSES).values()),
        "several_objects": _averaged(*precisions(several, _CLASSES).values()),
        "pose": _pose_errors(matches),
        "consistency": _consistency(frames, min_score),
    }


def _averaged(*precisions: Floats) -> Figures:
    if not precisions:
        return dict.fromkeys(LEVELS)
    return dict(zip(LEVELS, (100 * np.mean(precisions, axis=0)).round(1).tolist(), strict=True))


def _errors(matches: list[Match]) -> Figures:
    hinges = [(m.hinge_error_m, m.true) for m in matches if m.hinge_error_m is not None]
    return {
        "axis_deg_median": median((match.axis_error_deg for match in matches), 1),
        "hinge_cm_median": median((error_m for error_m, _ in hinges), 100),
        "hinge_cm_allowed": median((true.diagonal_m for _, true in hinges), 100 * MAX_ORIGIN_SHARE),
        "hinge_within_5cm": percent_true(error_m <= 0.05 for error_m, _ in hinges),
    }


def _pose_errors(matches: list[Match]) -> Figures:
    turns_deg, shifts_m, shares = [], [], []
    for match in matches:
        if (found := match.T_object_camera) is not None:
            true = match.true.T_object_camera
            cosine = ((found[:3, :3] * true[:3, :3]).sum() - 1) / 2
            turns_deg.append(math.degrees(math.acos(np.clip(cosine, -1, 1))))
            shifts_m.append(math.dist(found[:3, 3], true[:3, 3]))
            shares.append(shifts_m[-1] / match.true.diagonal_m)
    return {
        "rotation_deg_median": median(turns_deg, 1),
        "rotation_within_5deg": percent_true(turn <= RIGHT_POSE_DEG for turn in turns_deg),
        "translation_percent_median": median(shares, 100),
        "translation_within_10_percent": percent_true(one <= RIGHT_POSE_SHARE for one in shares),
        "translation_cm_median": median(shifts_m, 100),
    }


def _consistency(frames: Sequence[Scored], min_score: float) -> Figures:
    names = [*(f"axis_{limit}deg" for limit in CONSISTENT_DEG), "type"]
    shares: dict[str, list[float]] = {name: [] for name in names}
    for frame in frames:
        pairs = list(_siblings(frame, min_score))
        angles_deg = [_angle_deg(a.axis, b.axis) for a, b in pairs]
        outcomes = [[min(a, 90 - a) <= limit for a in angles_deg] for limit in CONSISTENT_DEG]
        outcomes.append(
            [a.type is b.type for a, b in pairs if a.true.part_class is b.true.part_class]
        )
        for name, of_frame in zip(names, outcomes, strict=True):
            if of_frame:
                shares[name].append(mean(of_frame))
    return {name: round(100.0 * mean(one), 1) if one else None for name, one in shares.items()}


def _siblings(frame: Scored, min_score: float) -> Iterator[tuple[Match, Match]]:
    pairs = combinations((match for match in frame.matches if match.score >= min_score), 2)
    return ((a, b) for a, b in pairs if a.true.object_key == b.true.object_key)


def _angle_deg(a: Floats, b: Floats) -> float:
    """Between two lines. A vector of no length is square to all."""
    lengths = math.hypot(*a) * math.hypot(*b)
    return math.degrees(lines_angle_rad(a / lengths, b)) if lengths > 0 else 90.0
