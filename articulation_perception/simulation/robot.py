"""What a robot does before it opens anything: it looks from several places, and fuses the views.

It is told the box in which the object stands, and which side is the front. Nothing else is given.
"""

from collections.abc import Callable

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import JointType
from articulation_perception.scenes.scene import look_at
from articulation_perception.simulation.stage import CAMERA
from articulation_perception.tracking.tracker import Tracker

TARGETS = {JointType.REVOLUTE: np.radians(90), JointType.PRISMATIC: 1.0}
"""Nobody can see how far a drawer comes out, so the robot pulls until it stops."""
SURVEY = ((0, 15), (-20, 20), (20, 5), (-10, 0), (10, 28))
"""Degrees to the right of the front and above it."""
SECOND_LOOKS = ((-15, 8), (15, 22))
SURVEY_MARGIN, SECOND_MARGIN = 1.3, 1.6
"""The picture's size over that of what it shows."""
NEAREST_M = 0.45
VIEW_INTERVAL_NS = 1_000_000_000


def survey(
    look: Callable[[Floats], Frame], detect: Callable[[Frame], Graph], bounds_m: Floats
) -> Graph:
    """The map in the world, whose z is up and in which the object faces -y."""
    tracker, views = Tracker("world"), 0

    def look_from(angles_deg: tuple, center_m: Floats, size_m: Floats) -> None:
        nonlocal views
        for right_deg, up_deg in angles_deg:
            T_world_camera = viewpoint(center_m, size_m, right_deg, up_deg)
            frame, views = look(T_world_camera), views + 1
            tracker.update(detect(frame), frame, views * VIEW_INTERVAL_NS, T_world_camera)

    look_from(SURVEY, front_center_m(bounds_m), SURVEY_MARGIN * np.ptp(bounds_m, axis=0)[::2])
    for part_id in [part.id for part in tracker.map.parts]:
        for part, joint in zip(tracker.map.parts, tracker.map.joints, strict=True):
            if part.id == part_id and not (joint.actionable and part.handle):
                look_from(SECOND_LOOKS, part.box.face_center_m, SECOND_MARGIN * part.box.size_m[:2])
    return tracker.map


def front_center_m(bounds_m: Floats) -> Floats:
    x_m, _, z_m = bounds_m.mean(axis=0)
    return np.array([x_m, bounds_m[0, 1], z_m])


def viewpoint(center_m: Floats, size_m: Floats, right_deg: float, up_deg: float) -> Floats:
    """The pose of a camera whose picture is filled by something of this width and height."""
    fills_m = size_m * (CAMERA.fx / CAMERA.width, CAMERA.fy / CAMERA.height)
    right, up = np.radians([right_deg, up_deg])
    away = np.array([np.sin(right) * np.cos(up), -np.cos(right) * np.cos(up), np.sin(up)])
    return look_at(center_m + max(NEAREST_M, fills_m.max()) * away, center_m)
