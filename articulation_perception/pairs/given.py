"""The kinematic graph of a segmentation's parts, by FormNet alone."""

from collections.abc import Callable
from typing import TypeVar

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.pairs.contract import RIM_POINTS, PairMotions, PartPoints, PointFlag
from articulation_perception.pairs.forest import best_forest
from articulation_perception.pairs.indexing import Indexed
from articulation_perception.pairs.joints import PairSettings, measure_pair
from articulation_perception.pairs.modes import TEMPERATURE, softmax
from articulation_perception.pairs.points import sample_parts
from articulation_perception.part import Body, Box, Part
from articulation_perception.view import NetworkView

PairNetwork = Callable[[PartPoints], PairMotions]
"""FormNet on the trunk's features of the same frame. It takes two parts or more."""
MASK_WIDTH_PX = 320

_Record = TypeVar("_Record", PartPoints, PairMotions)


def entry(record: _Record, *index: int) -> _Record:
    """One part's row, or one pair's."""
    return type(record)(*(column[index] for column in record))


def given_graph(
    frame: Frame, view: NetworkView, indexed: Indexed, network: PairNetwork, settings: PairSettings
) -> Graph:
    """Roots become bodies, and the rest parts, in the order of `indexed`."""
    count, ids = len(indexed.ids), indexed.ids
    if not count:
        return Graph(left_out=indexed.left_out)
    points = sample_parts(frame, view, indexed.index, count)
    rows = [entry(points, number) for number in range(count)]
    parents = np.full(count, -1)
    if count > 1:
        answers = network(points)
        log_odds = np.where(np.eye(count, dtype=bool), -np.inf, answers.connected_logits)
        parents, chances = (
            best_forest(log_odds),
            softmax(np.pad(log_odds / TEMPERATURE, ((0, 0), (0, 1)))),
        )
    step = max(1, round(frame.camera.width / MASK_WIDTH_PX))
    coarse = np.ascontiguousarray(indexed.index[step // 2 :: step, step // 2 :: step])
    parts, joints, bodies = [], [], []
    for child, parent in enumerate(parents.tolist()):
        row, label = rows[child], indexed.labels[child]
        if parent < 0:
            bodies.append(Body(ids[child], _box(row), extent_guessed=True, label=label))
            continue
        parts.append(_part(frame.camera, ids[child], label, row, coarse == child + 1))
        pair, answer = (row, rows[parent]), entry(answers, child, parent)
        chance = float(chances[child, parent])
        joints.append(measure_pair((ids[child], ids[parent]), pair, answer, chance, settings))
    return Graph(tuple(parts), tuple(joints), tuple(bodies), indexed.left_out)


def _box(row: PartPoints) -> Box:
    return Box(
        *(array.astype(float) for array in (row.center_m, row.rotation, 2 * row.half_size_m))
    )


def _part(camera: Camera, part_id: int, label: int, row: PartPoints, mask: Array) -> Part:
    rim_px = camera.project(row.points_m[:RIM_POINTS])
    return Part(
        id=part_id,
        part_class=None,
        score=1.0,
        outline_px=_outline_px(rim_px),
        bounds_px=np.concatenate([rim_px.min(0), rim_px.max(0)]).clip(0),
        mask_logits=mask.astype(np.float32) - np.float32(0.5),
        box=_box(row),
        cut_off=bool(row.flags[:, PointFlag.CUT_OFF].any()),
        handle=None,
        label=label,
    )


def _outline_px(rim_px: Floats) -> Floats:
    """The smallest rectangle about the rim, clockwise from its top left."""
    corners_px = cv2.boxPoints(cv2.minAreaRect(rim_px.astype(np.float32))).astype(float)
    return np.roll(corners_px, -corners_px.sum(1).argmin(), axis=0)
