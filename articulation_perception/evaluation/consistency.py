"""Judges the tracker on a posed sequence without labels, by how well it agrees with itself."""

import math
import time
from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Box, Part
from articulation_perception.tracking.tracker import Tracker

SAME_PLANE_M, PARALLEL = 0.1, 0.8
OPENING = {JointType.REVOLUTE: math.radians(3), JointType.PRISMATIC: 0.01}
"""A still part whose position grows by this is reported as opening."""


class Consistency:
    """Tracks all frames, and apart from that the odd and the even ones."""

    def __init__(self, fixed_frame: str) -> None:
        self._all, *self._halves = (Tracker(fixed_frame) for _ in range(3))
        self._history: dict[int, list[Box]] = defaultdict(list)
        self._moved: set[int] = set()
        self._first_positions: dict[int, float] = {}
        self._opening: set[int] = set()
        self._times_s: list[float] = []

    def add(self, found: Graph, frame: Frame, time_ns: int, T_fixed_camera: Floats | None) -> None:
        self._halves[len(self._times_s) % 2].update(found, frame, time_ns, T_fixed_camera)
        started_s = time.thread_time()
        graph = self._all.update(found, frame, time_ns, T_fixed_camera)
        self._times_s.append(time.thread_time() - started_s)
        self._moved |= {joint.child for joint in graph.joints if joint.motion_seen}
        for part, joint in zip(graph.parts, graph.joints, strict=True):
            first = self._first_positions.setdefault(part.id, joint.position)
            if not first and joint.position > OPENING[joint.type]:
                self._opening.add(part.id)
            if part.last_seen_ns == time_ns:
                self._history[part.id].append(part.box)

    def figures(self) -> dict[str, Any]:
        last = [boxes[-1] for boxes in self._history.values()]
        even, odd = (list(zip(t.map.parts, t.map.joints, strict=True)) for t in self._halves)
        gaps = [_gaps(*a, *b) for a in even for b in odd if _same_place(a[0].box, b[0].box)]
        figures: dict[str, Any] = {
            "frames": len(self._times_s),
            "parts": len(self._all.map.parts),
            "actionable": sum(joint.actionable for joint in self._all.map.joints),
            "ids": len(last),
            "parts_with_two_ids": sum(_same_place(*pair) for pair in combinations(last, 2)),
            "ids_that_change_part": sum(
                not all(_holds(boxes[-1], box) for box in boxes)
                for number, boxes in self._history.items()
                if number not in self._moved
            ),
            "seen_to_move": len(self._moved),
            "reported_as_opening": len(self._opening),
            "median_ms": round(1000 * float(np.median(self._times_s or 0)), 2),
            "parts_in_even_odd_both": [len(even), len(odd), len(gaps)],
            "with_another_joint": sum("axis_deg" not in gap for gap in gaps),
        }
        for name in ("center_cm", "axis_deg", "origin_cm"):
            if values := [gap[name] for gap in gaps if name in gap]:
                median, most = np.percentile(values, (50, 100)).round(2).tolist()
                figures[f"even_to_odd_{name}"] = {"median": median, "max": most, "of": len(values)}
            if values := [gap[name] for gap in gaps if name in gap and gap["actionable"]]:
                figures[f"even_to_odd_{name}"]["max_actionable"] = round(max(values), 2)
        return figures


def _holds(box: Box, other: Box) -> bool:
    """Whether the other's centre lies on its face."""
    local_m = np.abs((other.center_m - box.center_m) @ box.rotation)
    return bool((local_m < (*box.size_m[:2] / 2, SAME_PLANE_M)).all())


def _same_place(a: Box, b: Box) -> bool:
    parallel = bool(abs(a.rotation[:, 2] @ b.rotation[:, 2]) > PARALLEL)
    return parallel and _holds(a, b) and _holds(b, a)


def _gaps(part: Part, joint: Joint, other_part: Part, other: Joint) -> dict[str, float]:
    """Joints are compared, doubted or not, unless they are of another type or edge."""
    gaps = {"center_cm": 100 * math.dist(part.box.center_m, other_part.box.center_m)}
    gaps["actionable"] = joint.actionable or other.actionable
    if joint.type is other.type and joint.axis @ other.axis > PARALLEL:
        apart_m = math.dist(joint.origin_m, other.origin_m)
        if joint.type is JointType.REVOLUTE:
            apart_m = float(distance_to_line(other.origin_m, joint.origin_m, joint.axis))
        gaps["axis_deg"] = math.degrees(lines_angle_rad(joint.axis, other.axis))
        gaps["origin_cm"] = 100 * apart_m
    return gaps
