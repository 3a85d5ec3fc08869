"""Which query answers for which labelled part."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from articulation_perception.networks.decoder import Stage
from articulation_perception.training.targets import Example

CLASS_COST, OVERLAP_COST = 1.5, 4.0
RUNNER_UP_IOU = 0.4
"""Other queries this near a part learn it too; the pipeline merges such twins."""
RUNNER_UP_WEIGHT = 0.4


class Pairs(NamedTuple):
    """Three indices and two values for each pair of a query and a part."""

    picture: Tensor
    query: Tensor
    part: Tensor
    iou: Tensor
    weight: Tensor
    """1 for the query that is matched to the part; the runners-up share at most as much."""


def bounds_px(outline_px: Tensor, size_px: Tensor) -> Tensor:
    inside = torch.minimum(outline_px.clamp(min=0), size_px)
    return torch.cat([inside.amin(-2), inside.amax(-2)], dim=-1)


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]).clamp(min=0) * (boxes[..., 3] - boxes[..., 1]).clamp(
        min=0
    )


def overlaps(boxes: Tensor, others: Tensor) -> Tensor:
    """Shared areas (batch, n, m) of boxes (batch, n, 4) and (batch, m, 4)."""
    a, b = boxes[:, :, None], others[:, None]
    low, high = torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])
    return area(torch.cat([low, high], dim=-1))


@torch.no_grad()
def match(last: Stage, boxes: Tensor, batch: Example) -> Pairs:
    """Hungarian matching on the last layer, which all layers then share."""
    true = batch.parts.bounds_px.nan_to_num()
    shared = overlaps(boxes, true)
    iou = shared / (area(boxes)[:, :, None] + area(true)[:, None] - shared + 1e-6)
    classes = batch.parts.class_index.nan_to_num().long()[:, None].expand_as(iou)
    belief = last.class_logits.softmax(-1).gather(2, classes)
    distance = (boxes[:, :, None] - true[:, None]).abs().mean(-1) / 256
    cost = distance - CLASS_COST * belief - OVERLAP_COST * iou
    costs, ious = torch.stack([cost, iou]).nan_to_num().cpu().numpy()

    rows = [np.zeros((len(Pairs._fields), 0))]
    for picture, count in enumerate(batch.count.tolist()):
        if count == 0:
            continue
        near = ious[picture, :, :count]
        queries, parts = linear_sum_assignment(costs[picture, :, :count])
        owner = np.where(near.max(1) > RUNNER_UP_IOU, near.argmax(1), -1)
        owner[queries] = parts
        taken = np.flatnonzero(owner >= 0)
        weights = np.minimum(RUNNER_UP_WEIGHT, 1 / np.bincount(owner[taken])[owner[taken]])
        weights[np.isin(taken, queries)] = 1
        pair = [
            np.full(len(taken), picture),
            taken,
            owner[taken],
            near[taken, owner[taken]],
            weights,
        ]
        rows.append(np.stack(pair))
    table = torch.from_numpy(np.concatenate(rows, axis=1)).to(boxes)
    return Pairs(*table[:3].long(), *table[3:])
