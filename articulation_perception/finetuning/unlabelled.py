"""What the labels leave out is taken from the starting model, so that it is not unlearnt.

The model often finds a part in only some views of a picture. What it says there, if the views
agree, becomes a label for all of them. A door whose hinge stays unknown is learnt as "either side".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from articulation_perception.arrays import Floats
from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH, Detections, Flag, Opens
from articulation_perception.finetuning.views import Seen
from articulation_perception.io.labels import PartLabel
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.training import matching
from articulation_perception.training.samples import Sample
from articulation_perception.training.targets import MIRRORED_OPENS, Example, example

MIN_IOU = 0.6
MIN_WEIGHT = 0.5
"""The sum of the model's beliefs in a part, over all views."""
SURE = 0.85
MAX_HANDLE_SPREAD = 0.01
"""Of the picture's width."""
MAX_SHARE_LABELLED = 0.3
"""A find that labels cover more of is a piece of a labelled part, or several of them as one."""
_MIRRORED = [MIRRORED_OPENS.get(opens, opens) for opens in Opens]


class Opinion(NamedTuple):
    """Of one part in one view, told of the picture itself."""

    belief: float
    opens: Floats
    flags: Floats
    handle_px: Floats


def completed_examples(
    sample: Sample, views: Sequence[Seen], teacher: OpdFormer, fully_labelled: bool
) -> list[Example]:
    """One for each view. Unless `fully_labelled`, sure finds that nobody labelled are ignored."""
    opinions: list[list[Opinion]] = [[] for _ in sample.parts]
    strangers_px = []
    for seen in views:
        with torch.no_grad():
            intrinsics = torch.from_numpy(seen.example.intrinsics)[None]
            answer = teacher.heads(seen.encoded.features(teacher.trunk), intrinsics)
        found = Detections(*(column[0] for column in answer))
        boxes = matching.bounds_px(found.outline_px, torch.tensor([INPUT_WIDTH, INPUT_HEIGHT]))
        true = torch.from_numpy(seen.example.parts.bounds_px[: seen.example.count])
        shared = matching.overlaps(true[None], boxes[None])[0]
        ious = shared / (matching.area(true)[:, None] + matching.area(boxes) - shared)
        beliefs = found.class_logits.softmax(-1)
        for row, near in enumerate(ious > MIN_IOU):
            kind, number = seen.example.parts.class_index[row], seen.example.parts.map_value[row]
            belief, query = (beliefs[:, int(kind)] * near).max(0)
            one = Detections(*(column[query] for column in found))
            opinions[int(number) - 1].append(_opinion(float(belief), one, seen))
        apart = shared.sum(0) < MAX_SHARE_LABELLED * matching.area(boxes)
        strangers_px.append(boxes[apart & (beliefs[:, -1] < 0.5) & (not fully_labelled)].numpy())

    width = sample.camera.width
    parts = tuple(completed(*pair, width) for pair in zip(sample.parts, opinions, strict=True))
    return [
        _ignoring(example(replace(sample, parts=parts), seen.view), boxes_px)._replace(
            color_rgb=seen.example.color_rgb
        )
        for seen, boxes_px in zip(views, strangers_px, strict=True)
    ]


def completed(part: PartLabel, opinions: Sequence[Opinion], width_px: int) -> PartLabel:
    if sum(opinion.belief for opinion in opinions) < MIN_WEIGHT:
        return part
    beliefs, all_opens, all_flags, handles_px = map(np.array, zip(*opinions, strict=True))
    opens, flags = (np.average(rows, 0, beliefs) for rows in (all_opens, all_flags))
    guesses: dict[str, object] = {}
    if opens.max() > SURE:
        guesses["opens"] = Opens(int(opens.argmax()))
    for name, flag in (("open", Flag.OPEN), ("toward", Flag.TOWARD), ("room_door", Flag.ROOM_DOOR)):
        if max(flags[flag], 1 - flags[flag]) > SURE:
            guesses[name] = bool(flags[flag] > 0.5)
    weights = beliefs * all_flags[:, Flag.HAS_HANDLE]
    agree = np.linalg.norm(handles_px - handles_px[:, None], axis=-1) < MAX_HANDLE_SPREAD * width_px
    best = weights * agree[(agree @ weights).argmax()]
    if best.sum() > beliefs.sum() / 2 and part.has_handle is not False:
        guesses |= {"handle_px": np.average(handles_px, 0, best), "has_handle": True}
    missing = {name: value for name, value in guesses.items() if getattr(part, name) is None}
    return replace(part, **missing)  # type: ignore[arg-type]


def _opinion(belief: float, one: Detections, seen: Seen) -> Opinion:
    opens = one.opens_logits.softmax(-1).numpy()
    x, y, w = np.linalg.solve(seen.view.homography, [*one.handle_px.tolist(), 1])
    flags = one.flag_logits.sigmoid().numpy()
    return Opinion(
        belief, opens[_MIRRORED] if seen.view.mirrored else opens, flags, np.array([x, y]) / w
    )


def _ignoring(true: Example, boxes_px: Floats) -> Example:
    rows_px = np.concatenate([true.ignore_px, boxes_px])
    filled_first = np.argsort(~rows_px.any(1), kind="stable")
    return true._replace(ignore_px=rows_px[filled_first[: len(true.ignore_px)]])
