"""Tunes what follows the trunk's coarse map. All before it stays, so the same FormNet fits."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate
from tqdm import tqdm

from articulation_perception.finetuning.rehearsal import Remembered, drift, remembered
from articulation_perception.finetuning.unlabelled import completed_examples
from articulation_perception.finetuning.views import CPU, Encoded, random_views
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.training.loop import Loop, Schedule
from articulation_perception.training.losses import losses
from articulation_perception.training.optimizer import Optimizer
from articulation_perception.training.samples import Sample
from articulation_perception.training.targets import Example

LEARNING_RATE = 1.2e-3
BATCH_SIZE, REHEARSED = 3, 2
"""Views of the user's pictures and of generated scenes in each step."""
MAX_VIEWS = 1200
"""About 1 MB each."""
VIEWS_OF_A_SCENE = 2
TAKEN_BACK = 0.25
"""Of each weight's change. That costs a little recall, and keeps hinge sides sure."""


class Lessons(NamedTuple):
    own: list[tuple[Example, Encoded]]
    rehearsed: list[Remembered]


Batch = tuple[tuple[Example, Encoded], Remembered]


def scenes_for(steps: int) -> int:
    return math.ceil(min(steps, MAX_VIEWS) / 2 / VIEWS_OF_A_SCENE)


def tuned(
    network: OpdFormer,
    samples: Sequence[Sample],
    scenes: Sequence[Sample],
    steps: int,
    fully_labelled: bool,
) -> OpdFormer:
    """Changes `network`, and returns it."""
    each = math.ceil(min(steps, MAX_VIEWS) / len(samples))
    lessons = Lessons([], [])
    with tqdm(desc="encoding", total=each * len(samples) + VIEWS_OF_A_SCENE * len(scenes)) as bar:
        for index, sample in enumerate(samples):
            views = list(random_views(sample, each, network.trunk, (0, index)))
            examples = completed_examples(sample, views, network, fully_labelled)
            for true, seen in zip(examples, views, strict=True):
                lessons.own.append((default_collate([true]), seen.encoded))
            bar.update(each)
        for index, scene in enumerate(scenes):
            for seen in random_views(scene, VIEWS_OF_A_SCENE, network.trunk, (1, index)):
                lessons.rehearsed.append(remembered(network, seen.encoded))
                bar.update()
    torch.manual_seed(0)
    return Tuner(network, steps).run(lessons, None, workers=0)


class Tuner(Loop[OpdFormer, Lessons, Batch]):
    max_gradient_norm = 2.0
    shown = ("class", "outline", "kept_class")

    def __init__(self, network: OpdFormer, steps: int) -> None:
        trunk = network.trunk
        for frozen in (
            trunk.encoder,
            trunk.tap_norms,
            trunk.to_coarse,
            trunk.context,
            network.heads,
        ):
            frozen.requires_grad_(False)
        network.heads.decoder.requires_grad_(True)
        # In evaluation mode, a few pictures of one room cannot shift the batch statistics.
        super().__init__(network.eval(), Schedule(steps, BATCH_SIZE, LEARNING_RATE), CPU)
        self._starts = {p: p.detach().clone() for p in network.parameters() if p.requires_grad}

    def new_optimizer(self) -> Optimizer:
        return Optimizer(self.network, weight_decay=0.0)

    def batches(self, examples: Lessons, workers: int) -> Iterator[Batch]:
        own = _in_turns(examples.own, self.schedule.batch_size)
        return zip(own, _in_turns(examples.rehearsed, REHEARSED), strict=True)

    def backward(self, batch: Batch) -> dict[str, Tensor]:
        (true, encoded), then = batch
        terms = losses(self.network.heads, encoded.features(self.network.trunk), true)
        terms |= drift(self.network, then)
        torch.stack(list(terms.values())).sum().backward()
        return terms

    @torch.no_grad()
    def result(self) -> OpdFormer:
        for parameter, start in self._starts.items():
            parameter.lerp_(start, TAKEN_BACK)
        return self.network


def _in_turns(items: Sequence[Any], size: int) -> Iterator[Any]:
    """Endless batches, which use every item once before any comes again."""
    rng, waiting = np.random.default_rng(0), list[int]()
    while True:
        while len(waiting) < size:
            waiting += rng.permutation(len(items)).tolist()
        yield _joined([items[waiting.pop(0)] for _ in range(size)])


def _joined(batches: Sequence[Any]) -> Any:
    if isinstance(first := batches[0], Tensor):
        return torch.cat(list(batches))
    return getattr(first, "_make", tuple)(map(_joined, zip(*batches, strict=True)))
