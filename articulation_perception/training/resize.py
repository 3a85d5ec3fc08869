"""An OpdFormer of another width or with fewer layers from a trained one, and its int8 ranges."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.networks.encoder import BOUND, Update
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.trunk import Trunk

RIDGE = 0.02
GELU_MINIMUM = -0.171
SMOOTHING = 0.65
"""How much of the channels' unequal ranges is moved from the inputs into the weights."""


@torch.no_grad()
def resized(
    trained: OpdFormer, layers: int, width_px: int, pictures: Sequence[Tensor]
) -> OpdFormer:
    """As like `trained` as it can be made without training. `pictures` are batches."""
    whole, result = (OpdFormer(n, width_px) for n in (len(trained.trunk.encoder.blocks), layers))
    for network in (whole, result):
        network.to(pictures[0].device).eval().load_state_dict(trained.state_dict(), strict=False)
    if layers < len(whole.trunk.encoder.blocks):
        _make_up_for_layers(result.trunk, whole.trunk, pictures)

    # These outputs are logarithms of lengths, and a cell now spans another number of pixels.
    log_zoom, state = math.log(trained.trunk.width_px / width_px), result.state_dict()
    state["trunk.propose.1.bias"][1:3] += log_zoom
    state["heads.grip.2.bias"][0] += log_zoom
    for name in state:
        if name.endswith("move_edge.2.bias"):
            state[name][2] += log_zoom
    result.trunk.encoder.max_drop_path = 0.0
    return result


def _make_up_for_layers(cut: Trunk, whole: Trunk, pictures: Sequence[Tensor]) -> None:
    """Predict what the dropped layers added linearly from what is left."""
    was, now = (
        torch.cat([trunk.joined(trunk.encode(batch)).flatten(0, 1) for batch in pictures])
        for trunk in (whole, cut)
    )
    inputs = F.pad(now, (0, 1), value=1.0)
    moments = inputs.T @ inputs
    moments.diagonal().add_(RIDGE * len(inputs))
    change = torch.linalg.solve(moments, inputs.T @ (cut.to_coarse(was) - cut.to_coarse(now)))
    cut.to_coarse.weight.add_(change[:-1].T)
    cut.to_coarse.bias.add_(change[-1])


@torch.no_grad()
def bound_for_int8(network: OpdFormer, pictures: Sequence[Tensor]) -> None:
    """Fit each product of the encoder with the range that its inputs take on these batches."""
    seen: dict[Update, list[tuple[Tensor, Tensor]]] = {}
    weight_sizes: dict[Update, Tensor] = {}

    def note(update: Update, arguments: tuple[Tensor, ...]) -> None:
        x, weight, _ = arguments
        seen.setdefault(update, []).append((x.amin(1), x.amax(1)))
        weight_sizes[update] = update.merged(weight).square().mean(0).sqrt()

    hooks = [update.register_forward_pre_hook(note) for update in network.trunk.encoder.updates()]
    for batch in pictures:
        network.trunk.encode(batch)
    for hook in hooks:
        hook.remove()
    for update, extremes in seen.items():
        lows, highs = map(torch.cat, zip(*extremes, strict=True))
        low, high = lows.quantile(0.05, 0), highs.quantile(0.95, 0)
        signed = update.limits[0] < 0
        low = low if signed else torch.full_like(low, GELU_MINIMUM)
        span = (high - low).clamp(min=0.05 * float((high - low).median()))
        scale = span**SMOOTHING / weight_sizes[update].clamp(min=1e-8) ** (1 - SMOOTHING)
        update.bound()
        update.gain.copy_(2 * BOUND / (scale * (span / scale).quantile(0.98)).maximum(span))
        update.center.copy_((low + high) / 2 if signed else low)
