"""Trains OpdFormer. The result is a running average of its weights."""

from collections.abc import Iterator
from copy import deepcopy

import torch
from torch import Tensor
from torch.utils.data import Dataset

from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.trunk import Features
from articulation_perception.training.data import batches
from articulation_perception.training.loop import Loop, Schedule
from articulation_perception.training.losses import losses
from articulation_perception.training.replay import Replay
from articulation_perception.training.targets import Example

AVERAGED_SHARE = 0.08


class Trainer(Loop[OpdFormer, Dataset[Example], Example]):
    max_gradient_norm = 2.0
    shown = ("class", "outline", "opens")

    def __init__(
        self, network: OpdFormer, schedule: Schedule, device: torch.device, tune_encoder: bool
    ) -> None:
        super().__init__(network.train(), schedule, device)
        self.average = self.saved["average"] = deepcopy(network)
        self.replay = None if tune_encoder else Replay(network.trunk, schedule.batch_size)
        if device.type == "cuda":
            for block in network.trunk.encoder.blocks:
                block.compile()

    def batches(self, examples: Dataset[Example], workers: int) -> Iterator[Example]:
        size = self.replay.fresh_count if self.replay else self.schedule.batch_size
        return batches(examples, size, self.step, workers, self.device)

    def backward(self, batch: Example) -> dict[str, Tensor]:
        with self.low_precision():
            batch, taps = self.replay.mix(batch) if self.replay else (batch, None)
            features = self.network.trunk(batch.color_rgb, taps)
        terms = losses(self.network.heads, Features(*(t.float() for t in features)), batch)
        torch.stack(list(terms.values())).sum().backward()
        return terms

    def learn(self, batch: Example) -> dict[str, Tensor]:
        terms = super().learn(batch)
        share = 1 / max(1.0, AVERAGED_SHARE * (self.step - 1))
        with torch.no_grad():
            torch._foreach_lerp_([*self.average.parameters()], [*self.network.parameters()], share)
            for kept, latest in zip(self.average.buffers(), self.network.buffers(), strict=True):
                kept.copy_(latest)
        return terms

    def result(self) -> OpdFormer:
        return self.average.eval()
