"""Trains FormNet, on a frozen trunk.

An example costs far more to make than to learn from, so examples go into a pool, and each is
drawn from there several times.
"""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor

from articulation_perception.networks.formnet import FormNet, sample_colors
from articulation_perception.networks.trunk import COARSE, Trunk
from articulation_perception.pairs.contract import PartPoints
from articulation_perception.training.data import batches
from articulation_perception.training.loop import Loop, Schedule
from articulation_perception.training.pair_examples import (
    MOST_PARTS,
    USUAL_PARTS,
    Motions,
    PairExample,
    PairExamples,
)
from articulation_perception.training.pair_losses import pair_losses

POOL_BATCHES = 200
LOADER_BATCH = 32
PIECE_PARTS = (0, 3, 5, USUAL_PARTS, MOST_PARTS)


class _Pool:
    """The latest examples, as columns: colour features, then parts, then motions."""

    def __init__(self, size: int) -> None:
        self.size, self.added = size, 0
        self.columns: list[Tensor] = []

    def add(self, columns: list[Tensor]) -> None:
        if not self.columns:
            self.columns = [column.new_empty(self.size, *column.shape[1:]) for column in columns]
        rows = (self.added + torch.arange(len(columns[0]), device=columns[0].device)) % self.size
        for stored, column in zip(self.columns, columns, strict=True):
            stored[rows] = column
        self.added += len(rows)

    def draw(self, count: int) -> PairExample:
        rows = torch.randint(min(self.added, self.size), (count,), device=self.columns[0].device)
        return _example([column[rows] for column in self.columns])


def _example(columns: list[Tensor]) -> PairExample:
    cut = 1 + len(PartPoints._fields)
    return PairExample(columns[0].float(), PartPoints(*columns[1:cut]), Motions(*columns[cut:]))


def _unpadded(batch: PairExample) -> Iterator[PairExample]:
    """The batch in pieces of like examples. Padding would take most of a CPU's time."""
    counts = batch.parts.present.sum(1).long()
    for fewest, most in pairwise(PIECE_PARTS):
        rows = ((counts > fewest) & (counts <= most)).nonzero()[:, 0]
        if len(rows):
            columns, parts = (batch.color, *batch.parts, *batch.motions), int(counts[rows].max())
            yield _example([column[rows, :parts] for column in columns])


class PairTrainer(Loop[FormNet, PairExamples, PairExample]):
    max_gradient_norm = 1.0
    shown = ("connected", "parent", "type")

    def __init__(
        self,
        network: FormNet,
        schedule: Schedule,
        device: torch.device,
        trunk: Trunk,
        with_flow: bool = True,
        reuse: int = 1,
    ) -> None:
        """`reuse` is the number of steps to each batch of new examples."""
        super().__init__(network.train(), schedule, device)
        self.trunk, self.with_flow, self.reuse = trunk.to(device).eval(), with_flow, reuse

    def batches(self, examples: PairExamples, workers: int) -> Iterator[PairExample]:
        pool = _Pool(POOL_BATCHES * self.schedule.batch_size)
        fresh = self._fresh(examples, workers)
        while True:
            if self.step % self.reuse == 0 or not pool.added:
                pool.add(next(fresh))
            yield pool.draw(self.schedule.batch_size)

    def backward(self, batch: PairExample) -> dict[str, Tensor]:
        totals: dict[str, Tensor] = {}
        for piece in _unpadded(batch) if self.device.type == "cpu" else [batch]:
            with self.low_precision():
                terms = pair_losses(self.network, piece, self.with_flow)
            means = torch.stack(list(terms.values())) / len(batch.color)
            means.sum().backward()
            totals = {n: totals.get(n, 0) + m for n, m in zip(terms, means.detach(), strict=True)}
        return totals

    def _fresh(self, examples: PairExamples, workers: int) -> Iterator[list[Tensor]]:
        """About a batch of new examples at a time, with the trunk's features for the picture."""
        size, first = self.schedule.batch_size, self.step // self.reuse
        piece_size = min(size, LOADER_BATCH)
        stream = batches(examples, piece_size, first * size // piece_size, workers, self.device)
        for group in zip(*[stream] * (size // piece_size), strict=True):
            rows = [(one.color, *one.parts, *one.motions) for one in group]
            pictures, *columns = (torch.cat(pieces) for pieces in zip(*rows, strict=True))
            picture_xy = columns[PartPoints._fields.index("picture_xy")]
            colors = picture_xy.new_zeros(*picture_xy.shape[:-1], COARSE, dtype=torch.bfloat16)
            if (shown := pictures.flatten(1).amax(1) > 0).any():
                with torch.no_grad(), self.low_precision():
                    coarse = self.trunk.coarse(pictures[shown])
                colors[shown] = sample_colors(coarse.float(), picture_xy[shown]).bfloat16()
            yield [colors, *columns]
