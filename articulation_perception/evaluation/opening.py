"""Judges the closed loop. This is the only place where true joints and handles meet our plans."""

import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import pairwise
from typing import Any

import numpy as np
from trimesh.triangles import closest_point

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.evaluation.summaries import percent
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part
from articulation_perception.planning.opening import (
    Effort,
    Refusal,
    find_part,
    plan_opening,
    plan_probe,
)
from articulation_perception.simulation.gripper import Gripper
from articulation_perception.simulation.objects import Entry, Model, TruePart, bounds_of
from articulation_perception.simulation.robot import PROBE_LOOKS, TARGETS, Robot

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
    gripper: Gripper | None = None
    planned_on: tuple[Part, Joint] | None = None


@dataclass(frozen=True, eq=False)
class Attempts:
    """The tries at one part, each of them from closed."""

    probed: Attempt
    """A probe that the tracker watches, and then the plan."""
    unprobed: Attempt
    """The plan from the part's looks alone."""
    control: Attempt
    """As `probed`, but the plan is made `with_opposite_hinges`."""

    @classmethod
    def all_failed(cls, outcome: Outcome, detail: str = "") -> "Attempts":
        return cls(*[Attempt(outcome, detail)] * 3)


Trials = dict[Entry, dict[str, Attempts]]
"""For each object, by the name of each part."""
Move = Callable[[TruePart, float], None]
"""Shows the robot's camera a part at a joint position."""


def attempt_all(model: Model, robot: Robot, move: Move) -> dict[str, Attempts]:
    found = _matches(model, robot.map)
    attempts = {part.name: Attempts.all_failed(Outcome.MISSED) for part in model.parts}
    for part in filter(lambda part: part.name in found, model.parts):
        try:
            attempts[part.name] = _attempts(model, part, found[part.name], robot.fork(), move)
        except InputError as error:
            attempts[part.name] = Attempts.all_failed(Outcome.NOT_SIMULATED, str(error))
        move(part, 0.0)
    return attempts


def with_opposite_hinges(graph: Graph) -> Graph:
    """The control: each hinge on the edge across from its own, and each slide reversed."""

    def opposite(part: Part, joint: Joint) -> Joint:
        origin_m = 2 * part.box.face_center_m - joint.origin_m
        return replace(joint, axis=-joint.axis, origin_m=origin_m)

    return replace(graph, joints=tuple(map(opposite, graph.parts, graph.joints)))


def opening_figures(trials: Trials) -> dict[str, Any]:
    return _figures(list(trials.values())) | {
        "categories": {
            name: _figures([parts for entry, parts in trials.items() if entry.category == name])
            for name in sorted({entry.category for entry in trials})
        },
        "failed": {
            f"{entry.id} {name}": f"{one.probed.outcome.value} {one.probed.detail}".strip()
            for entry, parts in trials.items()
            for name, one in parts.items()
            if one.probed.outcome is not Outcome.OPENED
        },
    }


def _figures(objects: list[dict[str, Attempts]]) -> dict[str, Any]:
    parts = [one for parts in objects for one in parts.values()]
    probed = Counter(one.probed.outcome for one in parts)
    unprobed = Counter(one.unprobed.outcome for one in parts)
    control = Counter(one.control.outcome for one in parts)

    def failures(counts: Counter[Outcome]) -> dict[str, int]:
        return {one.value: counts[one] for one in Outcome if one is not Outcome.OPENED}

    return {
        "opened": percent(probed[Outcome.OPENED], len(parts)),
        "opened_without_probe": percent(unprobed[Outcome.OPENED], len(parts)),
        "opened_with_opposite_hinge": percent(control[Outcome.OPENED], len(parts)),
        "objects": len(objects),
        "parts": len(parts),
        "failures": failures(probed),
        "failures_without_probe": failures(unprobed),
    }


def _matches(model: Model, graph: Graph) -> dict[str, Part]:
    """Which of our parts a user would point at: one each, by their overlap seen from the front."""
    pairs = []
    for true in model.parts:
        true_m = bounds_of(model.triangles_m(true, of_handle=False))[:, ::2]
        for part in graph.parts:
            ours_m = bounds_of(part.box.face_corners_m)[:, ::2]
            sides_m = np.minimum(true_m[1], ours_m[1]) - np.maximum(true_m[0], ours_m[0])
            shared = sides_m.clip(0).prod()
            union = np.ptp(true_m, axis=0).prod() + np.ptp(ours_m, axis=0).prod() - shared
            if shared > MIN_OVERLAP * union:
                pairs.append((shared / union, true.name, part))
    found: dict[str, Part] = {}
    for _, name, part in sorted(pairs, key=lambda pair: -pair[0]):
        if name not in found and part not in found.values():
            found[name] = part
    return found


def _attempts(model: Model, true: TruePart, part: Part, robot: Robot, move: Move) -> Attempts:
    try:
        probe_m = _probe_m(robot.map, part)
    except Refusal as refusal:
        return Attempts.all_failed(Outcome.REFUSED, str(refusal))
    off_m = _distance_m(probe_m[0], model.triangles_m(true, of_handle=True))
    if off_m > MAX_GRASP_ERROR_M:
        return Attempts.all_failed(Outcome.GRASP_OFF, f"by {100 * off_m:.1f} cm")
    gripper = Gripper(true, bounds_of(model.triangles_m(true, of_handle=False)), probe_m[0])
    unprobed = _open(true, copy.deepcopy(gripper), robot.map, part.id)
    for start_m, end_m in pairwise(np.linspace(probe_m[0], probe_m[-1], PROBE_LOOKS + 1)):
        gripper.follow(np.array([start_m, end_m]))
        move(true, gripper.positions[-1])
        robot.watch(part)
    control = _open(true, copy.deepcopy(gripper), with_opposite_hinges(robot.map), part.id)
    return Attempts(_open(true, gripper, robot.map, part.id), unprobed, control)


def _probe_m(graph: Graph, part: Part) -> Floats:
    """For a part that is sure not to open by a pull, only the grasp."""
    try:
        return plan_probe(graph, part.id, swing=Effort.PULL).waypoints[:, :3, 3]
    except Refusal:
        if not find_part(graph, part.id)[1].actionable:
            raise  # The plan's refusal would name doubts that a probe does not mind.
        return plan_opening(graph, part.id).waypoints[:1, :3, 3]


def _open(true: TruePart, gripper: Gripper, graph: Graph, part_id: int) -> Attempt:
    try:
        part, joint = find_part(graph, part_id)
        poses = plan_opening(graph, part_id, TARGETS.get(joint.type)).waypoints
    except Refusal as refusal:
        return Attempt(Outcome.REFUSED, str(refusal))
    # The gripper keeps its hold, so it moves as the waypoints do from where it is.
    held_m = np.linalg.solve(poses[0], np.r_[gripper.places_m[-1], 1])
    gripper.follow((poses @ held_m)[:, :3])
    reached, hinged = gripper.positions[-1], true.type is JointType.REVOLUTE
    if reached >= (OPEN_RAD if hinged else OPEN_SHARE * true.travel):
        return Attempt(Outcome.OPENED, "", gripper, (part, joint))
    detail = f"{round(np.degrees(reached))} degrees" if hinged else f"{reached / true.travel:.0%}"
    if joint.type is not true.type:
        detail += f", taken for {joint.type.value}"
    return Attempt(Outcome.STAYED_SHUT, detail, gripper, (part, joint))


def _distance_m(point_m: Floats, triangles_m: Floats) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):  # Some triangles have no area.
        nearest_m = closest_point(triangles_m, np.tile(point_m, (len(triangles_m), 1)))
    return float(np.nanmin(np.linalg.norm(nearest_m - point_m, axis=1)))
