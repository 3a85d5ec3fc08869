"""OpdFormer's losses."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn import functional as F

from articulation_perception.contract import CLASSES, INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.networks import outlines
from articulation_perception.networks.decoder import Stage, outline_prior, proposed_outlines
from articulation_perception.networks.opdformer import Heads
from articulation_perception.networks.trunk import Features
from articulation_perception.training import matching
from articulation_perception.training.matching import Pairs
from articulation_perception.training.targets import MIN_AREA, Example, PartTargets

WEIGHTS = {
    "heat": 1.5,
    "proposal": 4.0,
    "class": 2.0,
    "outline": 4.0,
    "edge_error": 0.2,
    "opens": 2.0,
    "coarse_mask": 0.5,
    "mask": 2.0,
    "handle": 0.5,
    "handle_shape": 0.3,
    "flags": 0.7,
    "position": 0.7,
    "pose": 0.7,
    "motion": 0.2,
}
SURE_IOU = (0.35, 0.8)
"""The score to learn rises from 0 to 1 between these, so the best outline ranks first."""
FILLED_MASK_WEIGHT = 0.3
"""A mask filled in from an outline wrongly covers whatever stands before the part."""
HANDLE_SIGMA_PX = 2.5


def losses(
    heads: Heads, features: Features, batch: Example, stages: list[Stage] | None = None
) -> dict[str, Tensor]:
    """Each weighted term, per labelled part. `stages` is the decoder's answer, if at hand."""
    stages = stages or heads.decoder(features)
    size_px = batch.intrinsics.new_tensor([INPUT_WIDTH, INPUT_HEIGHT])
    boxes = matching.bounds_px(stages[-1].outline_px.detach(), size_px)
    pairs = matching.match(stages[-1], boxes, batch)
    true = PartTargets(*(column[pairs.picture, pairs.part] for column in batch.parts))
    true = _turned_to_fit(true, stages[-1].outline_px.detach()[pairs.picture, pairs.query])

    terms: dict[str, Tensor] = defaultdict(lambda: boxes.new_zeros(()))
    terms.update(_dense(features.proposals, batch, size_px))
    classes, class_weights = _class_targets(boxes, batch, pairs, true)
    for stage in stages:
        wrong = F.cross_entropy(stage.class_logits.mT, classes.mT, reduction="none")
        terms["class"] += (wrong * class_weights).sum() / len(stages)
        paired = Stage(*(column[pairs.picture, pairs.query] for column in stage))
        for name, values in _of_stage(paired, true, size_px).items():
            terms[name] += (values * pairs.weight).sum() / len(stages)
    claimed = (pairs.weight == 1).nonzero()[:, 0]
    pairs = Pairs(*(column[claimed] for column in pairs))
    true = PartTargets(*(column[claimed] for column in true))
    terms.update(_of_claimed(heads, features, stages, batch, pairs, true))
    count = batch.count.sum().clamp(min=len(batch.count))
    return {name: WEIGHTS[name] * total / count for name, total in terms.items()}


def _turned_to_fit(true: PartTargets, outline_px: Tensor) -> PartTargets:
    """Start each label at the answer's first corner: a lid seen askew has no clear top left."""
    steps = torch.arange(4, device=outline_px.device)
    orders = (steps[:, None] + steps) % 4
    turns = (true.outline_px[:, orders] - outline_px[:, None]).abs().sum((2, 3)).argmin(1)
    order, turned = orders[turns], turns[:, None] > 0
    return true._replace(
        outline_px=true.outline_px.gather(1, order[..., None].expand(-1, -1, 2)),
        opens=torch.cat([true.opens.gather(1, order), true.opens[:, 4:]], dim=1),
        pose=true.pose.masked_fill(turned, torch.nan),
        motion=true.motion.masked_fill(turned, torch.nan),
    )


def _class_targets(
    boxes: Tensor, batch: Example, pairs: Pairs, true: PartTargets
) -> tuple[Tensor, Tensor]:
    areas = matching.area(boxes)
    ignored = matching.overlaps(boxes, batch.ignore_px).amax(-1) > 0.6 * areas
    # Tiny parts are often unlabelled, but with no weight at all their scores would drift up.
    weights = torch.where(ignored | (areas < MIN_AREA * INPUT_WIDTH * INPUT_HEIGHT), 0.03, 1.0)
    weights[pairs.picture, pairs.query] = pairs.weight
    sure = ((pairs.iou - SURE_IOU[0]) / (SURE_IOU[1] - SURE_IOU[0])).clamp(0, 1)
    classes = areas.new_zeros(*areas.shape, len(CLASSES) + 1)
    classes[pairs.picture, pairs.query, true.class_index.long()] = sure
    classes[..., -1] = 1 - classes.sum(-1)
    return classes, weights


def _outline_loss(outline_px: Tensor, true_px: Tensor, size_px: Tensor) -> Tensor:
    """Nearly absolute while near, so that the last pixel counts, and gentler when far."""
    overhang_px = (true_px - torch.minimum(true_px.clamp(min=0), size_px)).abs().sum(-1)
    scale_px = 2 + 0.5 * outlines.extent_px(true_px).sqrt()[..., None, :]
    misses = ((outline_px - true_px).abs() / scale_px).log1p().mean(-1)
    return (misses / (1 + overhang_px / 20)).mean(-1)


def _dense(proposals: Tensor, batch: Example, size_px: Tensor) -> dict[str, Tensor]:
    cells_px = outlines.cell_centers_px(proposals)
    proposals = proposals.flatten(2).transpose(1, 2)
    bounds = batch.parts.bounds_px
    centers_px = (bounds[..., :2] + bounds[..., 2:]) / 2
    sigmas_px = (0.12 * (bounds[..., 2:] - bounds[..., :2])).clamp(3, 16)
    apart = ((cells_px - centers_px[:, :, None]) / sigmas_px[:, :, None]).square().sum(-1)
    bumps = ((apart.amin(-1, keepdim=True) - apart) / 2).exp().nan_to_num()
    heat, owner = bumps.max(1)

    ignore_px = batch.ignore_px[:, :, None]
    ignored = ((cells_px > ignore_px[..., :2]) & (cells_px < ignore_px[..., 2:])).all(-1).any(1)
    logits = proposals[..., 0]
    belief = logits.sigmoid()
    missed = -F.logsigmoid(logits) * (1 - belief) ** 2
    false = -F.logsigmoid(-logits) * belief**2 * (1 - heat) ** 4 * ~ignored

    true_px = batch.parts.outline_px.nan_to_num().gather(
        1, owner[..., None, None].expand(-1, -1, 4, 2)
    )
    shares = heat / bumps.sum(-1).gather(1, owner).clamp(min=1)
    misses = _outline_loss(proposed_outlines(proposals, cells_px), true_px, size_px)
    return {
        "heat": torch.where(heat == 1, missed, false).sum(),
        "proposal": (misses * shares).sum(),
    }


def _of_stage(stage: Stage, true: PartTargets, size_px: Tensor) -> dict[str, Tensor]:
    normals = outlines.inward_normals(true.outline_px)
    miss_px = stage.outline_px.detach() - true.outline_px
    edge_miss_px = ((miss_px + outlines.edge_ends(miss_px)) / 2 * normals).sum(-1).abs()
    error_px = stage.edge_error_px
    opens = true.opens.nan_to_num()
    return {
        "outline": _outline_loss(stage.outline_px, true.outline_px, size_px),
        "edge_error": (edge_miss_px / error_px + error_px.log()).mean(-1),
        "opens": F.cross_entropy(stage.opens_logits, opens, reduction="none") * opens.amax(-1),
    }


def _of_claimed(
    heads: Heads,
    features: Features,
    stages: list[Stage],
    batch: Example,
    pairs: Pairs,
    true: PartTargets,
) -> dict[str, Tensor]:
    last, at = stages[-1], (pairs.picture, pairs.query)
    found = heads.attributes(last, features.fine, batch.intrinsics)
    cells_px = outlines.cell_centers_px(features.fine)
    prior = outline_prior(last.outline_px[at], features.fine)

    shown = (batch.part_map[pairs.picture] == true.map_value[:, None, None]).float()[:, None]
    trust = torch.where(batch.exact_masks[pairs.picture], 1.0, FILLED_MASK_WEIGHT)
    mask, coarse_mask = (
        F.interpolate(shown, like.shape[2:], mode="area").flatten(1)
        for like in (features.fine, features.coarse)
    )
    coarse = sum(_mask_loss(stage.coarse_mask_logits[at], coarse_mask) for stage in stages)

    handle_px = true.handle_px.nan_to_num()
    apart = (cells_px - handle_px[:, None]).square().sum(-1)
    bump = (-apart / (2 * HANDLE_SIGMA_PX**2)).softmax(-1) * true.handle_px[:, :1].isfinite()
    handles_px = last.outline_px.new_zeros(*last.queries.shape[:2], 2)
    handles_px[at] = handle_px + torch.randn_like(handle_px)
    handle_shape = heads.handle_shape(last.queries, features.fine, handles_px)[at]

    flags = F.binary_cross_entropy_with_logits(
        found.flag_logits[at],
        true.flags.nan_to_num(),
        true.flags.isfinite().float(),
        reduction="sum",
    )
    return {
        "mask": (_mask_loss(found.mask_likeness[at] + prior, mask) * trust).sum(),
        "coarse_mask": (coarse * trust).sum() / len(stages),
        "handle": F.cross_entropy(found.handle_likeness[at] + prior, bump, reduction="sum"),
        "handle_shape": _labelled_l1(handle_shape, true.handle_shape),
        "flags": flags,
        "position": 3 * _labelled_l1(found.position[at], true.position),
        "pose": _labelled_l1(found.pose[at], true.pose),
        "motion": _labelled_l1(found.motion[at], true.motion),
    }


def _mask_loss(logits: Tensor, true: Tensor) -> Tensor:
    belief, cells = logits.sigmoid(), true.sum(-1)
    dice = 1 - (2 * (belief * true).sum(-1) + 1) / (belief.sum(-1) + cells + 1)
    wrong = F.binary_cross_entropy_with_logits(logits, true, reduction="none").sum(-1)
    return dice + wrong / (cells + belief.detach().sum(-1) + 8)


def _labelled_l1(found: Tensor, true: Tensor) -> Tensor:
    return ((found - true.nan_to_num()).abs() * true.isfinite()).sum()
