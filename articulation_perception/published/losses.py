"""The published OpdFormer's losses: Mask2Former's, and those of motion and pose."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.models.mask2former.modeling_mask2former import Mask2FormerLoss

from articulation_perception.published.answers import Answers
from articulation_perception.published.design import PER_PART, SCENE
from articulation_perception.published.examples import MaskExample

WEIGHTS = {"class": 2, "mask": 5, "dice": 5, "type": 2, "axis": 16, "origin": 16, "pose": 30}


def losses(
    criterion: Mask2FormerLoss, layers: list[Answers], batch: MaskExample, variant: str
) -> dict[str, Tensor]:
    """Each weighted term, summed over the layers, each of which has its own Hungarian matching."""
    counts, device = batch.count.tolist(), batch.count.device
    classes = [row[:count] for row, count in zip(batch.classes, counts, strict=True)]
    masks = [
        (part_map == torch.arange(1, count + 1, device=device)[:, None, None]).float()
        for part_map, count in zip(batch.part_map, counts, strict=True)
    ]
    total = max(1, sum(counts))
    terms: dict[str, Tensor] = defaultdict(lambda: batch.axis.new_zeros(()))
    for layer in layers:
        pairs = criterion.matcher(layer.mask_logits, layer.class_logits, masks, classes)
        terms["class"] += criterion.loss_labels(layer.class_logits, classes, pairs)[
            "loss_cross_entropy"
        ]
        for name, term in criterion.loss_masks(layer.mask_logits, masks, pairs, total).items():
            terms[name.removeprefix("loss_")] += term

        pictures = torch.cat([torch.full_like(one, i) for i, (one, _) in enumerate(pairs)])
        at, true = ((pictures, torch.cat(side)) for side in zip(*pairs, strict=True))
        types = F.cross_entropy(layer.type_logits[at], batch.types[true], reduction="sum")
        terms["type"] += types / total
        terms["axis"] += _smooth_l1(layer.axis[at], batch.axis[true]) / total
        terms["origin"] += _smooth_l1(layer.origin_m[at], batch.origin_m[true]) / total
        if variant == PER_PART:
            terms["pose"] += _smooth_l1(layer.pose[at], batch.pose[true]) / total
    if variant == SCENE:
        terms["pose"] = _smooth_l1(layers[-1].pose[:, 0], batch.pose[:, 0]) / len(counts)
    return {name: WEIGHTS[name] * term for name, term in terms.items()}


def _smooth_l1(found: Tensor, true: Tensor) -> Tensor:
    return (F.smooth_l1_loss(found, true.nan_to_num(), reduction="none") * true.isfinite()).sum()
