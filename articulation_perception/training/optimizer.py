"""AdamW, with Muon's orthogonalised steps for the hidden weight matrices, which learn sooner so."""

from collections import defaultdict

import torch
from torch import Tensor, nn

ENCODER_RATE = 0.5
"""Of the heads' learning rate."""
WEIGHT_DECAY = 0.05
MOMENTUM = 0.9
MIN_HIDDEN_SIDE = 32
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Adam:
    """AdamW over groups of parameters, by their share of the learning rate and weight decay."""

    def __init__(
        self,
        groups: dict[tuple[float, float], list[Tensor]],
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self._adam = torch.optim.AdamW(
            [
                {"params": group, "share": share, "weight_decay": decay}
                for (share, decay), group in groups.items()
            ],
            betas=betas,
            fused=True,
        )

    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = group["share"] * rate
        self._adam.step()

    def tensors(self) -> dict[str, Tensor]:
        state = self._adam.state_dict()["state"]
        return {f"{index}.{name}": t for index in state for name, t in state[index].items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            index, name = key.split(".")
            moments[int(index)][name] = tensor
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})


class Optimizer(Adam):
    def __init__(self, network: nn.Module, weight_decay: float = WEIGHT_DECAY) -> None:
        groups: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        # torch's own Muon takes neither convolutions nor matrices of one shape in one batch.
        self._hidden: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for name, p in network.named_parameters():
            if not p.requires_grad:
                continue
            in_encoder = ".encoder." in name
            if p.ndim > 1 and not in_encoder and min(p.flatten(1).shape) >= MIN_HIDDEN_SIDE:
                self._hidden[p.shape].append(p)
            else:
                groups[ENCODER_RATE if in_encoder else 1, weight_decay * (p.ndim > 1)].append(p)
        super().__init__(groups, betas=(MOMENTUM, 0.98))
        self._weight_decay = weight_decay
        self._momenta = {
            f"muon.{index}": same[0].new_zeros(len(same), *shape)
            for index, (shape, same) in enumerate(self._hidden.items())
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        super().step(rate)
        for same, momentum in zip(self._hidden.values(), self._momenta.values(), strict=True):
            gradient = torch.stack(
                [torch.zeros_like(p) if p.grad is None else p.grad for p in same]
            )
            momentum.lerp_(gradient, 1 - MOMENTUM)
            steps = _orthogonalised(gradient.lerp(momentum, MOMENTUM).flatten(2))
            # This scale gives the steps the size of AdamW's, so one rate serves both.
            scale = 0.2 * max(steps.shape[1:]) ** 0.5
            torch._foreach_mul_(same, 1 - rate * self._weight_decay)
            torch._foreach_add_(same, steps.reshape(momentum.shape).unbind(), alpha=-rate * scale)

    def tensors(self) -> dict[str, Tensor]:
        return self._momenta | super().tensors()

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, momentum in self._momenta.items():
            momentum.copy_(tensors[name])
        super().restore({name: t for name, t in tensors.items() if name not in self._momenta})


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Each matrix with its singular values moved near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()
