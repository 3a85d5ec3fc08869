"""From FormNet's answers for pairs to metric joints, with error bounds and doubts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry import joints as limits
from articulation_perception.geometry.vectors import distance_to_line, length, times, unit
from articulation_perception.joint import Doubt, Joint
from articulation_perception.pairs.contract import (
    FLOW_TRAVEL_SHARE,
    FLOW_TURN_RAD,
    MIN_TRAVEL_FLOW,
    MODES,
    RIM_POINTS,
    TOKEN_STEP,
    Detail,
    PairMotions,
    PartPoints,
    PointFlag,
    Summary,
)
from articulation_perception.pairs.flows import FLOW_METHODS
from articulation_perception.pairs.modes import (
    FIXED,
    MODE_TYPES,
    PRISMATIC,
    REVOLUTE,
    TEMPERATURE,
    TYPES,
    softmax,
)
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

_MODE_AXES = np.eye(3)[[mode.axis for mode in MODES]]


@dataclass(frozen=True)
class PairSettings:
    """The defaults are the best; the rest is for `evaluate` to compare."""

    flow_method: str = "rigid"
    snap: bool = True
    fuse: bool = True
    """Whether a detection that coincides with a given part has a say in its joint."""


def measure_pairs(
    ids: Sequence[tuple[int, int]],
    pairs: tuple[PartPoints, PartPoints],
    answers: PairMotions,
    parent_chance: Floats,
    settings: PairSettings,
) -> list[Joint]:
    """All have a row for each pair. `ids` and `pairs` are the child's, then the parent's."""
    children, details = pairs[0], answers.details.T.astype(float)
    radius_m = length(children.half_size_m.astype(float))
    tokens_m = children.points_m[:, ::TOKEN_STEP] - children.center_m[:, None]
    fit = FLOW_METHODS[settings.flow_method]
    motion = fit(tokens_m @ children.rotation / radius_m[:, None, None], _lengthened(answers))
    hinged, slides, moves = motion.kind == REVOLUTE, motion.kind == PRISMATIC, motion.kind != FIXED
    axis = times(children.rotation, motion.axis)
    if settings.snap:
        axis = np.where(moves[:, None], snapped(axis, *pairs), axis)
    opens_chance = np.where(moves, 0.5 + 0.5 * np.tanh(details[Detail.OPENS_LOGIT] / 2), 1.0)
    axis = unit(axis) * np.where(opens_chance >= 0.5, 1, -1)[:, None]
    local_m = motion.origin * radius_m[:, None]
    local_m[:, 2] += ~hinged * children.half_size_m[:, 2]
    origin_m = children.center_m + times(children.rotation, local_m)

    chances = softmax(answers.mode_logits / TEMPERATURE)
    of_type = chances * MODE_TYPES.T[motion.kind]
    direction_chance = np.maximum(opens_chance, 1 - opens_chance)
    side_chance = of_type.max(1) / np.maximum(of_type.sum(1), 1e-30)
    side_chance *= np.where(slides, direction_chance, 1.0)
    swing_known = direction_chance >= MIN_SWING_PROBABILITY
    flow_error, position_error = np.exp(
        details[[Detail.LOG_FLOW_ERROR, Detail.LOG_POSITION_ERROR]].clip(-9, 2)
    )
    slip = flow_error / np.where(
        slides, np.hypot(length(answers.flow.mean(1)), 1e-3), FLOW_TURN_RAD
    )
    axis_error_rad = np.minimum(AXIS_ERROR_FLOOR_RAD + AXIS_ERROR_SCALE * slip, math.pi / 2) * moves
    origin_error_m = ORIGIN_ERROR_SCALE * np.minimum(slip, 1.0) * radius_m * moves
    unseen_hinge = hinged & _hinges_unseen(children, axis, origin_m)
    origin_error_m = np.maximum(ORIGIN_ERROR_FLOOR_M + origin_error_m, unseen_hinge * 2 * radius_m)

    scale = np.where(hinged, 1.0, radius_m) * moves
    position = scale * details[Detail.POSITION].clip(0, math.pi)
    travel = np.where(hinged, TYPICAL_SWING_RAD, motion.travel / FLOW_TRAVEL_SHARE)
    upper_limit = np.maximum(position, scale * travel)
    doubts = {
        Doubt.NO_DEPTH: children.summary[:, Summary.MEASURED_SHARE] < MIN_MEASURED_SHARE,
        Doubt.HINGE_OUT_OF_VIEW: unseen_hinge,
        Doubt.SIDE_UNCLEAR: (side_chance < MIN_PROBABILITY) | (slides & ~swing_known),
        Doubt.TYPE_UNCLEAR: of_type.sum(1) < MIN_PROBABILITY,
        Doubt.IMPRECISE: limits.too_loose(hinged, axis_error_rad, origin_error_m) & ~unseen_hinge,
        Doubt.PARENT_UNCLEAR: parent_chance < MIN_PROBABILITY,
    }
    types = (chances @ MODE_TYPES).clip(0, 1).tolist()
    return [
        Joint(
            parent=parent,
            child=child,
            type=TYPES[motion.kind[i]],
            type_probabilities=dict(zip(TYPES, types[i], strict=True)),
            axis=axis[i],
            origin_m=origin_m[i],
            axis_error_rad=float(axis_error_rad[i]),
            origin_error_m=float(origin_error_m[i]),
            side_probability=float(side_chance[i]),
            swing_known=bool(swing_known[i]),
            position=float(position[i]),
            position_error=float(scale[i] * POSITION_ERROR_SCALE * position_error[i]),
            lower_limit=0.0,
            upper_limit=float(upper_limit[i]),
            doubts=tuple(doubt for doubt, holds in doubts.items() if holds[i]),
            parent_probability=float(parent_chance[i]),
        )
        for i, (child, parent) in enumerate(ids)
    ]


def _lengthened(answers: PairMotions) -> Floats:
    """Unsure of a slide's direction, FormNet shortens its flow, until it would pass for none."""
    chances, flow = softmax(answers.mode_logits), answers.flow.astype(float)
    types = chances @ MODE_TYPES
    slides = types[:, PRISMATIC] >= types.max(1) - 1e-9
    missing = slides * np.maximum(MIN_TRAVEL_FLOW - length(flow.mean(1)), 0)
    directions = _MODE_AXES[(chances * MODE_TYPES[:, PRISMATIC]).argmax(1)]
    return flow + (missing[:, None] * directions)[:, None]


def _hinges_unseen(children: PartPoints, axis: Floats, origin_m: Floats) -> Array:
    """Whether the picture ends along most of the rim that is nearest to each hinge."""
    rim_m = children.points_m[:, :RIM_POINTS:TOKEN_STEP]
    nearest = distance_to_line(rim_m, origin_m[:, None], axis[:, None]).argsort(1)[:, :4]
    return np.take_along_axis(children.flags[..., PointFlag.CUT_OFF], nearest, 1).sum(1) > 2
