"""The robot's eyes: it looks from several places, and fuses the views with the tracker.

It is told the box in which the object stands, and which side is the front. Nothing else is given.
"""

import copy
from collections.abc import Callable

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import JointType
from articulation_perception.part import Part
from articulation_perception.scenes.scene import look_at
from articulation_perception.simulation.stage import CAMERA
from articulation_perception.streams.axes import rotated
from articulation_perception.tracking.tracker import Tracker

Detect = Callable[[Frame, float], Graph]
Angles = tuple[tuple[float, float], ...]

TARGETS = {JointType.REVOLUTE: np.radians(100), JointType.PRISMATIC: 1.0}
"""Nobody can see how far a drawer comes out, so the robot pulls until it stops."""
SURVEY = ((0, 15), (-20, 20), (20, 5), (-10, 0), (10, 28))
"""Degrees to the right of the front and above it."""
SCAN = ((0, 5),)
SCAN_PLACES = ((-0.22, 0.27), (0.22, 0.27), (0.0, 0.3), (-0.22, -0.25), (0.22, -0.25))
"""Close-ups for small parts, in shares of the front's width and height from its middle."""
SECOND_LOOKS = ((-15, 8), (15, 22), (0, 5))
PROBE_LOOKS = 5
WATCH = ((0, 12),)
SURVEY_MARGIN, SECOND_MARGIN, WATCH_MARGIN = 1.3, 1.6, 2.2
"""The picture's size over that of what it shows."""
MIN_SCORE = 0.2
"""A faint detection only earns a closer look: the tracker decides what is there."""
NEAREST_M = 0.45
BOX_SLACK_M = 0.05
VIEW_INTERVAL_NS = 1_000_000_000


class Robot:
    """Its map is in the world, whose z is up and in which the object faces -y."""

    def __init__(self, look: Callable[[Floats], Frame], detect: Detect) -> None:
        self._look, self._detect = look, detect
        self._tracker, self._time_ns = Tracker("world"), 0

    @property
    def map(self) -> Graph:
        return self._tracker.map

    def fork(self) -> "Robot":
        """Another that knows as much, so that each part can be tried on the closed object."""
        other = copy.copy(self)
        other._tracker = copy.deepcopy(self._tracker)
        return other

    def survey(self, bounds_m: Floats) -> None:
        size_m = SURVEY_MARGIN * np.ptp(bounds_m, axis=0)[::2]
        glimpsed = self._look_from(SURVEY, front_center_m(bounds_m), size_m)
        for x, z in SCAN_PLACES:
            center_m = front_center_m(bounds_m) + np.ptp(bounds_m, axis=0) * (x, 0, z)
            glimpsed += self._look_from(SCAN, center_m, size_m / 2)
        # Whatever was glimpsed on the object, but cannot be opened yet, gets a closer look.
        visited: list[Part] = []
        for part in sorted(glimpsed, key=lambda part: -part.score):
            center_m, known = part.box.face_center_m, self.map
            ready = [
                other
                for other, joint in zip(known.parts, known.joints, strict=True)
                if joint.actionable and other.handle
            ]
            on_object = (np.abs(center_m - np.clip(center_m, *bounds_m)) < BOX_SLACK_M).all()
            if on_object and not any(_covers(other, center_m) for other in ready + visited):
                visited.append(part)
                self._look_from(SECOND_LOOKS, center_m, SECOND_MARGIN * part.box.size_m[:2])

    def watch(self, part: Part) -> None:
        """One look at the place where a part was found."""
        self._look_from(WATCH, part.box.face_center_m, WATCH_MARGIN * part.box.size_m[:2])

    def _look_from(self, angles_deg: Angles, center_m: Floats, size_m: Floats) -> list[Part]:
        glimpsed: list[Part] = []
        for right_deg, up_deg in angles_deg:
            T_world_camera = viewpoint(center_m, size_m, right_deg, up_deg)
            frame = self._look(T_world_camera)
            found = self._detect(frame, MIN_SCORE)
            self._time_ns += VIEW_INTERVAL_NS
            self._tracker.update(found, frame, self._time_ns, T_world_camera)
            glimpsed += rotated(found, T_world_camera[:3, :3], T_world_camera[:3, 3]).parts
        return glimpsed


def _covers(part: Part, point_m: Floats) -> bool:
    box = part.box
    return bool((np.abs((point_m - box.center_m) @ box.rotation)[:2] < box.size_m[:2] / 2).all())


def front_center_m(bounds_m: Floats) -> Floats:
    x_m, _, z_m = bounds_m.mean(axis=0)
    return np.array([x_m, bounds_m[0, 1], z_m])


def viewpoint(center_m: Floats, size_m: Floats, right_deg: float, up_deg: float) -> Floats:
    """The pose of a camera whose picture is filled by something of this width and height."""
    fills_m = size_m * (CAMERA.fx / CAMERA.width, CAMERA.fy / CAMERA.height)
    right, up = np.radians([right_deg, up_deg])
    away = np.array([np.sin(right) * np.cos(up), -np.cos(right) * np.cos(up), np.sin(up)])
    return look_at(center_m + max(NEAREST_M, fills_m.max()) * away, center_m)
