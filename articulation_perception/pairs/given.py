"""The kinematic graph of a segmentation's parts, by FormNet alone."""

from collections.abc import Callable
from typing import TypeVar

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint
from articulation_perception.pairs.contract import RIM_POINTS, PairMotions, PartPoints, PointFlag
from articulation_perception.pairs.forest import best_forest
from articulation_perception.pairs.indexing import Indexed
from articulation_perception.pairs.joints import PairSettings, measure_pairs
from articulation_perception.pairs.modes import TEMPERATURE, softmax
from articulation_perception.pairs.points import sample_parts
from articulation_perception.part import Body, Box, Part
from articulation_perception.view import NetworkView

PairNetwork = Callable[[PartPoints], PairMotions]
"""FormNet on the trunk's features of the same frame. It takes two parts or more."""
MASK_WIDTH_PX = 320

_Record = TypeVar("_Record", PartPoints, PairMotions)


def entry(record: _Record, *index: int | Array) -> _Record:
    """The rows of some parts or pairs, or of one."""
    return type(record)(*(column[index] for column in record))


def given_graph(
    frame: Frame, view: NetworkView, indexed: Indexed, network: PairNetwork, settings: PairSettings
) -> Graph:
    """Roots become bodies, and the rest parts, in the order of `indexed`."""
    count, ids = len(indexed.ids), indexed.ids
    if not count:
        return Graph(left_out=indexed.left_out)
    points = sample_parts(frame, view, indexed.index, count)
    parents, joints = np.full(count, -1), list[Joint]()
    if count > 1:
        parents, joints = _joints(ids, points, network(points), settings)
    step = max(1, round(frame.camera.width / MASK_WIDTH_PX))
    coarse = np.ascontiguousarray(indexed.index[step // 2 :: step, step // 2 :: step])
    boxes = Box(
        *(a.astype(float) for a in (points.center_m, points.rotation, 2 * points.half_size_m))
    )
    rims_px = frame.camera.project(points.points_m[:, :RIM_POINTS])
    bounds_px = np.hstack([rims_px.min(1), rims_px.max(1)]).clip(0)
    cut_off = points.flags[..., PointFlag.CUT_OFF].any(1).tolist()
    parts = [
        Part(
            id=ids[i],
            part_class=None,
            score=1.0,
            outline_px=_outline_px(rims_px[i]),
            bounds_px=bounds_px[i],
            mask_logits=np.subtract(coarse == i + 1, 0.5, dtype=np.float32),
            box=boxes[i],
            cut_off=cut_off[i],
            handle=None,
            label=indexed.labels[i],
        )
        for i in np.flatnonzero(parents >= 0).tolist()
    ]
    bodies = [
        Body(ids[i], boxes[i], extent_guessed=True, label=indexed.labels[i])
        for i in np.flatnonzero(parents < 0).tolist()
    ]
    return Graph(tuple(parts), tuple(joints), tuple(bodies), indexed.left_out)


def _joints(
    ids: list[int], points: PartPoints, answers: PairMotions, settings: PairSettings
) -> tuple[Array, list[Joint]]:
    """Each part's parent or -1, and the joints of those that have one."""
    log_odds = np.where(np.eye(len(ids), dtype=bool), -np.inf, answers.connected_logits)
    parents = best_forest(log_odds)
    if not len(children := np.flatnonzero(parents >= 0)):
        return parents, []
    pair = children, parents[children]
    chances = softmax(np.column_stack([log_odds / TEMPERATURE, np.zeros(len(ids))]))[pair]
    named = [(ids[child], ids[parent]) for child, parent in zip(*pair, strict=True)]
    rows = entry(points, pair[0]), entry(points, pair[1])
    return parents, measure_pairs(named, rows, entry(answers, *pair), chances, settings)


def _outline_px(rim_px: Floats) -> Floats:
    """The smallest rectangle about the rim, clockwise from its top left."""
    corners_px = cv2.boxPoints(cv2.minAreaRect(rim_px.astype(np.float32))).astype(float)
    return corners_px.take(corners_px.sum(1).argmin() + np.arange(4), 0, mode="wrap")
