"""An animation of the attempts on one object, with our hinges and paths drawn over it."""

import io
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image

from articulation_perception.arrays import Array, Floats
from articulation_perception.drawing.canvas import Canvas, visible_pixels
from articulation_perception.drawing.colors import HANDLE_COLOR, joint_color
from articulation_perception.drawing.motion import hinge_segment_m
from articulation_perception.evaluation.opening import Attempt
from articulation_perception.graph import Graph
from articulation_perception.joint import JointType
from articulation_perception.scenes.links import transform
from articulation_perception.simulation.objects import Model
from articulation_perception.simulation.robot import front_center_m, viewpoint
from articulation_perception.simulation.stage import CAMERA, Stage

PICTURES_A_PULL = 12
PICTURE_MS, PAUSE_MS = 80, 700
MARGIN = 1.65
_CAPTION_PX = np.array([[CAMERA.width / 2, 20]])


def film(stage: Stage, model: Model, graph: Graph, attempts: Mapping[str, Attempt]) -> bytes:
    """A GIF. It opens with all that was found, and then takes the parts in turn."""
    pictures, durations_ms = zip(*_pictures(stage, model, graph, attempts), strict=True)
    # With one palette and no dithering, the pixels that stay the same are stored once.
    palette = Image.fromarray(np.vstack(pictures[:: PICTURES_A_PULL // 2])).quantize(128)
    first, *others = (
        Image.fromarray(picture).quantize(palette=palette, dither=Image.Dither.NONE)
        for picture in pictures
    )
    gif = io.BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=others, duration=durations_ms, loop=0)
    return gif.getvalue()


def _pictures(
    stage: Stage, model: Model, graph: Graph, attempts: Mapping[str, Attempt]
) -> Iterator[tuple[Array, int]]:
    size_m = MARGIN * np.ptp(model.bounds_m, axis=0)[::2]
    T_world_camera = viewpoint(front_center_m(model.bounds_m), size_m, 28, 22)
    T_camera_world = np.linalg.inv(T_world_camera)

    def pixels(points_m: Floats) -> Floats:
        return visible_pixels(CAMERA, transform(T_camera_world, points_m))

    hinges_px = {
        joint: pixels(hinge_segment_m(part, joint))
        for part, joint in zip(graph.parts, graph.joints, strict=True)
        if joint.type is JointType.REVOLUTE
    }
    canvas = Canvas(stage.picture(T_world_camera))
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        color, dashed = joint_color(joint), not joint.actionable
        canvas.outline(pixels(part.box.face_corners_m), color, 1, dashed)
        if joint in hinges_px:
            canvas.line(hinges_px[joint], color, 4, dashed)
        if part.handle:
            canvas.dots(pixels(part.handle.position_m[None]), HANDLE_COLOR, 4)
    yield canvas.rgb, 2 * PAUSE_MS

    for true in model.parts:
        one = attempts[true.name]
        if not (one.joint and one.opening and one.pull):
            continue
        color, path_m = joint_color(one.joint), one.opening.waypoints[:, :3, 3]
        followed = np.linalg.norm(path_m - one.pull.gripper_m[-1], axis=1).argmin()
        path_px = pixels(path_m if one.detail else path_m[: followed + 1])
        steps = np.linspace(0, len(one.pull.positions) - 1, PICTURES_A_PULL).astype(int)
        for step in steps:
            stage.move(true, float(one.pull.positions[step]))
            canvas = Canvas(stage.picture(T_world_camera))
            if one.joint in hinges_px:
                canvas.line(hinges_px[one.joint], color, 4)
            canvas.arrow(path_px, color, 2)
            canvas.dots(pixels(one.pull.gripper_m[step, None]), HANDLE_COLOR, 6)
            if last := step == steps[-1]:
                canvas.label(one.outcome.value.replace("_", " "), _CAPTION_PX, color)
            yield canvas.rgb, PAUSE_MS if last else PICTURE_MS
        stage.move(true, 0.0)
