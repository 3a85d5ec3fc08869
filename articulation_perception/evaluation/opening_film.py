"""An animation of the attempts on one object, with our hinges and paths drawn over it."""

import io
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from articulation_perception.arrays import Array, Floats
from articulation_perception.drawing.canvas import Canvas, visible_pixels
from articulation_perception.drawing.colors import HANDLE_COLOR, JOINT_COLORS, joint_color
from articulation_perception.drawing.motion import hinge_segment_m
from articulation_perception.evaluation.opening import Attempts
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part
from articulation_perception.scenes.links import transform
from articulation_perception.simulation.objects import Model
from articulation_perception.simulation.robot import front_center_m, viewpoint
from articulation_perception.simulation.stage import CAMERA, Stage

PICTURES_A_PULL = 12
PICTURE_MS, PAUSE_MS = 80, 700
MARGIN = 1.55
_CAPTION_PX = np.array([[CAMERA.width / 2, 20]])


def film(stage: Stage, model: Model, graph: Graph, attempts: Mapping[str, Attempts]) -> bytes:
    """A GIF. It opens with all that was found, and then takes the parts in turn."""
    pictures, durations_ms = zip(*_pictures(stage, model, graph, attempts), strict=True)
    # With one palette and no dithering, the pixels that stay the same are stored once.
    # Lines have too few pixels to win a colour, so theirs are added in bulk.
    lines_rgb = np.array([*JOINT_COLORS.values(), HANDLE_COLOR], np.uint8)
    bulk = np.resize(lines_rgb, pictures[0].shape)
    palette = Image.fromarray(np.vstack([bulk, *pictures[::PICTURES_A_PULL]])).quantize(255)
    first, *others = (
        Image.fromarray(picture).quantize(palette=palette, dither=Image.Dither.NONE)
        for picture in pictures
    )
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=others, duration=durations_ms, loop=0)
    return gif.getvalue()


def _pictures(
    stage: Stage, model: Model, graph: Graph, attempts: Mapping[str, Attempts]
) -> Iterator[tuple[Array, int]]:
    size_m = MARGIN * np.ptp(model.bounds_m, axis=0)[::2]
    T_world_camera = viewpoint(front_center_m(model.bounds_m), size_m, 28, 22)
    T_camera_world = np.linalg.inv(T_world_camera)

    def pixels(points_m: Floats) -> Floats:
        return visible_pixels(CAMERA, transform(T_camera_world, points_m))

    def draw(canvas: Canvas, part: Part, joint: Joint, with_outline: bool) -> None:
        color, dashed = joint_color(joint), not joint.actionable
        if with_outline:
            canvas.outline(pixels(part.box.face_corners_m), color, 1, dashed)
        if joint.type is JointType.REVOLUTE:
            canvas.line(pixels(hinge_segment_m(part, joint)), color, 4, dashed)

    canvas = Canvas(stage.picture(T_world_camera))
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        draw(canvas, part, joint, with_outline=True)
        if part.handle:
            canvas.dots(pixels(part.handle.position_m[None]), HANDLE_COLOR, 4)
    yield canvas.rgb, 2 * PAUSE_MS

    for true in model.parts:
        one = attempts[true.name].probed
        if not (one.gripper and one.planned_on):
            continue
        places_m, color = np.array(one.gripper.places_m), joint_color(one.planned_on[1])
        # Evenly along the way, which leaves out the waits.
        way_m = np.linalg.norm(np.diff(places_m, axis=0), axis=1).cumsum()
        steps = np.searchsorted(way_m, np.linspace(0, way_m[-1], PICTURES_A_PULL))
        for number, step in enumerate(steps, 1):
            stage.move(true, one.gripper.positions[step])
            canvas = Canvas(stage.picture(T_world_camera))
            draw(canvas, *one.planned_on, with_outline=False)
            canvas.line(pixels(places_m[steps[:number]]), color, 2)
            canvas.dots(pixels(places_m[step, None]), HANDLE_COLOR, 6)
            if last := number == len(steps):
                canvas.label(one.outcome.value.replace("_", " "), _CAPTION_PX, color)
            yield canvas.rgb, PAUSE_MS if last else PICTURE_MS
        stage.move(true, 0.0)
