"""The training loop. It saves its whole state as it goes, and continues from that."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.trunk import Features
from articulation_perception.training.data import Examples, batches
from articulation_perception.training.losses import losses
from articulation_perception.training.targets import Example

WARM_UP = 0.04
SAVE_EVERY_S = 60.0
ENCODER_RATE = 0.6
"""Of the heads' learning rate."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float

    def rate_at(self, step: int) -> float:
        warm = min(1.0, (step + 1) / (WARM_UP * self.steps))
        return self.learning_rate * warm * (0.51 + 0.49 * math.cos(math.pi * step / self.steps))


class Trainer:
    def __init__(self, network: OpdFormer, schedule: Schedule, device: torch.device) -> None:
        self.schedule, self.device, self.step = schedule, device, 0
        self.network = network.to(device).train()
        decay = 1 - 1 / max(1.0, 0.05 * schedule.steps)
        self.average = AveragedModel(
            network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=False
        )
        groups: dict[tuple[bool, bool], list[Tensor]] = {}
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                groups.setdefault((".encoder." in name, parameter.ndim > 1), []).append(parameter)
        self.optimizer = torch.optim.AdamW(
            [
                {
                    "params": group,
                    "share": ENCODER_RATE if encoder else 1,
                    "weight_decay": 0.05 * matrix,
                }
                for (encoder, matrix), group in groups.items()
            ],
            betas=(0.9, 0.98),
            fused=True,
        )
        self.trunk: Callable[[Tensor], Features] = network.trunk
        if device.type == "cuda":
            torch.set_float32_matmul_precision("high")
            torch.backends.cudnn.benchmark = True
            for block in network.trunk.encoder.blocks:
                block.compile()

    def run(self, examples: Examples, state_file: Path, workers: int) -> OpdFormer:
        """Train to the schedule's end, and return the running average of the weights."""
        if state_file.exists():
            self._load(state_file)
        steps, size = self.schedule.steps, self.schedule.batch_size
        stream = batches(examples, size, self.step, workers, self.device)
        saved_at = time.monotonic()
        with tqdm(desc="training", total=steps, initial=self.step, mininterval=2) as progress:
            while self.step < steps:
                terms = self.learn(next(stream))
                progress.update()
                if self.step % 50 == 0:
                    shown = {name: f"{terms[name]:.2f}" for name in ("class", "outline", "opens")}
                    progress.set_postfix(shown, refresh=False)
                if self.step == steps or time.monotonic() - saved_at > SAVE_EVERY_S:
                    self._save(state_file)
                    saved_at = time.monotonic()
        assert isinstance(self.average.module, OpdFormer)
        return self.average.module.eval()

    def learn(self, batch: Example) -> dict[str, Tensor]:
        for group in self.optimizer.param_groups:
            group["lr"] = group["share"] * self.schedule.rate_at(self.step)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_has_bf16(self.device)):
            features = self.trunk(batch.color_rgb)
        terms = losses(self.network.heads, Features(*(t.float() for t in features)), batch)
        self.optimizer.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        self.optimizer.step()
        self.average.update_parameters(self.network)
        self.step += 1
        return {name: term.detach() for name, term in terms.items()}

    def _save(self, path: Path) -> None:
        frozen = {name for name, p in self.network.named_parameters() if not p.requires_grad}
        tensors = {"averaged": self.average.n_averaged}
        for owner, module in (("network", self.network), ("average", self.average.module)):
            state = module.state_dict()
            tensors |= {f"{owner}/{name}": state[name] for name in state.keys() - frozen}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": moment for name, moment in moments.items()}
        partial = path.with_suffix(".partial")
        save_file({name: t.contiguous() for name, t in tensors.items()}, partial)
        partial.replace(path)

    def _load(self, path: Path) -> None:
        tensors = load_file(path)
        self.step = int(self.average.n_averaged.copy_(tensors.pop("averaged")))
        owners: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, name = key.split("/")
            owners.setdefault(owner, {})[name] = tensor
        for owner, module in (("network", self.network), ("average", self.average.module)):
            module.load_state_dict(module.state_dict() | owners.pop(owner))
        moments = {int(index): state for index, state in owners.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
