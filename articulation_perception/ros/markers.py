"""A graph as RViz markers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.drawing.colors import DOUBTFUL_COLOR, HANDLE_COLOR, Color, joint_color
from articulation_perception.drawing.motion import grip_segment_m, hinge_segment_m, opening_curve_m
from articulation_perception.graph import Graph
from articulation_perception.io.report import doubts_text
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Box, Part
from articulation_perception.ros.kinds import ROS, Kinds
from articulation_perception.ros.messages import pose_message, time_message, xyz_message
from articulation_perception.ros.reuse import Reuse

_LINE_M = 0.008
# Faces are drawn this much prouder than they are, or they would flicker through a point cloud.
_LIFT_M = 0.015
_TEXT_M = 0.04
_TEXT_COLOR: Color = (255, 255, 255)
# Samples at the end of a curve that its arrow's head takes.
_HEAD_SAMPLES = 4
_STILL_M = 1e-5
_MAX_BEADS = 15


class MarkerPainter:
    """Replaces markers in place and deletes only those that are gone, so that none flickers."""

    def __init__(self, kinds: Kinds = ROS) -> None:
        self._kinds = kinds
        self._shown: set[tuple[str, int]] = set()
        self._reuse: Reuse[list[Any]] = Reuse()

    def paint(self, graph: Graph, header: Any, lifetime_s: float) -> Any:
        """A MarkerArray. Send it before the next call, which may reuse its markers."""
        self._reuse.next_result()
        kinds, get, markers = self._kinds, self._reuse.get, []
        for index, (part, joint) in enumerate(zip(graph.parts, graph.joints, strict=True)):
            markers += _numbered(get(self._part_markers, part, joint), part, index)
        for index, body in enumerate(graph.bodies):
            markers += _numbered(get(self._body_markers, body), body, index)

        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in markers}
        for namespace, number in sorted(before - self._shown):
            markers.append(kinds.Marker(ns=namespace, id=number, action=kinds.Marker.DELETE))
        lifetime = time_message(kinds.Duration, round(lifetime_s * 1e9))
        for marker in markers:
            marker.header, marker.lifetime = header, lifetime
        return kinds.MarkerArray(markers=markers)

    def _body_markers(self, body: Body) -> list[Any]:
        return [self._cube("bodies", body.box, DOUBTFUL_COLOR, opacity=0.15)]

    def _part_markers(self, part: Part, joint: Joint) -> list[Any]:
        color = joint_color(joint)
        box = replace(part.box, size_m=part.box.size_m + np.array([0, 0, 2 * _LIFT_M]))
        markers = [
            self._cube("faces", box, color, opacity=0.3),
            self._line("outlines", box.face_corners_m[[0, 1, 2, 3, 0]], color, _LINE_M / 2),
            self._label(f"{part.class_name}_{part.id} {doubts_text(joint)}", box),
        ]
        if joint.type is JointType.REVOLUTE:
            markers.append(self._arrow("axes", hinge_segment_m(part, joint), color, 2 * _LIFT_M))
        curve_m = opening_curve_m(part, joint)
        if math.dist(curve_m[0], curve_m[-1]) > _STILL_M:
            shaft_m = curve_m[: 1 - _HEAD_SAMPLES]
            path_m = shaft_m[::2] if joint.type is JointType.REVOLUTE else shaft_m[[0, -1]]
            markers.append(self._line("paths", path_m, color, _LINE_M))
            markers.append(self._arrow("arrows", curve_m[[-_HEAD_SAMPLES, -1]], color, _LINE_M))
        if part.handle:
            start_m, end_m = grip_segment_m(part)
            beads = min(2 + int(part.handle.length_m / (2 * _LINE_M)), _MAX_BEADS)
            shares = np.arange(beads)[:, None] / (beads - 1)
            grip = self._marker("handles", "SPHERE_LIST", HANDLE_COLOR, [3 * _LINE_M] * 3)
            markers.append(self._through(grip, start_m + shares * (end_m - start_m)))
        return markers

    def _marker(
        self, namespace: str, shape: str, color: Color, scale_m: Any, opacity: float = 1.0
    ) -> Any:
        kinds, (red, green, blue) = self._kinds, color
        return kinds.Marker(
            ns=namespace,
            type=getattr(kinds.Marker, shape),
            color=kinds.ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=opacity),
            scale=xyz_message(kinds.Vector3, scale_m),
        )

    def _label(self, words: str, box: Box) -> Any:
        label = self._marker("labels", "TEXT_VIEW_FACING", _TEXT_COLOR, [_TEXT_M] * 3)
        # RViz 2 sets spaces very wide, so words go on lines of their own.
        label.text = "\n".join(words.split())
        clear_of_handle_m = box.rotation @ (-box.size_m[0] / 5, box.size_m[1] / 3, 2 * _TEXT_M)
        position = xyz_message(self._kinds.Point, box.face_center_m + clear_of_handle_m)
        label.pose = self._kinds.Pose(position=position)
        return label

    def _cube(self, namespace: str, box: Box, color: Color, opacity: float) -> Any:
        marker = self._marker(namespace, "CUBE", color, box.size_m, opacity)
        marker.pose = pose_message(box.center_m, box.rotation, self._kinds)
        return marker

    def _line(self, namespace: str, points_m: Floats, color: Color, width_m: float) -> Any:
        line = self._marker(namespace, "LINE_STRIP", color, [width_m, 0, 0])
        return self._through(line, points_m)

    def _arrow(self, namespace: str, ends_m: Floats, color: Color, width_m: float) -> Any:
        head_m = min(0.06, float(np.linalg.norm(ends_m[1] - ends_m[0])))
        arrow = self._marker(namespace, "ARROW", color, [width_m, width_m + 0.02, head_m])
        return self._through(arrow, ends_m)

    def _through(self, marker: Any, points_m: Floats) -> Any:
        point = self._kinds.Point
        marker.points = [point(x=x, y=y, z=z) for x, y, z in points_m.astype(float).tolist()]
        return marker


def _numbered(markers: list[Any], piece: Part | Body, index: int) -> list[Any]:
    """A tracked piece keeps its markers, whatever its place in the graph."""
    for marker in markers:
        marker.id = index if piece.last_seen_ns is None else int(piece.id) % 2**31
    return markers
