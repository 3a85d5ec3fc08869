"""An endless, seeded stream of augmented batches from rendered and real pictures."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from articulation_perception.io.labels import read_labels
from articulation_perception.part import PartClass
from articulation_perception.training.samples import Sample, load_sample
from articulation_perception.training.targets import Example, random_example

RARE_WEIGHT = 2.5
"""How much more often a real picture with a lid or an open part is drawn."""
MAX_CACHED = 2000

_Row = TypeVar("_Row")

_load_cached = cache(load_sample)


class Examples(Dataset[Example]):
    """Example i depends on the seed and i alone, so a resumed run sees what it would have seen."""

    def __init__(
        self, rendered: Sequence[Path], real: Sequence[Path], real_share: float, seed: int
    ) -> None:
        self.rendered, self.real, self.seed = rendered, real, seed
        self.real_share = real_share if real and rendered else float(bool(real))
        weights = np.array([RARE_WEIGHT if _has_rare_part(path) else 1.0 for path in real])
        self.real_chances = weights / max(weights.sum(), 1)
        # A bad file is named now and not an hour into the run; the workers share what is kept.
        for index in range(len(real)):
            self._real_sample(index)

    def __getitem__(self, index: int) -> Example:
        rng = np.random.default_rng([self.seed, index])
        if rng.random() < self.real_share:
            sample = self._real_sample(rng.choice(len(self.real), p=self.real_chances))
        else:
            sample = load_sample(self.rendered[int(rng.integers(len(self.rendered)))])
        return random_example(sample, rng)

    def _real_sample(self, index: int) -> Sample:
        return (_load_cached if index < MAX_CACHED else load_sample)(self.real[index])


def batches(
    examples: Dataset[_Row], size: int, first_step: int, workers: int, device: torch.device
) -> Iterator[_Row]:
    cv2.setNumThreads(0)
    loader = DataLoader(
        examples,
        batch_size=size,
        sampler=range(first_step * size, sys.maxsize),
        num_workers=workers,
        pin_memory=device.type == "cuda",
    )
    return (_moved(batch, device) for batch in loader)


def _has_rare_part(label_file: Path) -> bool:
    parts = read_labels(label_file).parts
    return any(part.open or part.part_class == PartClass.LID for part in parts)


def _moved(value: Any, device: torch.device) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to(device, non_blocking=True)
    return type(value)(*(_moved(item, device) for item in value))
