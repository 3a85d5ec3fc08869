"""The training loop of every network. It saves its whole state as it goes, and continues."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from articulation_perception.training.optimizer import Adam, Optimizer

WARM_UP = 0.04
SAVE_EVERY_S = 60.0
MAX_FIRST_STEP_S = 5.0

Network = TypeVar("Network", bound=nn.Module)
Data = TypeVar("Data")
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Schedule:
    """It ends after `steps` or `seconds` of training, whichever comes first."""

    steps: int
    batch_size: int
    learning_rate: float
    seconds: float = math.inf
    drops: tuple[float, ...] | None = None
    """Where in its progress the rate falls to a tenth. If None, it warms up and then fades."""

    def progress(self, step: int, elapsed_s: float) -> float:
        return min(1.0, max(step / self.steps, elapsed_s / self.seconds))

    def rate_at(self, progress: float) -> float:
        if self.drops is not None:
            return self.learning_rate * 0.1 ** sum(progress >= drop for drop in self.drops)
        warm = min(1.0, 0.01 + progress / WARM_UP)
        return self.learning_rate * warm * (0.51 + 0.49 * math.cos(math.pi * progress))


class Loop(ABC, Generic[Network, Data, Batch]):
    """A network's trainer says where its batches come from, and what its losses are."""

    max_gradient_norm: float
    shown: tuple[str, ...]
    """The terms on the progress bar."""

    def __init__(self, network: Network, schedule: Schedule, device: torch.device) -> None:
        self.network = network.to(device)
        self.schedule, self.device = schedule, device
        self.step, self.elapsed_s = 0, 0.0
        self.optimizer = self.new_optimizer()
        self.saved: dict[str, nn.Module] = {"network": network}

    def new_optimizer(self) -> Adam:
        return Optimizer(self.network)

    @abstractmethod
    def batches(self, examples: Data, workers: int) -> Iterator[Batch]:
        """Endless, from the present step on."""

    @abstractmethod
    def backward(self, batch: Batch) -> dict[str, Tensor]:
        """Add the batch's gradients to the network's, and return the weighted terms."""

    def result(self) -> Network:
        return self.network.eval()

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.step, self.elapsed_s)

    def run(self, examples: Data, state_file: Path | None, workers: int) -> Network:
        """Train to the schedule's end."""
        if state_file and state_file.exists():
            self._load(state_file)
        stream = self.batches(examples, workers)
        # A first step that compiles kernels would eat the warm-up.
        longest_s = MAX_FIRST_STEP_S
        saved_s, layout = self.elapsed_s, "training: {percentage:3.0f}%|{bar}| {remaining}{postfix}"
        with tqdm(total=1.0, initial=self.progress, mininterval=2, bar_format=layout) as bar:
            while self.progress < 1:
                started = time.monotonic()
                terms = self.learn(next(stream))
                self.elapsed_s += min(time.monotonic() - started, longest_s)
                longest_s = math.inf
                bar.update(self.progress - bar.n)
                if self.step % 50 == 0:
                    shown = {name: f"{terms[name]:.3f}" for name in self.shown}
                    bar.set_postfix({"step": str(self.step)} | shown, refresh=False)
                if state_file and (self.progress == 1 or self.elapsed_s - saved_s > SAVE_EVERY_S):
                    self._save(state_file)
                    saved_s = self.elapsed_s
        return self.result()

    def learn(self, batch: Batch) -> dict[str, Tensor]:
        self.network.zero_grad()
        terms = self.backward(batch)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.max_gradient_norm)
        if norm.isfinite():
            with self.low_precision():
                self.optimizer.step(self.schedule.rate_at(self.progress))
        self.step += 1
        return {name: term.detach() for name, term in terms.items()}

    def low_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bf16(self.device))

    def _save(self, path: Path) -> None:
        frozen = {name for name, p in self.network.named_parameters() if not p.requires_grad}
        tensors = {"run/progress": torch.tensor([self.step, self.elapsed_s], dtype=torch.float64)}
        for owner, module in self.saved.items():
            state = module.state_dict()
            tensors |= {f"{owner}/{name}": state[name] for name in state.keys() - frozen}
        tensors |= {f"optimizer/{name}": t for name, t in self.optimizer.tensors().items()}
        partial = path.with_suffix(".partial")
        save_file({name: t.contiguous() for name, t in tensors.items()}, partial)
        partial.replace(path)

    def _load(self, path: Path) -> None:
        owners: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(path).items():
            owner, _, name = key.rpartition("/")
            owners.setdefault(owner, {})[name] = tensor
        self.step, self.elapsed_s = saved_progress(path)
        for owner, module in self.saved.items():
            module.load_state_dict(module.state_dict() | owners[owner])
        self.optimizer.restore(owners["optimizer"])


def saved_progress(state_file: Path) -> tuple[int, float]:
    """The steps and seconds of training so far."""
    with safe_open(state_file, "pt") as file:
        if "averaged" in file.keys():  # noqa: SIM118
            # As the first release's detector kept them.
            return int(file.get_tensor("averaged")), float(file.get_tensor("elapsed_s"))
        step, elapsed_s = file.get_tensor("run/progress").tolist()
    return int(step), elapsed_s


def best_device(threads: int = 0) -> torch.device:
    """0 `threads` leaves their number to torch."""
    if threads:
        torch.set_num_threads(threads)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
