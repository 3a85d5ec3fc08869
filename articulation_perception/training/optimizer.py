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


class Optimizer:
    def __init__(self, network: nn.Module) -> None:
        groups: dict[tuple[bool, bool], list[Tensor]] = defaultdict(list)
        # torch's own Muon takes neither convolutions nor matrices of one shape in one batch.
        self._hidden: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for name, p in network.named_parameters():
            in_encoder = ".encoder." in name
            if p.ndim > 1 and not in_encoder and min(p.flatten(1).shape) >= MIN_HIDDEN_SIDE:
                self._hidden[p.shape].append(p)
            elif p.requires_grad:
                groups[in_encoder, p.ndim > 1].append(p)
        self._momenta = [
            same[0].new_zeros(len(same), *shape) for shape, same in self._hidden.items()
        ]
        self._adam = torch.optim.AdamW(
            [
                {
                    "params": group,
                    "share": ENCODER_RATE if encoder else 1,
                    "weight_decay": WEIGHT_DECAY * matrix,
                }
                for (encoder, matrix), group in groups.items()
            ],
            betas=(MOMENTUM, 0.98),
            fused=True,
        )

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = group["share"] * rate
        self._adam.step()
        for same, momentum in zip(self._hidden.values(), self._momenta, strict=True):
            gradient = torch.stack(
                [torch.zeros_like(p) if p.grad is None else p.grad for p in same]
            )
            momentum.lerp_(gradient, 1 - MOMENTUM)
            steps = _orthogonalised(gradient.lerp(momentum, MOMENTUM).flatten(2))
            # This scale gives the steps the size of AdamW's, so one rate serves both.
            scale = 0.2 * max(steps.shape[1:]) ** 0.5
            torch._foreach_mul_(same, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(same, steps.reshape(momentum.shape).unbind(), alpha=-rate * scale)

    def tensors(self) -> dict[str, Tensor]:
        tensors = {f"muon.{index}": momentum for index, momentum in enumerate(self._momenta)}
        for index, moments in self._adam.state_dict()["state"].items():
            tensors |= {f"{index}.{name}": moment for name, moment in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            owner, name = key.split(".")
            if owner == "muon":
                self._momenta[int(name)].copy_(tensor)
            else:
                moments[int(owner)][name] = tensor
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})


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
