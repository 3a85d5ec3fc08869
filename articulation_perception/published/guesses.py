"""What is scored: a published network's own answer, or any model's through the pipeline."""

from typing import TYPE_CHECKING

import numpy as np

from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.published.design import CLASS_ORDER, PER_PART, TYPE_ORDER
from articulation_perception.published.metrics import MAX_GUESSES, Guesses

if TYPE_CHECKING:
    from articulation_perception.published.answers import Answers
    from articulation_perception.published.opdformer import PublishedOpdFormer


def measured(graph: Graph) -> Guesses:
    bounds_px = np.reshape([part.bounds_px for part in graph.parts], (-1, 4))
    return Guesses(
        scores=np.array([part.score for part in graph.parts]),
        classes=np.array([CLASS_ORDER.index(part.part_class) for part in graph.parts]),
        types=np.array([TYPE_ORDER.index(joint.type) for joint in graph.joints]),
        boxes_px=np.hstack([bounds_px[:, :2] + 0.5, bounds_px[:, 2:] - bounds_px[:, :2]]),
        axes=np.array([joint.axis for joint in graph.joints]),
        origins_m=np.array([joint.origin_m for joint in graph.joints]),
    )


def regressed(network: "PublishedOpdFormer", frame: Frame) -> Guesses:
    import torch

    device = network.trunk.mean.device
    pictures = (torch.tensor(one[None], device=device) for one in (frame.color_rgb, frame.depth_m))
    with torch.no_grad():
        answers = network.heads.answers(network.trunk(*pictures))
    guesses = best_guesses(answers, frame.depth_m.shape)
    return guesses if network.design.variant == PER_PART else guesses._replace(T_object_camera=None)


def best_guesses(answers: "Answers", size: tuple[int, ...]) -> Guesses:
    """As in the paper: the likeliest pairs of a query and a class, each with its mask's box."""
    import cv2
    from torch.nn import functional as F

    from articulation_perception.published.answers import Answers, mask_quality

    chances = answers.class_logits[0].softmax(-1)[:, :-1].flatten()
    chances, best = chances.topk(min(MAX_GUESSES, len(chances)))
    found = Answers(*(column[0, best // len(CLASS_ORDER)] for column in answers))
    mask_logits = F.interpolate(found.mask_logits[None], size, mode="bilinear")[0]
    T_object_camera = np.tile(np.eye(4), (len(best), 1, 1))
    T_object_camera[:, :3] = found.pose.unflatten(-1, (4, 3)).mT.cpu().numpy()
    return Guesses(
        scores=(chances * mask_quality(mask_logits)).cpu().numpy(),
        classes=(best % len(CLASS_ORDER)).cpu().numpy(),
        types=found.type_logits.argmax(-1).cpu().numpy(),
        boxes_px=np.array([cv2.boundingRect(m) for m in (mask_logits > 0).byte().cpu().numpy()]),
        axes=found.axis.cpu().numpy(),
        origins_m=found.origin_m.cpu().numpy(),
        T_object_camera=T_object_camera,
    )
