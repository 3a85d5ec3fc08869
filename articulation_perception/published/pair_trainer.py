"""Trains the published FormNet, one ordered pair of parts to an example."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import Dataset

from articulation_perception.errors import InputError
from articulation_perception.io.segmented import Segmented, read_segmented
from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import FLOW_TRAVEL_SHARE, FLOW_TURN_RAD
from articulation_perception.pairs.modes import TYPES
from articulation_perception.published.formnet import FLOW_UNIT_M, PublishedFormNet
from articulation_perception.published.pairs import PairView
from articulation_perception.training import pair_noise
from articulation_perception.training.augment import recolored
from articulation_perception.training.data import batches
from articulation_perception.training.loop import Loop
from articulation_perception.training.optimizer import Adam
from articulation_perception.training.pair_examples import ATTEMPTS
from articulation_perception.training.pair_losses import CONNECTED_WEIGHT, FLOW_WEIGHT


class FlowExample(NamedTuple):
    pictures: Any
    kind: Any
    """0 if the parts are unconnected, and else 1 more than the joint's place in TYPES."""
    flow_m: Any
    """NaN where it is not known."""


class FlowExamples(Dataset[FlowExample]):
    """Example i depends on the seed and i alone. Half are joined pairs, and half any pair."""

    def __init__(self, folders: Sequence[Path], seed: int) -> None:
        self.folders, self.seed = folders, seed

    def __getitem__(self, index: int) -> FlowExample:
        rng = np.random.default_rng([self.seed, index])
        for _ in range(ATTEMPTS):
            sample = read_segmented(self.folders[int(rng.integers(len(self.folders)))])
            ids = np.unique(sample.labels[sample.labels > 0]).tolist()
            joined = [[j.parent, j.child] for j in sample.joints if {j.parent, j.child} <= {*ids}]
            if joined:
                among = joined[rng.integers(len(joined))] if rng.random() < 0.5 else ids
                pair = rng.permutation(among)[:2].tolist()
                return flow_example(_noisy(sample, pair, rng), *pair)
        raise InputError(f"{ATTEMPTS} frames in a row show no two parts that are joined")


def _noisy(sample: Segmented, pair: list[int], rng: np.random.Generator) -> Segmented:
    sample = pair_noise.mirrored_and_scaled(sample, rng)
    color_rgb = recolored(sample.frame.color_rgb, rng)
    depth_m = pair_noise.noisy_depth(sample.frame.depth_m, rng)
    frame = replace(sample.frame, color_rgb=color_rgb, depth_m=depth_m)
    return replace(sample, frame=frame, labels=pair_noise.noisy_masks(sample.labels, pair, rng))


def flow_example(sample: Segmented, anchor: int, part: int) -> FlowExample:
    view = PairView(sample.frame, sample.labels)
    flow_m = np.zeros((3, *view.labels.shape), np.float32)
    joint = next((j for j in sample.joints if {j.parent, j.child} == {anchor, part}), None)
    if joint is None:
        return FlowExample(view.pictures(anchor, part), 0, flow_m)
    if joint.type is not JointType.FIXED:
        flow_m[:, view.labels == part] = np.nan
    if joint.axis is not None:
        points_m, rows, columns = view.points_m(part)
        axis = joint.axis if joint.child == part else -joint.axis
        if joint.type is JointType.PRISMATIC and joint.limit:
            flow_m[:, rows, columns] = (FLOW_TRAVEL_SHARE * joint.limit * axis)[:, None]
        elif joint.type is JointType.REVOLUTE and joint.origin_m is not None:
            turn = cv2.Rodrigues(FLOW_TURN_RAD * axis)[0] - np.eye(3)
            flow_m[:, rows, columns] = turn @ (points_m - joint.origin_m).T
    return FlowExample(view.pictures(anchor, part), 1 + TYPES.index(joint.type), flow_m)


class FlowTrainer(Loop[PublishedFormNet, FlowExamples, FlowExample]):
    max_gradient_norm = torch.inf
    shown = ("connected",)

    def new_optimizer(self) -> Adam:
        return Adam({(1.0, 0.0): list(self.network.parameters())})

    def batches(self, examples: FlowExamples, workers: int) -> Iterator[FlowExample]:
        return batches(examples, self.schedule.batch_size, self.step, workers, self.device)

    def backward(self, batch: FlowExample) -> dict[str, Tensor]:
        with self.low_precision():
            logits, flow_m = self.network(batch.pictures)
        kind = batch.kind.clamp(max=logits.shape[1] - 1)
        terms = {"connected": CONNECTED_WEIGHT * F.cross_entropy(logits.float(), kind)}
        if not self.network.classes_only:
            counted = batch.flow_m.isfinite() & (kind > 0)[:, None, None, None]
            misses = (flow_m - batch.flow_m.nan_to_num()) * counted / FLOW_UNIT_M
            terms["flow"] = FLOW_WEIGHT * misses.square().sum(1).mean()
        torch.stack(list(terms.values())).sum().backward()
        return terms
