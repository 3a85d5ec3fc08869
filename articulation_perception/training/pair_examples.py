"""FormNet's training examples: the points of up to twelve parts, and each one's true motion."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from torch.utils.data import Dataset

from articulation_perception.errors import InputError
from articulation_perception.io.segmented import OUTLINED, Segmented, TrueJoint, read_segmented
from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import (
    FLOW_TRAVEL_SHARE,
    FLOW_TURN_RAD,
    MIN_TRAVEL_FLOW,
    MODES,
    TOKEN_STEP,
    TOKENS,
    PartPoints,
)
from articulation_perception.pairs.indexing import index_parts
from articulation_perception.pairs.modes import nearest_mode
from articulation_perception.pairs.points import sample_parts
from articulation_perception.segmentation import Segmentation
from articulation_perception.training import pair_noise
from articulation_perception.training.augment import recolored
from articulation_perception.view import NetworkView

USUAL_PARTS, MOST_PARTS = 7, 12
"""The cost grows with the square, so few examples have the most."""
ATTEMPTS = 200
OUTLINED_SHARE = {OUTLINED: 1.0, "room": 0.6}
OTHER_OUTLINED_SHARE = 0.04
logger = logging.getLogger(__name__)


class Motions(NamedTuple):
    """The truth about each part as a child. Shapes are of one part; NaN is "not known"."""

    parent: Any
    """() its index, or -1."""
    modes: Any
    """(len(MODES),) 1 for the true mode or, if only the type is known, for all of that type."""
    flow: Any
    """(TOKENS, 3)"""
    opens: Any
    """() 1 if the flow opens the part, and 0 if it closes it."""
    position: Any


class PairExample(NamedTuple):
    color: Any
    """The picture as the trunk takes it or, after the trunk, its features at each token.

    Both are all zero for a frame without colour."""
    parts: PartPoints
    motions: Motions


class PairExamples(Dataset[PairExample]):
    """Example i depends on the seed and i alone."""

    def __init__(
        self,
        rendered: Sequence[Path],
        real: Sequence[Path],
        real_share: float,
        color_share: float,
        seed: int,
    ) -> None:
        self.rendered, self.real, self.seed = rendered, real, seed
        self.real_share = real_share if real else 0.0
        self.color_share = color_share

    def __getitem__(self, index: int) -> PairExample:
        rng = np.random.default_rng([self.seed, index])
        for _ in range(ATTEMPTS):
            folders = self.real if rng.random() < self.real_share else self.rendered
            folder = folders[int(rng.integers(len(folders)))]
            try:
                if example := random_example(read_segmented(folder), rng):
                    colored = rng.random() < self.color_share
                    return example if colored else example._replace(color=0 * example.color)
            except (ValueError, IndexError, cv2.error):
                logger.exception("%s gave no example, and another frame takes its place", folder)
        raise InputError(f"{ATTEMPTS} frames in a row show no two parts that are joined")


def random_example(sample: Segmented, rng: np.random.Generator) -> PairExample | None:
    """None if no joint is left in view."""
    sample = pair_noise.mirrored_and_scaled(sample, rng)
    if rng.random() < OUTLINED_SHARE.get(sample.category, OTHER_OUTLINED_SHARE):
        sample = pair_noise.outlined(sample, rng)
    if rng.random() < 0.4:
        sample = pair_noise.with_twins_merged(sample)
    labels, kept = pair_noise.thinned(
        sample, MOST_PARTS if rng.random() < 0.3 else USUAL_PARTS, rng
    )
    frame = sample.frame
    if rng.random() < 0.3:
        labels = pair_noise.noisy_masks(labels, kept, rng)
    if rng.random() < 0.35:
        frame = replace(frame, depth_m=pair_noise.noisy_depth(frame.depth_m, rng))
    indexed = index_parts(Segmentation(labels), frame)
    ids = indexed.ids
    joints = {j.child: j for j in sample.joints if j.child in ids and j.parent in ids}
    if not joints:
        return None
    view = NetworkView(frame)
    parts = sample_parts(frame, view, indexed.index, len(ids))
    rows = [
        true_motion(joints.get(part_id), ids, PartPoints(*one))
        for part_id, *one in zip(ids, *parts, strict=True)
    ]
    rows += [true_motion(None, ids, parts)] * (MOST_PARTS - len(ids))
    motions = Motions(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))
    # Padding repeats real parts, so that every feature stays finite.
    filled = PartPoints(*(array[np.arange(MOST_PARTS) % len(ids)] for array in parts))
    filled.present[len(ids) :] = 0
    picture = view.color_rgb()
    return PairExample(recolored(picture, rng) if picture.any() else picture, filled, motions)


def true_motion(joint: TrueJoint | None, ids: list[int], part: PartPoints) -> Motions:
    parent, kind = (ids.index(joint.parent), joint.type) if joint else (-1, None)
    modes = np.array([mode.type is kind for mode in MODES])
    unknown = Motions(parent, modes, np.full((TOKENS, 3), np.nan), np.nan, np.nan)
    if joint and joint.type is JointType.FIXED:
        return unknown._replace(flow=np.zeros((TOKENS, 3)))
    if not joint or joint.axis is None:
        return unknown
    radius_m, axis = float(np.linalg.norm(part.half_size_m)), joint.axis @ part.rotation
    opens = axis[np.abs(axis).argmax()] > 0
    axis = axis * (1 if opens else -1)
    position = np.nan if joint.position is None else joint.position
    if joint.type is JointType.PRISMATIC:
        travel = FLOW_TRAVEL_SHARE * (joint.limit or radius_m) / radius_m
        flow = np.tile(np.clip(travel, MIN_TRAVEL_FLOW, 1.0) * axis, (TOKENS, 1))
        origin_m, position = part.center_m, position / radius_m
    elif joint.origin_m is None:
        return unknown
    else:
        origin_m = joint.origin_m
        arms = (part.points_m[::TOKEN_STEP] - origin_m) @ part.rotation / radius_m
        flow = arms @ (cv2.Rodrigues(FLOW_TURN_RAD * axis)[0] - np.eye(3)).T
    one_hot = np.arange(len(MODES)) == nearest_mode(joint.type, joint.axis, origin_m, part)
    return Motions(parent, one_hot, flow, opens if joint.signed else np.nan, position)
