"""Random views of pictures, each encoded once and learnt from several times."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from articulation_perception.arrays import Array
from articulation_perception.networks.trunk import Features, Trunk
from articulation_perception.training.augment import View, random_view
from articulation_perception.training.loop import has_bf16
from articulation_perception.training.samples import Sample
from articulation_perception.training.targets import Example, faulty_example

CPU = torch.device("cpu")


class Encoded(NamedTuple):
    """Of one picture, as a batch of one, or of several."""

    color_rgb: Tensor
    coarse: Tensor
    """In half precision."""

    def features(self, trunk: Trunk) -> Features:
        with _low_precision():
            features = trunk.from_coarse(self.color_rgb, self.coarse.float())
        return Features(*(t.float() for t in features))


class Seen(NamedTuple):
    view: View
    example: Example
    encoded: Encoded


def random_views(sample: Sample, count: int, trunk: Trunk, seed: Sequence[int]) -> Iterator[Seen]:
    rng = np.random.default_rng(seed)
    for _ in range(count):
        view = random_view(sample, rng)
        example = faulty_example(sample, view, rng)
        yield Seen(view, example, _encoded(example.color_rgb, trunk))


def _encoded(color_rgb: Array, trunk: Trunk) -> Encoded:
    batch = torch.from_numpy(color_rgb)[None]
    with torch.no_grad(), _low_precision():
        return Encoded(batch, trunk.coarse(batch).half())


def _low_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bf16(CPU))
