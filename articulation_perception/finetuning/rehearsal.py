"""Against forgetting: on generated scenes, the network must answer as it did at the start."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.finetuning.views import Encoded
from articulation_perception.networks.decoder import Stage
from articulation_perception.networks.opdformer import OpdFormer

WEIGHTS = {
    "kept_heat": 0.2,
    "kept_class": 0.4,
    "kept_proposal": 4.0,
    "kept_outline": 2.0,
    "kept_opens": 2.0,
    "kept_queries": 10.0,
    "kept_fine": 5.0,
}
OUTLINE_SCALE_PX = 6.0


class Remembered(NamedTuple):
    """The starting network's answer to a batch of pictures."""

    encoded: Encoded
    proposals: Tensor
    fine: Tensor
    """In half precision."""
    last: Stage


@torch.no_grad()
def remembered(teacher: OpdFormer, encoded: Encoded) -> Remembered:
    features = encoded.features(teacher.trunk)
    last = teacher.heads.decoder(features)[-1]
    return Remembered(encoded, features.proposals, features.fine.half(), last)


def drift(network: OpdFormer, then: Remembered) -> dict[str, Tensor]:
    """Each weighted term; all are 0 for the network that was remembered."""
    features, was, fine = then.encoded.features(network.trunk), then.last, then.fine.float()
    # From the same proposals, each query stands for what it stood for then.
    now = network.heads.decoder(features._replace(proposals=then.proposals))[-1]
    pictures = len(fine)
    parts = 1 - was.class_logits.softmax(-1)[..., -1]
    parts = parts / parts.sum().clamp(min=pictures)
    centers = then.proposals[:, 0].sigmoid().square()
    heat, old_heat = (
        F.pad(p[:, 0, ..., None], (0, 1)) for p in (features.proposals, then.proposals)
    )
    proposal = (features.proposals - then.proposals)[:, 1:].abs().mean(1)
    outline = ((now.outline_px - was.outline_px).abs() / OUTLINE_SCALE_PX).log1p().mean((2, 3))
    terms = {
        "kept_heat": _divergence(heat, old_heat).sum() / pictures,
        "kept_class": _divergence(now.class_logits, was.class_logits).sum() / pictures,
        "kept_proposal": (proposal * centers).sum() / centers.sum(),
        "kept_outline": (outline * parts).sum(),
        "kept_opens": (_divergence(now.opens_logits, was.opens_logits) * parts).sum(),
        # Masks, handles and poses are read off these two, by heads that stay as they are.
        "kept_queries": ((now.queries - was.queries).square().mean(-1) * parts).sum(),
        "kept_fine": F.mse_loss(features.fine, fine) / fine.var(),
    }
    return {name: WEIGHTS[name] * term for name, term in terms.items()}


def _divergence(logits: Tensor, old_logits: Tensor) -> Tensor:
    new, old = logits.log_softmax(-1), old_logits.log_softmax(-1)
    return (old.exp() * (old - new)).sum(-1)
