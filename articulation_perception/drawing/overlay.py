"""Draws a graph over the frame that it was found in."""

import math

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.drawing.canvas import Canvas, visible_pixels
from articulation_perception.drawing.colors import HANDLE_COLOR, joint_color
from articulation_perception.drawing.motion import grip_segment_m, hinge_segment_m, opening_curve_m
from articulation_perception.frame import Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.io.report import doubts_text, position_text
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part

# Enough to show the motion; the whole travel would cross the neighbours.
_SHOWN_TRAVEL = {JointType.REVOLUTE: math.radians(60), JointType.PRISMATIC: 0.25}
# Shares of a face's width and height.
_LABEL_SPOTS = np.array([(x, y) for x in (0.5, 0.25, 0.75) for y in (0.25, 0.5, 0.75)])


def draw_overlay(frame: Frame, graph: Graph) -> Array:
    """A new uint8 RGB picture: orange turns, blue slides, and dashed grey is not actionable."""
    canvas = Canvas(frame.color_rgb)
    pairs = list(zip(graph.parts, graph.joints, strict=True))
    # Layer by layer, so that no part's mask dims its neighbour's lines.
    for part, joint in pairs:
        canvas.tint(part.mask_logits, joint_color(joint), opacity=0.25)
    for part, joint in pairs:
        canvas.outline(part.outline_px, joint_color(joint), 1, dashed=not joint.actionable)
    for part, joint in pairs:
        _draw_motion(canvas, frame.camera, part, joint)
    for part, joint in pairs:
        canvas.label(_label(canvas, part, joint), _label_spots_px(part), joint_color(joint))
    return canvas.rgb


def _draw_motion(canvas: Canvas, camera: Camera, part: Part, joint: Joint) -> None:
    color, dashed = joint_color(joint), not joint.actionable
    if joint.type is JointType.REVOLUTE:
        hinge_px = visible_pixels(camera, hinge_segment_m(part, joint))
        canvas.line(hinge_px, color, 2 if dashed else 4, dashed)
        canvas.dots(hinge_px, color, 4)
    curve_m = opening_curve_m(part, joint, _SHOWN_TRAVEL.get(joint.type, 0.0))
    grip_px = visible_pixels(camera, grip_segment_m(part))
    curve_px = visible_pixels(camera, curve_m)
    canvas.line(grip_px, HANDLE_COLOR, 2)
    canvas.arrow(curve_px, color, 2, dashed)
    canvas.keep_clear(np.vstack([grip_px, curve_px]))
    if part.handle:
        canvas.dots(visible_pixels(camera, part.handle.position_m[None]), HANDLE_COLOR, 3)


def _label(canvas: Canvas, part: Part, joint: Joint) -> str:
    """The id, and as much more as the part has room for without being hidden by it."""
    name = f"{part.id} {part.part_class.value if part.part_class else joint.type.value}"
    texts = [name]
    if not joint.actionable:
        texts = [f"{name}: {doubts_text(joint)}", f"{name}?", f"{part.id}?"]
    elif joint.position > joint.position_error:
        texts = [f"{name}, {position_text(joint)}", name]
    width_px, height_px = part.bounds_px[2:] - part.bounds_px[:2]
    room_px = width_px * (1.0 if height_px > 50 * canvas.scale else 0.45)
    return next((text for text in texts if canvas.label_width_px(text) <= room_px), str(part.id))


def _label_spots_px(part: Part) -> Floats:
    """Places on the face, best first."""
    across, down = _LABEL_SPOTS.T
    weights = [(1 - across) * (1 - down), across * (1 - down), across * down, (1 - across) * down]
    return np.transpose(weights) @ part.outline_px
