"""A graph as RViz markers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from articulation_perception.arrays import Floats
from articulation_perception.drawing.colors import DOUBTFUL_COLOR, HANDLE_COLOR, Color, joint_color
from articulation_perception.drawing.motion import grip_segment_m, hinge_segment_m, opening_curve_m
from articulation_perception.graph import Graph
from articulation_perception.io.report import doubts_text
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Box, Part
from articulation_perception.ros.messages import fill, pose_message

_LINE_M = 0.008
# Faces are drawn this much prouder than they are, or they would flicker through a point cloud.
_LIFT_M = 0.015
_TEXT_M = 0.04
_TEXT_COLOR: Color = (255, 255, 255)
# Samples at the end of a curve that its arrow's head takes.
_HEAD_SAMPLES = 4


class MarkerPainter:
    """Replaces markers in place and deletes only those that are gone, so that none flickers."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] = set()

    def paint(self, graph: Graph, header: Header, lifetime_s: float) -> MarkerArray:
        markers = []
        for index, (part, joint) in enumerate(zip(graph.parts, graph.joints, strict=True)):
            for marker in _part_markers(part, joint):
                marker.id = index
                markers.append(marker)
        for index, body in enumerate(graph.bodies):
            markers.append(_cube("bodies", body.box, DOUBTFUL_COLOR, opacity=0.15))
            markers[-1].id = index

        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in markers}
        for namespace, index in sorted(before - self._shown):
            markers.append(Marker(ns=namespace, id=index, action=Marker.DELETE))
        lifetime = Duration(seconds=lifetime_s).to_msg()
        for marker in markers:
            marker.header, marker.lifetime = header, lifetime
        return MarkerArray(markers=markers)


def _part_markers(part: Part, joint: Joint) -> Iterator[Marker]:
    color = joint_color(joint)
    box = replace(part.box, size_m=part.box.size_m + np.array([0, 0, 2 * _LIFT_M]))
    yield _cube("faces", box, color, opacity=0.3)
    yield _line("outlines", box.face_corners_m[[0, 1, 2, 3, 0]], color, _LINE_M / 2)
    if joint.type is JointType.REVOLUTE:
        yield _arrow("axes", hinge_segment_m(part, joint), color, 2 * _LIFT_M)

    curve_m = opening_curve_m(part, joint)
    if not np.allclose(curve_m[0], curve_m[-1]):
        yield _line("paths", curve_m[: 1 - _HEAD_SAMPLES], color, _LINE_M)
        yield _arrow("arrows", curve_m[[-_HEAD_SAMPLES, -1]], color, _LINE_M)

    if part.handle:
        ends_m = grip_segment_m(part)
        grip = _marker("handles", Marker.SPHERE_LIST, HANDLE_COLOR, [3 * _LINE_M] * 3)
        grip.points = _points(np.linspace(ends_m[0], ends_m[1], 15))
        yield grip

    # RViz 2 sets spaces very wide, so words go on lines of their own.
    words = f"{part.class_name}_{part.id} {doubts_text(joint)}"
    label = _marker("labels", Marker.TEXT_VIEW_FACING, _TEXT_COLOR, [_TEXT_M] * 3)
    label.text = "\n".join(words.split())
    clear_of_handle_m = box.rotation @ (-box.size_m[0] / 5, box.size_m[1] / 3, 2 * _TEXT_M)
    label.pose.position = fill(Point, "xyz", box.face_center_m + clear_of_handle_m)
    yield label


def _marker(
    namespace: str, kind: int, color: Color, scale_m: Floats | list[float], opacity: float = 1.0
) -> Marker:
    return Marker(
        ns=namespace,
        type=kind,
        color=fill(ColorRGBA, "rgba", [*np.divide(color, 255), opacity]),
        scale=fill(Vector3, "xyz", scale_m),
    )


def _cube(namespace: str, box: Box, color: Color, opacity: float) -> Marker:
    marker = _marker(namespace, Marker.CUBE, color, box.size_m, opacity)
    marker.pose = pose_message(box.center_m, box.rotation)
    return marker


def _line(namespace: str, points_m: Floats, color: Color, width_m: float) -> Marker:
    marker = _marker(namespace, Marker.LINE_STRIP, color, [width_m, 0, 0])
    marker.points = _points(points_m)
    return marker


def _arrow(namespace: str, ends_m: Floats, color: Color, width_m: float) -> Marker:
    head_m = min(0.06, float(np.linalg.norm(ends_m[1] - ends_m[0])))
    marker = _marker(namespace, Marker.ARROW, color, [width_m, width_m + 0.02, head_m])
    marker.points = _points(ends_m)
    return marker


def _points(points_m: Floats) -> list[Point]:
    return [fill(Point, "xyz", point_m) for point_m in points_m]
