"""Sheets of the worst failures, one a kind, with the labels drawn over the results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.drawing.canvas import INK, Canvas, visible_pixels
from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.evaluation.failures import KINDS, Failure, failures_by_kind
from articulation_perception.evaluation.frames import Evaluation
from articulation_perception.evaluation.truth import TruePart
from articulation_perception.evaluation.views import cropped, moved_px, resized
from articulation_perception.frame import MIN_SIDE_PX, Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.io.frames import frame_name
from articulation_perception.io.images import write_picture

_COLUMNS, _ROWS = 4, 3
_TILE_WIDTH_PX, _TILE_HEIGHT_PX, _GAP_PX, _TITLE_PX = 440, 330, 6, 28
_TRUTH_COLOR = (255, 70, 220)
_TEXT_COLOR = (255, 255, 255)


def write_gallery(directory: Path, evaluation: Evaluation, min_score: float) -> None:
    """Writes failures-KIND.jpg, and removes such sheets of an earlier run that no longer apply."""
    groups = failures_by_kind(evaluation.frames, min_score)
    for kind in KINDS:
        path = directory / f"failures-{kind}.jpg"
        if kind in groups:
            write_picture(path, _sheet(groups[kind], evaluation))
        else:
            with naming(path):
                path.unlink(missing_ok=True)


def _sheet(failures: Sequence[Failure], evaluation: Evaluation) -> Array:
    worst = failures[: _COLUMNS * _ROWS]
    step_x, step_y = _TILE_WIDTH_PX + _GAP_PX, _TILE_HEIGHT_PX + _GAP_PX
    rows = (len(worst) - 1) // _COLUMNS + 1
    sheet = np.full((rows * step_y, min(len(worst), _COLUMNS) * step_x, 3), INK, np.uint8)
    for index, failure in enumerate(worst):
        tile = _tile(failure, evaluation.read(failure.folder)[0])
        y, x = index // _COLUMNS * step_y, index % _COLUMNS * step_x
        sheet[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
    title = Canvas(np.full((_TITLE_PX, sheet.shape[1], 3), INK, np.uint8))
    text = f"{worst[0].kind}: the worst {len(worst)} of {len(failures)}. Labels are pink."
    title.label(text, np.array([[0, _TITLE_PX / 2]]), _TEXT_COLOR)
    return np.vstack([title.rgb, sheet])


def _tile(failure: Failure, frame: Frame) -> Array:
    view = _view_of(failure, frame)
    graph = Graph()
    if failure.find:
        part = failure.find.part
        outline_px = moved_px(part.outline_px, frame.camera, view.camera)
        bounds_px = moved_px(part.bounds_px, frame.camera, view.camera)
        part = replace(part, outline_px=outline_px, bounds_px=bounds_px)
        graph = Graph((part,), (failure.find.joint,))
    canvas = Canvas(draw_overlay(view, graph))
    if failure.true:
        _draw_truth(canvas, failure.true, frame.camera, view.camera)
    name = frame_name(failure.folder).encode("ascii", "replace").decode()
    canvas.label(f"{name}: {failure.note}", np.array([[0, view.camera.height]]), _TEXT_COLOR)
    return canvas.rgb


def _view_of(failure: Failure, frame: Frame) -> Frame:
    """The part and its surroundings, fitted into a tile."""
    parts = (failure.true, failure.find.part if failure.find else None)
    corners_px = np.vstack([part.bounds_px.reshape(2, 2) for part in parts if part])
    low, high = corners_px.min(axis=0), corners_px.max(axis=0)
    size = np.array([frame.camera.width, frame.camera.height])
    view = cropped(frame, (low + high) / 2, share=max(0.55, 1.4 * np.max((high - low) / size)))
    fitted = size * np.min((_TILE_WIDTH_PX, _TILE_HEIGHT_PX) / size)
    return resized(view, *np.maximum(fitted, MIN_SIDE_PX).astype(int).tolist())


def _draw_truth(canvas: Canvas, true: TruePart, camera: Camera, view: Camera) -> None:
    outline_px = moved_px(true.outline_px, camera, view)
    canvas.outline(outline_px, _TRUTH_COLOR, 1)
    if true.hinge_edge is not None:
        canvas.dots(np.roll(outline_px, -true.hinge_edge, axis=0)[:2], _TRUTH_COLOR, 5)
    if true.handle_px is not None:
        canvas.dots(moved_px(true.handle_px, camera, view)[None], _TRUTH_COLOR, 3)
    if true.axis is not None:
        # A slide has no origin, and its direction looks the same from any depth.
        start_m = (
            camera.rays(true.outline_px.mean(axis=0)) if true.origin_m is None else true.origin_m
        )
        arrow_m = start_m + np.outer([0, 0.12 * start_m[2]], true.axis)
        canvas.arrow(visible_pixels(view, arrow_m), _TRUTH_COLOR, 2)
