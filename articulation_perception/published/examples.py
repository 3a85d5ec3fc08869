"""Training examples from an OPD data set: for the published OpdFormer, and for ours."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from articulation_perception.contract import MAX_PARTS, Opens
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.io.labels import PartLabel
from articulation_perception.joint import JointType
from articulation_perception.part import PartClass
from articulation_perception.published.dataset import OpdDataset, OpdLabels, OpdPart
from articulation_perception.published.design import (
    CLASS_ORDER,
    PER_PART,
    SCENE,
    TYPE_ORDER,
)
from articulation_perception.published.detections import hinge_logits, mask_outlines
from articulation_perception.training.samples import Sample, measured
from articulation_perception.training.targets import Example, random_example

GAIN = (0.5, 1.5)
"""Of brightness, and of contrast. The authors apply both to depth too."""
UNKNOWN = -100
"""The class that torch's cross entropy leaves out."""


class MaskExample(NamedTuple):
    """The columns from `classes` on are padded to MAX_PARTS rows. NaN is "not labelled"."""

    pictures: Any
    """As `stacked` gives them."""
    part_map: Any
    count: Any
    classes: Any
    types: Any
    axis: Any
    origin_m: Any
    pose: Any


class MaskExamples(Dataset[MaskExample]):
    """Example i depends on the seed and i alone. As in the paper, no frame is without parts."""

    def __init__(self, dataset: OpdDataset, variant: str, seed: int) -> None:
        self.dataset, self.variant, self.seed = dataset, variant, seed
        self.indices = [index for index, labels in enumerate(dataset.labels) if labels.parts]
        if not self.indices:
            raise InputError(f"{dataset.folder}: no training picture shows a part")

    def __getitem__(self, index: int) -> MaskExample:
        rng = np.random.default_rng([self.seed, index])
        chosen = self.indices[rng.integers(len(self.indices))]
        frame, labels = self.dataset.frame(chosen), self.dataset.labels[chosen]
        example = mask_example(frame, labels, self.variant, mirrored=rng.random() < 0.5)
        brightness, contrast = rng.uniform(*GAIN, 2).tolist()
        pictures = example.pictures
        for group, top in ((pictures[:3], 255), (pictures[3:], np.inf)):
            lit = (brightness * group).clip(0, top)
            group[:] = (contrast * lit + (1 - contrast) * lit.mean()).clip(0, top)
        return example


def mask_example(frame: Frame, labels: OpdLabels, variant: str, mirrored: bool) -> MaskExample:
    """A mirrored picture teaches classes and masks alone."""
    parts, columns = labels.parts[:MAX_PARTS], slice(None, None, -1 if mirrored else 1)
    pictures = np.dstack([frame.color_rgb, 1000 * frame.depth_m]).transpose(2, 0, 1)
    example = MaskExample(
        pictures[..., columns].astype(np.float32, order="C"),
        labels.part_map()[:, columns].copy(),
        len(parts),
        *(np.full(MAX_PARTS, UNKNOWN) for _ in range(2)),
        *(np.full((MAX_PARTS, width), np.nan, np.float32) for width in (3, 3, 12)),
    )
    example.classes[: len(parts)] = [CLASS_ORDER.index(part.part_class) for part in parts]
    for row, part in enumerate(() if mirrored else parts):
        poses = {SCENE: labels.T_scene_camera, PER_PART: part.T_object_camera}
        pose = poses.get(variant, np.eye(4))[:3]
        example.types[row], example.pose[row] = TYPE_ORDER.index(part.type), pose.T.ravel()
        example.axis[row] = pose[:, :3] @ part.axis
        if part.type is JointType.REVOLUTE:
            example.origin_m[row] = pose @ np.append(part.origin_m, 1)
    return example


class OutlineExamples(Dataset[Example]):
    """For our OpdFormer, with its own augmentation. Example i depends on the seed and i alone."""

    def __init__(self, dataset: OpdDataset, seed: int) -> None:
        self.dataset, self.seed = dataset, seed

    def __getitem__(self, index: int) -> Example:
        rng = np.random.default_rng([self.seed, index])
        chosen = int(rng.integers(len(self.dataset)))
        return random_example(
            outlined(self.dataset.frame(chosen), self.dataset.labels[chosen]), rng
        )


def outlined(frame: Frame, labels: OpdLabels) -> Sample:
    """Each mask gives an outline, and each hinge is the edge that it runs along."""
    part_map, parts = labels.part_map(), list[PartLabel]()
    numbers = np.zeros(256, np.uint8)
    for number, part in enumerate(labels.parts, 1):
        if (mask := part_map == number).any():
            parts.append(measured(_label(part, torch.from_numpy(mask).float(), frame), frame))
            numbers[number] = len(parts)
    no_boxes = np.zeros((0, 4))
    return Sample(frame.color_rgb, frame.camera, tuple(parts), no_boxes, numbers[part_map], True)


def _label(part: OpdPart, mask: torch.Tensor, frame: Frame) -> PartLabel:
    outline_px = mask_outlines(mask)[0].double().numpy()
    opens = Opens.OUT if part.part_class is PartClass.DRAWER else Opens.SLIDE
    if part.type is JointType.REVOLUTE:
        hinge = map(torch.from_numpy, (frame.camera.rays(outline_px), part.axis, part.origin_m))
        opens = Opens(int(hinge_logits(*hinge).argmax()))
    label: dict[str, Any] = dict.fromkeys(field.name for field in fields(PartLabel))
    label |= {"part_class": part.part_class, "opens": opens, "open": part.open}
    label["outline_px"] = outline_px
    return PartLabel(**label)
