"""The training loop. It saves its whole state as it goes, and continues from that."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.trunk import Features
from articulation_perception.training.data import Examples, batches
from articulation_perception.training.losses import losses
from articulation_perception.training.optimizer import Optimizer
from articulation_perception.training.replay import Replay
from articulation_perception.training.targets import Example

WARM_UP = 0.04
SAVE_EVERY_S = 60.0
MAX_STEP_S = 5.0
AVERAGED_SHARE = 0.08


@dataclass(frozen=True)
class Schedule:
    """It ends after `steps` or `seconds` of training, whichever comes first."""

    steps: int
    batch_size: int
    learning_rate: float
    seconds: float = math.inf

    def progress(self, step: int, elapsed_s: float) -> float:
        return min(1.0, max(step / self.steps, elapsed_s / self.seconds))

    def rate_at(self, progress: float) -> float:
        warm = min(1.0, 0.01 + progress / WARM_UP)
        return self.learning_rate * warm * (0.51 + 0.49 * math.cos(math.pi * progress))


class Trainer:
    def __init__(
        self, network: OpdFormer, schedule: Schedule, device: torch.device, tune_encoder: bool
    ) -> None:
        self.schedule, self.device, self.step = schedule, device, 0
        self.network = network.to(device).train()
        self.elapsed_s = 0.0
        self.average = AveragedModel(network, multi_avg_fn=self._average_in)
        self.optimizer = Optimizer(network)
        self.replay = None if tune_encoder else Replay(network.trunk, schedule.batch_size)
        if device.type == "cuda":
            torch.set_float32_matmul_precision("high")
            torch.backends.cudnn.benchmark = True
            for block in network.trunk.encoder.blocks:
                block.compile()

    @property
    def progress(self) -> float:
        return self.schedule.progress(self.step, self.elapsed_s)

    def run(self, examples: Examples, state_file: Path, workers: int) -> OpdFormer:
        """Train to the schedule's end, and return the running average of the weights."""
        if state_file.exists():
            self._load(state_file)
        size = self.replay.fresh_count if self.replay else self.schedule.batch_size
        stream = batches(examples, size, self.step, workers, self.device)
        saved_s, layout = self.elapsed_s, "training: {percentage:3.0f}%|{bar}| {remaining}{postfix}"
        with tqdm(total=1.0, initial=self.progress, mininterval=2, bar_format=layout) as bar:
            while self.progress < 1:
                started = time.monotonic()
                terms = self.learn(next(stream))
                # A first step that compiles kernels would eat the warm-up.
                self.elapsed_s += min(time.monotonic() - started, MAX_STEP_S)
                bar.update(self.progress - bar.n)
                if self.step % 50 == 0:
                    shown = {name: f"{terms[name]:.2f}" for name in ("class", "outline", "opens")}
                    bar.set_postfix({"step": str(self.step)} | shown, refresh=False)
                if self.progress == 1 or self.elapsed_s - saved_s > SAVE_EVERY_S:
                    self._save(state_file)
                    saved_s = self.elapsed_s
        assert isinstance(self.average.module, OpdFormer)
        return self.average.module.eval()

    def learn(self, batch: Example) -> dict[str, Tensor]:
        low_precision = torch.autocast(self.device.type, torch.bfloat16, has_bf16(self.device))
        with low_precision:
            batch, taps = self.replay.mix(batch) if self.replay else (batch, None)
            features = self.network.trunk(batch.color_rgb, taps)
        terms = losses(self.network.heads, Features(*(t.float() for t in features)), batch)
        self.network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        with low_precision:
            self.optimizer.step(self.schedule.rate_at(self.progress))
        self.average.update_parameters(self.network)
        self.step += 1
        return {name: term.detach() for name, term in terms.items()}

    def _average_in(self, *weights: Any) -> None:
        get_ema_multi_avg_fn(1 - min(1.0, 1 / (AVERAGED_SHARE * self.step)))(*weights)

    def _save(self, path: Path) -> None:
        frozen = {name for name, p in self.network.named_parameters() if not p.requires_grad}
        tensors = {"averaged": self.average.n_averaged, "elapsed_s": torch.tensor(self.elapsed_s)}
        for owner, module in (("network", self.network), ("average", self.average.module)):
            state = module.state_dict()
            tensors |= {f"{owner}/{name}": state[name] for name in state.keys() - frozen}
        tensors |= {f"optimizer/{name}": t for name, t in self.optimizer.tensors().items()}
        partial = path.with_suffix(".partial")
        save_file({name: t.contiguous() for name, t in tensors.items()}, partial)
        partial.replace(path)

    def _load(self, path: Path) -> None:
        tensors = load_file(path)
        self.step = int(self.average.n_averaged.copy_(tensors.pop("averaged")))
        self.elapsed_s = float(tensors.pop("elapsed_s"))
        owners: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, name = key.split("/")
            owners.setdefault(owner, {})[name] = tensor
        for owner, module in (("network", self.network), ("average", self.average.module)):
            module.load_state_dict(module.state_dict() | owners.pop(owner))
        self.optimizer.restore(owners["optimizer"])


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
