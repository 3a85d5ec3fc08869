"""Draws a graph as trees: a row for each body and part, with its crop and its joint."""

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.drawing.canvas import INK, visible_pixels
from articulation_perception.drawing.colors import DOUBTFUL_COLOR, Color, joint_color
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.io.report import doubts_text, left_out_lines, position_text
from articulation_perception.joint import Joint, JointType

_CROP_PX, _ROW_PX, _INDENT_PX, _MARGIN_PX, _TEXT_PX = 56, 64, 72, 12, 520
_WHITE: Color = (235, 235, 240)


def draw_tree(frame: Frame, graph: Graph) -> Array:
    """A new uint8 RGB picture, in the overlay's colours."""
    rows = [row for body in graph.bodies for row in _subtree(graph, body.id, 0)]
    notes = left_out_lines(graph) or ([] if rows else ["Nothing found."])
    deepest = max((level for _, level in rows), default=0)
    width = 2 * _MARGIN_PX + deepest * _INDENT_PX + _CROP_PX + _TEXT_PX
    picture = np.full(
        (2 * _MARGIN_PX + len(rows) * _ROW_PX + 24 * len(notes), width, 3), INK, np.uint8
    )
    parts = {part.id: (part, joint) for part, joint in zip(graph.parts, graph.joints, strict=True)}
    boxes = {body.id: body.box for body in graph.bodies}
    corners = {
        node: (_MARGIN_PX + level * _INDENT_PX, _MARGIN_PX + row * _ROW_PX)
        for row, (node, level) in enumerate(rows)
    }
    # From the bottom, so that each branch shows its own colour on a shared stem.
    for node, (x, y) in reversed(corners.items()):
        if node in parts:
            part, joint = parts[node]
            region_px, color = part.outline_px, joint_color(joint)
            lines = (f"{node} {part.class_name}", _joint_text(joint))
            stem_x, stem_y = np.add(corners[joint.parent], (_CROP_PX // 2, _CROP_PX))
            elbow = np.array(
                [(stem_x, stem_y), (stem_x, y + _CROP_PX // 2), (x, y + _CROP_PX // 2)]
            )
            cv2.polylines(picture, [elbow.astype(np.int32)], False, color, 2)
        else:
            region_px = visible_pixels(frame.camera, boxes[node].face_corners_m)
            color, lines = _WHITE, (f"{node} body", "")
        picture[y : y + _CROP_PX, x : x + _CROP_PX] = _crop(frame, region_px)
        _write(picture, lines[0], (x + _CROP_PX + 10, y + 22), _WHITE)
        _write(picture, lines[1], (x + _CROP_PX + 10, y + 44), color)
    for row, note in enumerate(notes):
        _write(picture, note, (_MARGIN_PX, 28 + len(rows) * _ROW_PX + 24 * row), DOUBTFUL_COLOR)
    return picture


def _subtree(graph: Graph, node: int, level: int) -> list[tuple[int, int]]:
    children = (joint.child for joint in graph.joints if joint.parent == node)
    return [
        (node, level),
        *(row for child in children for row in _subtree(graph, child, level + 1)),
    ]


def _joint_text(joint: Joint) -> str:
    if joint.doubts:
        return f"{joint.type.value}? {doubts_text(joint)}"
    return (
        "fixed"
        if joint.type is JointType.FIXED
        else f"{joint.type.value}, at {position_text(joint)}"
    )


def _crop(frame: Frame, region_px: Floats) -> Array:
    size_px = np.array([frame.camera.width, frame.camera.height])
    region_px = region_px.clip(0, size_px) if len(region_px) else np.array([(0, 0), size_px])
    low_px, high_px = region_px.min(0), region_px.max(0)
    side_px = int(1.1 * (high_px - low_px).max()) + 8
    square = cv2.getRectSubPix(
        frame.color_rgb, (side_px, side_px), ((low_px + high_px) / 2).tolist()
    )
    return cv2.resize(square, (_CROP_PX, _CROP_PX), interpolation=cv2.INTER_AREA)


def _write(picture: Array, text: str, at: tuple[int, int], color: Color) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, color, 1, cv2.LINE_AA)
