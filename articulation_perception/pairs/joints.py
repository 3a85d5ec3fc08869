"""From FormNet's answer for one pair to a metric joint, with error bounds and doubts."""

import math
from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry import joints as limits
from articulation_perception.geometry.vectors import distance_to_line
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.pairs.contract import (
    FLOW_TRAVEL_SHARE,
    FLOW_TURN_RAD,
    MIN_TRAVEL_FLOW,
    MODES,
    TOKEN_STEP,
    Detail,
    PairMotions,
    PartPoints,
    PointFlag,
    Summary,
)
from articulation_perception.pairs.flows import FLOW_METHODS
from articulation_perception.pairs.modes import MODE_TYPES, TEMPERATURE, softmax
from articulation_perception.pairs.snapping import snapped

MIN_PROBABILITY = 0.8
"""Of the parent, the type and the side."""
MIN_SWING_PROBABILITY = 0.95
MIN_MEASURED_SHARE = 0.1
TYPICAL_SWING_RAD = 1.5
# From the error that FormNet expects of its flow to bounds that hold nine times in ten.
AXIS_ERROR_SCALE, AXIS_ERROR_FLOOR_RAD = 1.0, 0.03
ORIGIN_ERROR_SCALE, ORIGIN_ERROR_FLOOR_M = 2.0, 0.01
POSITION_ERROR_SCALE = 3.0


@dataclass(frozen=True)
class PairSettings:
    """The defaults are the best; the rest is for `evaluate` to compare."""

    flow_method: str = "rigid"
    snap: bool = True
    fuse: bool = True
    """Whether a detection that coincides with a given part has a say in its joint."""


def measure_pair(
    ids: tuple[int, int],
    pair: tuple[PartPoints, PartPoints],
    answer: PairMotions,
    parent_probability: float,
    settings: PairSettings,
) -> Joint:
    """`ids` and `pair` are the child's, then the parent's."""
    child, radius_m = pair[0], math.hypot(*pair[0].half_size_m)
    tokens_m = child.points_m[::TOKEN_STEP] - child.center_m
    fit = FLOW_METHODS[settings.flow_method]
    motion = fit(tokens_m @ child.rotation / radius_m, _lengthened(answer))
    hinged, moves = motion.type is JointType.REVOLUTE, motion.type is not JointType.FIXED
    axis = child.rotation @ motion.axis
    if moves and settings.snap:
        axis = snapped(axis, *pair)
    opens_chance = 0.5 + 0.5 * math.tanh(answer.details[Detail.OPENS_LOGIT] / 2)
    axis = axis * (1 if opens_chance >= 0.5 or not moves else -1) / math.hypot(*axis)
    origin = motion.origin if hinged else np.array([0, 0, child.half_size_m[2] / radius_m])
    origin_m = child.center_m + child.rotation @ origin * radius_m

    chances = softmax(answer.mode_logits / TEMPERATURE)
    types = dict(zip(JointType, (chances @ MODE_TYPES).clip(0, 1).tolist(), strict=True))
    of_type = chances * MODE_TYPES[:, list(JointType).index(motion.type)]
    side_probability = float(of_type.max() / max(of_type.sum(), 1e-30))
    direction_probability = max(opens_chance, 1 - opens_chance) if moves else 1.0
    swing_known, slides = direction_probability >= MIN_SWING_PROBABILITY, moves and not hinged
    if slides:
        side_probability *= direction_probability
    flow_error, position_error = np.exp(
        answer.details[[Detail.LOG_FLOW_ERROR, Detail.LOG_POSITION_ERROR]].clip(-9, 2)
    ).tolist()
    length = FLOW_TURN_RAD if hinged or not moves else math.hypot(*answer.flow.mean(0), 1e-3)
    slip = flow_error / length
    axis_error_rad = min(AXIS_ERROR_FLOOR_RAD + AXIS_ERROR_SCALE * slip, math.pi / 2)
    origin_error_m = ORIGIN_ERROR_FLOOR_M + ORIGIN_ERROR_SCALE * min(slip, 1.0) * radius_m
    unseen_hinge = hinged and _hinge_unseen(child, axis, origin_m)
    if unseen_hinge:
        origin_error_m = max(origin_error_m, 2 * radius_m)

    unit = (1.0 if hinged else radius_m) * moves
    position = unit * float(np.clip(answer.details[Detail.POSITION], 0, math.pi))
    travel = TYPICAL_SWING_RAD if hinged else motion.travel / FLOW_TRAVEL_SHARE
    too_loose = limits.too_loose(hinged, axis_error_rad, origin_error_m)
    doubts = {
        Doubt.NO_DEPTH: child.summary[Summary.MEASURED_SHARE] < MIN_MEASURED_SHARE,
        Doubt.HINGE_OUT_OF_VIEW: unseen_hinge,
        Doubt.SIDE_UNCLEAR: side_probability < MIN_PROBABILITY or (slides and not swing_known),
        Doubt.TYPE_UNCLEAR: types[motion.type] < MIN_PROBABILITY,
        Doubt.IMPRECISE: moves and too_loose and not unseen_hinge,
        Doubt.PARENT_UNCLEAR: parent_probability < MIN_PROBABILITY,
    }
    return Joint(
        parent=ids[1],
        child=ids[0],
        type=motion.type,
        type_probabilities=types,
        axis=axis,
        origin_m=origin_m,
        axis_error_rad=axis_error_rad * moves,
        origin_error_m=origin_error_m if moves else ORIGIN_ERROR_FLOOR_M,
        side_probability=side_probability,
        swing_known=swing_known,
        position=position,
        position_error=unit * POSITION_ERROR_SCALE * position_error,
        lower_limit=0.0,
        upper_limit=max(position, unit * travel),
        doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
        parent_probability=parent_probability,
    )


def _lengthened(answer: PairMotions) -> Floats:
    """Unsure of a slide's direction, FormNet shortens its flow, until it would pass for none."""
    chances, flow = softmax(answer.mode_logits), answer.flow.astype(float)
    slides = MODE_TYPES[:, list(JointType).index(JointType.PRISMATIC)]
    if chances @ slides >= (chances @ MODE_TYPES).max() - 1e-9:
        axis = MODES[(chances * slides).argmax()].axis
        flow[:, axis] += max(0.0, MIN_TRAVEL_FLOW - math.hypot(*flow.mean(0)))
    return flow


def _hinge_unseen(child: PartPoints, axis: Floats, origin_m: Floats) -> bool:
    """Whether the picture ends along most of the rim that is nearest to the hinge."""
    rim = child.flags[:, PointFlag.RIM] > 0
    apart_m = distance_to_line(child.points_m[::TOKEN_STEP][rim], origin_m, axis)
    return bool(child.flags[rim, PointFlag.CUT_OFF][np.argsort(apart_m)[:4]].mean() > 0.5)
