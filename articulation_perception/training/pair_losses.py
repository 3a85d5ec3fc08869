"""FormNet's loss: the paper's two terms, and those of what this network says besides."""

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.networks.formnet import FormNet
from articulation_perception.pairs.contract import Detail
from articulation_perception.pairs.modes import FIXED, PRISMATIC
from articulation_perception.training.pair_examples import PairExample

FLOW_WEIGHT, CONNECTED_WEIGHT = 0.6, 0.4
"""The paper's."""
FLOW_UNIT = 0.25
"""In radii. It gives the squared error about the size of the cross entropy."""
MAX_FLOW_ERROR = 0.5
"""A sliver of a part is many of its own radii from its hinge, and would drown all others."""


def pair_losses(network: FormNet, batch: PairExample, with_flow: bool) -> dict[str, Tensor]:
    """Summed over the batch. Without flow it is the paper's baseline of four classes."""
    parts, truth = batch.parts, batch.motions
    tokens, pairs = network.encode(batch.color, parts)
    logits = network.classify(pairs).float()
    places = torch.arange(pairs.shape[1], device=pairs.device)
    candidates = parts.present[:, :, None] * parts.present[:, None] * (places[:, None] != places)
    is_parent = (truth.parent[..., None] == places).float()
    # An object with many parts should not count for many objects.
    weights = parts.present * parts.present.sum(1, keepdim=True) ** -0.5 / 2

    def mean(values: Tensor, counted: Tensor) -> Tensor:
        return (values * weights * counted).sum()

    connected = F.binary_cross_entropy_with_logits(logits[..., 0], is_parent, reduction="none")
    choices = F.pad(logits[..., 0] + 1e4 * (candidates - 1), (1, 0)).log_softmax(-1)
    chosen = choices.gather(-1, truth.parent.long()[..., None] + 1)[..., 0]
    terms = {
        "connected": CONNECTED_WEIGHT * mean((connected * candidates).sum(-1), parts.present),
        "parent": -0.5 * mean(chosen, parts.present),
    }

    with torch.autocast(pairs.device.type, enabled=False):
        log_modes = (logits[..., 1:] * is_parent[..., None]).sum(2).log_softmax(-1)
        types = (truth.modes @ network.mode_types).clamp(max=1)
        same_type = types @ network.mode_types.T
    joined = truth.parent >= 0
    terms["type"] = -mean((log_modes + 1e4 * (same_type - 1)).logsumexp(-1), joined)
    if not with_flow:
        return terms
    terms["mode"] = -0.6 * mean((log_modes + 1e4 * (truth.modes - 1)).logsumexp(-1), joined)

    pair = (pairs * is_parent[..., None]).sum(2, keepdim=True)
    flow, details = (t[:, :, 0] for t in network.move(tokens, pair, truth.modes[:, :, None], parts))
    known, true_flow = truth.flow[:, :, 0, 0].isfinite(), truth.flow.nan_to_num()
    misses = flow - true_flow
    # The paper's mean squared error, which turns linear for gross misses.
    squared = 2 * F.huber_loss(flow, true_flow, reduction="none", delta=MAX_FLOW_ERROR / 2)
    terms["flow"] = FLOW_WEIGHT * mean(squared.sum(-1).mean(-1) / FLOW_UNIT**2, known)

    # A slide's length is a guess at its range, and no error of the joint.
    slides = types[..., PRISMATIC, None, None]
    along = F.normalize(true_flow, dim=-1) * slides
    misses = misses - along * (misses * along).sum(-1, keepdim=True)
    error = ((misses**2).sum(-1) + 1e-5).sqrt().mean(-1)
    moves = known * (1 - types[..., FIXED])
    terms["precision"] = 0.3 * mean(_surprise(error, details[..., Detail.LOG_FLOW_ERROR]), moves)
    opens = F.binary_cross_entropy_with_logits(
        details[..., Detail.OPENS_LOGIT], truth.opens.nan_to_num(), reduction="none"
    )
    terms["opens"] = 0.2 * mean(opens, truth.opens.isfinite())
    miss = (details[..., Detail.POSITION] - truth.position.nan_to_num()).abs() + 0.02
    log_error = details[..., Detail.LOG_POSITION_ERROR]
    terms["position"] = 0.08 * mean(_surprise(miss, log_error), truth.position.isfinite())
    return terms


def _surprise(error: Tensor, log_expected: Tensor) -> Tensor:
    """Least where the expected error is the true one; heavy-tailed, so outliers do no harm."""
    return 3 * torch.log1p(error * torch.exp(-log_expected) / 2) + log_expected
