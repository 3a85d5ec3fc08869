"""Judges the closed loop. This is the only place where true joints and handles meet our plans."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from trimesh.triangles import closest_point

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part
from articulation_perception.planning.opening import Opening, Refusal, plan_opening
from articulation_perception.simulation.gripper import Pull, follow
from articulation_perception.simulation.objects import Entry, Model, TruePart, bounds_of
from articulation_perception.simulation.robot import TARGETS

OPEN_RAD = np.radians(60)
OPEN_SHARE = 0.7
MAX_GRASP_ERROR_M = 0.03
MIN_OVERLAP = 0.25


class Outcome(str, Enum):
    OPENED = "opened"
    NOT_SIMULATED = "not_simulated"
    MISSED = "missed"
    REFUSED = "refused"
    GRASP_OFF = "grasp_off_handle"
    STAYED_SHUT = "not_far_enough"


@dataclass(frozen=True, eq=False)
class Attempt:
    outcome: Outcome
    detail: str = ""
    joint: Joint | None = None
    opening: Opening | None = None
    pull: Pull | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """One object's attempts, by the name of each part."""

    entry: Entry
    attempts: dict[str, Attempt]
    control: dict[str, Attempt]
    """On the same map, `with_opposite_hinges`."""


def attempt_all(model: Model, graph: Graph) -> dict[str, Attempt]:
    found = _matches(model, graph)
    return {
        part.name: _attempt(model, part, graph, found[part.name])
        if part.name in found
        else Attempt(Outcome.MISSED)
        for part in model.parts
    }


def with_opposite_hinges(graph: Graph) -> Graph:
    """The control: each hinge on the edge across from its own, and each slide reversed."""

    def opposite(part: Part, joint: Joint) -> Joint:
        origin_m = 2 * part.box.face_center_m - joint.origin_m
        return replace(joint, axis=-joint.axis, origin_m=origin_m)

    return replace(graph, joints=tuple(map(opposite, graph.parts, graph.joints)))


def opening_figures(trials: Sequence[Trial]) -> dict[str, Any]:
    categories = sorted({trial.entry.category for trial in trials})
    return _figures(trials) | {
        "categories": {
            name: _figures([trial for trial in trials if trial.entry.category == name])
            for name in categories
        },
        "failed": {
            f"{trial.entry.id} {name}": f"{one.outcome.value} {one.detail}".strip()
            for trial in trials
            for name, one in trial.attempts.items()
            if one.outcome is not Outcome.OPENED
        },
    }


def _figures(trials: Sequence[Trial]) -> dict[str, Any]:
    counts = Counter(one.outcome for trial in trials for one in trial.attempts.values())
    control = Counter(one.outcome for trial in trials for one in trial.control.values())
    return {
        "opened": round(100 * counts[Outcome.OPENED] / counts.total(), 1),
        "opened_with_opposite_hinge": round(100 * control[Outcome.OPENED] / control.total(), 1),
        "objects": len(trials),
        "parts": counts.total(),
        "failures": {one.value: counts[one] for one in Outcome if one is not Outcome.OPENED},
    }


def _matches(model: Model, graph: Graph) -> dict[str, Joint]:
    """Which of our parts a user would point at: one each, by their overlap seen from the front."""
    pairs = []
    for true in model.parts:
        true_m = bounds_of(model.triangles_m(true, of_handle=False))[:, ::2]
        for part, joint in zip(graph.parts, graph.joints, strict=True):
            ours_m = bounds_of(part.box.face_corners_m)[:, ::2]
            sides_m = np.minimum(true_m[1], ours_m[1]) - np.maximum(true_m[0], ours_m[0])
            shared = sides_m.clip(0).prod()
            union = np.ptp(true_m, axis=0).prod() + np.ptp(ours_m, axis=0).prod() - shared
            if shared > MIN_OVERLAP * union:
                pairs.append((shared / union, true.name, joint))
    found: dict[str, Joint] = {}
    for _, name, joint in sorted(pairs, key=lambda pair: -pair[0]):
        if name not in found and joint not in found.values():
            found[name] = joint
    return found


def _attempt(model: Model, part: TruePart, graph: Graph, joint: Joint) -> Attempt:
    try:
        opening = plan_opening(graph, joint.child, TARGETS.get(joint.type))
    except Refusal as refusal:
        doubts = (doubt.value for doubt in joint.doubts)
        return Attempt(Outcome.REFUSED, " ".join([refusal.reason.value, *doubts]), joint)
    path_m = opening.waypoints[:, :3, 3]
    off_m = _distance_m(path_m[0], model.triangles_m(part, of_handle=True))
    if off_m > MAX_GRASP_ERROR_M:
        return Attempt(Outcome.GRASP_OFF, f"{100 * off_m:.1f} cm", joint, opening)
    try:
        pull = follow(part, bounds_of(model.triangles_m(part, of_handle=False)), path_m)
    except InputError as error:
        return Attempt(Outcome.NOT_SIMULATED, str(error), joint, opening)
    reached, hinged = pull.positions[-1], part.type is JointType.REVOLUTE
    if reached >= (OPEN_RAD if hinged else OPEN_SHARE * part.travel):
        return Attempt(Outcome.OPENED, "", joint, opening, pull)
    detail = f"{round(np.degrees(reached))} degrees" if hinged else f"{reached / part.travel:.0%}"
    if joint.type is not part.type:
        detail += f", taken for {joint.type.value}"
    return Attempt(Outcome.STAYED_SHUT, detail, joint, opening, pull)


def _distance_m(point_m: Floats, triangles_m: Floats) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):  # Some triangles have no area.
        nearest_m = closest_point(triangles_m, np.tile(point_m, (len(triangles_m), 1)))
    return float(np.nanmin(np.linalg.norm(nearest_m - point_m, axis=1)))
