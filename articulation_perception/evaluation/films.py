"""Judges the tracker on rendered films, whose true parts and poses are known."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.evaluation.consistency import OPENING
from articulation_perception.frame import Frame
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part
from articulation_perception.scenes.links import PlacedPart, pose, transform
from articulation_perception.streams.axes import rotated
from articulation_perception.tracking.tracker import Tracker

if TYPE_CHECKING:
    from articulation_perception.scenes.sequences import Film

LAG_S, JUMP_M = 0.03, 0.05
FOLLOWED = {"door": OPENING[JointType.REVOLUTE], "drawer": OPENING[JointType.PRISMATIC]}
SAME_JOINT_RAD, SAME_JOINT_M = math.radians(15), 0.1


class Still(NamedTuple):
    """One frame of a film."""

    time_s: float
    frame: Frame
    found: Graph
    truth: Sequence[PlacedPart]


class Report(NamedTuple):
    """What was said of a true part in one frame."""

    part: Part
    joint: Joint
    true: PlacedPart

    @property
    def errors(self) -> tuple[float, float] | None:
        """Of the axis, and of the hinge line or a sliding face's centre. None for another joint."""
        motion, T_world_link, joint = self.true.motion, self.true.T_world_link, self.joint
        axis = T_world_link[:3, :3] @ motion.axis
        axis_rad = lines_angle_rad(axis, joint.axis)
        if motion.type == "revolute":
            hinge_m = transform(T_world_link, np.array(motion.origin))
            origin_m = float(distance_to_line(joint.origin_m, hinge_m, axis))
        else:
            origin_m = math.dist(joint.origin_m, self.true.centre())
        same = joint.type == motion.type and axis_rad < SAME_JOINT_RAD and origin_m < SAME_JOINT_M
        return (axis_rad, origin_m) if same else None

    @property
    def misleads(self) -> bool:
        """Whether an arm would move it wrongly. A slide's path does not depend on its origin."""
        if self.joint.type == self.true.motion.type == "prismatic":
            axis = self.true.T_world_link[:3, :3] @ self.true.motion.axis
            return lines_angle_rad(axis, self.joint.axis) >= SAME_JOINT_RAD
        return self.errors is None


Poses = Callable[[float], Floats]
Run = list[dict[int, Report]]
"""For each frame, by the true part's index."""


@dataclass
class FilmFigures:
    _values: dict[tuple[str, str], list[Any]] = field(default_factory=lambda: defaultdict(list))

    def add(self, film: "Film", stills: Sequence[Still]) -> None:
        for name, poses in _pose_faults(film, stills).items():
            run = tracked(stills, poses)
            for index in {index for reports in run for index in reports}:
                reports = [each[index] for each in run if index in each]
                ids = {report.part.id for report in reports}
                self._note("ids", f"parts with two, {name}", len(ids) > 1)
                if (
                    stills[0].truth[index].motion.position
                    == stills[-1].truth[index].motion.position
                ):
                    covered = film.story == "arm" and index == film.subject
                    fault = "arm" if covered and name == "true poses" else name
                    self._note("still parts reported as opening", fault, _opens(reports))
            if film.story in FOLLOWED:
                self._add_following(film, stills, run, name)
            elif film.story == "walk" and name != "jump":
                self._add_fusion(stills, run, poses, name)
        if film.story in FOLLOWED:
            self._add_undetected(film, stills)
        if film.story == "door":
            self._add_correction(film, stills)

    def figures(self) -> dict[str, dict[str, Any]]:
        figures: dict[str, dict[str, Any]] = defaultdict(dict)
        for (topic, name), values in sorted(self._values.items()):
            if isinstance(values[0], bool):
                figures[topic][name] = {"count": sum(values), "of": len(values)}
            else:
                spread = np.percentile(values, (50, 95, 100)).round(2).tolist()
                figures[topic][name] = dict(zip(("median", "p95", "max"), spread, strict=True))
        return figures

    def _note(self, topic: str, name: str, value: float | bool) -> None:
        self._values[topic, name].append(value)

    def _add_fusion(self, stills: Sequence[Still], run: Run, poses: Poses, name: str) -> None:
        """Over the frames in which both have the right joint for a part."""
        for still, fused in zip(stills, run, strict=True):
            single = _reports(_placed(still.found, poses(still.time_s)), still.truth)
            for index in single.keys() & fused.keys():
                pair = {"single": single[index], "fused": fused[index]}
                for source, report in pair.items():
                    if report.joint.actionable:
                        self._note(f"wrong joints, {name}", source, report.errors is None)
                        self._note(f"wrong paths, {name}", source, report.misleads)
                    self._note(f"actionable, {name}", source, report.joint.actionable)
                if all(report.errors and report.joint.actionable for report in pair.values()):
                    for source, report in pair.items():
                        self._add_errors(report, source, name)

    def _add_errors(self, report: Report, source: str, name: str) -> None:
        axis_rad, origin_m = report.errors or (math.nan, math.nan)
        self._note(f"axis error, deg, {name}", source, math.degrees(axis_rad))
        self._note(f"origin error, cm, {name}", source, 100 * origin_m)
        bounded = axis_rad <= report.joint.axis_error_rad, origin_m <= report.joint.origin_error_m
        for what, held in zip(("axis", "origin"), bounded, strict=True):
            self._note(f"within their bounds, {name}", f"{source} {what}", bool(held))

    def _add_following(self, film: "Film", stills: Sequence[Still], run: Run, name: str) -> None:
        """Over the frames in which the detector found the moving part."""
        unit, scale = ("deg", math.degrees(1)) if film.story == "door" else ("cm", 100)
        for still, reports in zip(stills, run, strict=True):
            single = _detected(film, still)
            if single and (position := single.true.motion.position):
                fused = reports.get(film.subject)
                error = abs(position - (fused.joint.position if fused else 0))
                self._note(f"{film.story} position error, {unit}", name, scale * error)
                within = bool(error <= FOLLOWED[film.story])
                self._note("frames within 3 deg or 1 cm", f"{film.story}, {name}", within)
                if name == "true poses":
                    error = abs(position - single.joint.position)
                    self._note(f"{film.story} position error, {unit}", "single", scale * error)
        last = run[-1].get(film.subject)
        followed = bool(last and last.joint.motion_seen and last.errors)
        self._note("followed to the end", f"{film.story}, {name}", followed)

    def _add_undetected(self, film: "Film", stills: Sequence[Still]) -> None:
        """The detector is made to miss the part from the start of its motion."""
        missed = [still._replace(found=_without_subject(film, still)) for still in stills]
        for reports in tracked(missed, film.T_world_camera):
            if (report := reports.get(film.subject)) and report.true.motion.position:
                share = (
                    abs(report.true.motion.position - report.joint.position) / FOLLOWED[film.story]
                )
                topic = "frames of a motion that is not detected"
                self._note(topic, "within 3 deg or 1 cm", bool(share <= 1))
                self._note(
                    topic,
                    "thrice as far off, and actionable",
                    bool(share > 3 and report.joint.actionable),
                )

    def _add_correction(self, film: "Film", stills: Sequence[Still]) -> None:
        """The detector is made sure, in every frame, of the opposite edge."""
        poses = film.T_world_camera
        misled = [still._replace(found=_misled(film, still)) for still in stills]
        angle_rad = math.pi
        for reports in reversed(tracked(misled, poses)):
            if report := reports.get(film.subject):
                if not report.errors:
                    break
                # It may be doubted later, as when it is seen edge-on.
                angle_rad = report.true.motion.position if report.joint.actionable else angle_rad
        self._note("wrong hinge side", "corrected at, deg", math.degrees(angle_rad))


def tracked(stills: Sequence[Still], poses: Poses) -> Run:
    tracker, run = Tracker("world"), []
    for still in stills:
        T_world_camera = poses(still.time_s)
        graph = tracker.update(still.found, still.frame, round(1e9 * still.time_s), T_world_camera)
        run.append(_reports(graph, still.truth))
    return run


def _pose_faults(film: "Film", stills: Sequence[Still]) -> dict[str, Poses]:
    """The jump is toward the camera, as a drawer moves, or else along the fronts."""
    true = film.T_world_camera
    direction = stills[0].truth[film.subject].T_world_link[:3, (film.seed // 2 + 1) % 3]
    jump, jump_s = pose(*(-JUMP_M * direction)), stills[len(stills) // 3].time_s
    return {
        "true poses": true,
        "lag": lambda time_s: true(time_s - LAG_S),
        "jump": lambda time_s: true(time_s) if time_s < jump_s else jump @ true(time_s),
    }


def _placed(graph: Graph, T_world_camera: Floats) -> Graph:
    return rotated(graph, T_world_camera[:3, :3], T_world_camera[:3, 3])


def _reports(graph: Graph, truth: Sequence[PlacedPart]) -> dict[int, Report]:
    """Each part goes to the true one whose face it lies on; the best scored of several stays."""
    reports: dict[int, Report] = {}
    centers_m = np.array([true.centre() for true in truth])
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        apart_m = np.linalg.norm(centers_m - part.box.face_center_m, axis=1)
        index = int(apart_m.argmin())
        face = truth[index].face
        if apart_m[index] < max(0.1, 0.4 * max(face.width, face.height)):
            reports.setdefault(index, Report(part, joint, truth[index]))
    return reports


def _opens(reports: Sequence[Report]) -> bool:
    """One that stands open may be measured better as views come, but is never seen to move."""
    first = reports[0].joint
    grown = max(report.joint.position for report in reports) - first.position
    closed = reports[0].true.motion.position == 0
    return any(r.joint.motion_seen for r in reports) or (closed and grown > OPENING[first.type])


def _detected(film: "Film", still: Still) -> Report | None:
    """The film's subject, in this frame alone."""
    placed = _placed(still.found, film.T_world_camera(still.time_s))
    return _reports(placed, still.truth).get(film.subject)


def _without_subject(film: "Film", still: Still) -> Graph:
    found, report = still.found, _detected(film, still)
    if not (report and report.true.motion.position):
        return found
    parts = tuple(part for part in found.parts if part.id != report.part.id)
    joints = tuple(joint for joint in found.joints if joint.child != report.part.id)
    return replace(found, parts=parts, joints=joints)


def _misled(film: "Film", still: Still) -> Graph:
    found, true, report = still.found, still.truth[film.subject], _detected(film, still)
    joints = list(found.joints)
    for i, (part, joint) in enumerate(zip(found.parts, found.joints, strict=True)):
        if report and part.id == report.part.id:
            toward_hinge = np.array([-1 if true.face.opens == "right" else 1, 0, 0])
            joints[i] = replace(
                joint,
                type=JointType.REVOLUTE,
                type_probabilities={JointType.REVOLUTE: 0.99},
                axis=toward_hinge[0] * part.box.rotation[:, 1],
                origin_m=part.box.face_center_m
                + part.box.rotation @ (toward_hinge * part.box.size_m / 2),
                side_probability=0.99,
                doubts=(),
            )
    return replace(found, joints=tuple(joints))
