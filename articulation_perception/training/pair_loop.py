"""FormNet's training loop, on a frozen trunk. It saves as it goes, and continues from that.

An example costs far more to make than to learn from, so examples go into a pool, and each is
drawn from there several times.
"""

import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from articulation_perception.networks.formnet import FormNet, sample_colors
from articulation_perception.networks.trunk import COARSE, Trunk
from articulation_perception.pairs.contract import PartPoints
from articulation_perception.training.loop import MAX_STEP_S, SAVE_EVERY_S, Schedule, has_bf16
from articulation_perception.training.optimizer import Optimizer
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


class PairTrainer:
    def __init__(
        self, network: FormNet, schedule: Schedule, device: torch.device, with_flow: bool
    ) -> None:
        self.network = network.to(device).train()
        self.schedule, self.device, self.with_flow = schedule, device, with_flow
        self.step, self.elapsed_s = 0, 0.0
        self.optimizer = Optimizer(network)

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.step, self.elapsed_s)

    def run(
        self, trunk: Trunk, examples: PairExamples, reuse: int, state_file: Path, workers: int
    ) -> FormNet:
        if state_file.exists():
            self._load(state_file)
        pool = _Pool(POOL_BATCHES * self.schedule.batch_size)
        fresh = self._fresh(trunk, examples, self.step // reuse, workers)
        saved_s, layout = self.elapsed_s, "FormNet: {percentage:3.0f}%|{bar}| {remaining}{postfix}"
        with tqdm(total=1.0, initial=self.progress, mininterval=5, bar_format=layout) as bar:
            while self.progress < 1:
                started = time.monotonic()
                if self.step % reuse == 0 or not pool.added:
                    pool.add(next(fresh))
                terms = self.learn(pool.draw(self.schedule.batch_size))
                if self.step % 50 == 0:
                    shown = {name: f"{term:.3f}" for name, term in terms.items()}
                    bar.set_postfix({"step": str(self.step)} | shown, refresh=False)
                self.elapsed_s += min(time.monotonic() - started, MAX_STEP_S)
                bar.update(self.progress - bar.n)
                if self.progress == 1 or self.elapsed_s - saved_s > SAVE_EVERY_S:
                    self._save(state_file)
                    saved_s = self.elapsed_s
        return self.network.eval()

    def learn(self, batch: PairExample) -> dict[str, Tensor]:
        self.network.zero_grad()
        totals: dict[str, Tensor] = {}
        for piece in _unpadded(batch) if self.device.type == "cpu" else [batch]:
            with self._autocast():
                terms = pair_losses(self.network, piece, self.with_flow)
            means = torch.stack(list(terms.values())) / len(batch.color)
            means.sum().backward()
            totals = {n: totals.get(n, 0) + m for n, m in zip(terms, means.detach(), strict=True)}
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            with self._autocast():
                self.optimizer.step(self.schedule.rate_at(self.progress))
        self.step += 1
        return totals

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bf16(self.device))

    def _fresh(
        self, trunk: Trunk, examples: PairExamples, first: int, workers: int
    ) -> Iterator[list[Tensor]]:
        """About a batch of new examples at a time, with the trunk's features for the picture."""
        cv2.setNumThreads(0)
        size = self.schedule.batch_size
        loader = DataLoader(
            examples,
            batch_size=min(size, LOADER_BATCH),
            sampler=range(first * size, sys.maxsize),
            num_workers=workers,
            pin_memory=self.device.type == "cuda",
        )
        trunk = trunk.to(self.device).eval()
        for group in zip(*[iter(loader)] * max(1, size // LOADER_BATCH), strict=True):
            rows = [(one.color, *one.parts, *one.motions) for one in group]
            pictures, *columns = (
                torch.cat([piece.to(self.device, non_blocking=True) for piece in pieces])
                for pieces in zip(*rows, strict=True)
            )
            picture_xy = columns[PartPoints._fields.index("picture_xy")]
            colors = picture_xy.new_zeros(*picture_xy.shape[:-1], COARSE, dtype=torch.bfloat16)
            if (shown := pictures.flatten(1).amax(1) > 0).any():
                with torch.no_grad(), self._autocast():
                    coarse = trunk(pictures[shown]).coarse
                colors[shown] = sample_colors(coarse.float(), picture_xy[shown]).bfloat16()
            yield [colors, *columns]

    def _save(self, path: Path) -> None:
        tensors = {f"network/{name}": t for name, t in self.network.state_dict().items()}
        tensors["run/progress"] = torch.tensor([self.step, self.elapsed_s], dtype=torch.float64)
        tensors |= {f"optimizer/{name}": t for name, t in self.optimizer.tensors().items()}
        save_file(tensors, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)

    def _load(self, path: Path) -> None:
        owners: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(path).items():
            owner, name = key.split("/")
            owners.setdefault(owner, {})[name] = tensor
        step, self.elapsed_s = owners.pop("run")["progress"].tolist()
        self.step = int(step)
        self.network.load_state_dict(owners.pop("network"))
        self.optimizer.restore(owners["optimizer"])
