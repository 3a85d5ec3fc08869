"""From sightings and their planes to metric joints, with error bounds and doubts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.calibration import Calibration
from articulation_perception.contract import Flag, Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry.bounds import error_bounds
from articulation_perception.geometry.face import motion_in_face
from articulation_perception.geometry.hidden import edges_hidden
from articulation_perception.geometry.position import positions
from articulation_perception.geometry.surface import Source, Surfaces
from articulation_perception.geometry.vectors import dot, times, unit
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Box, Part, PartClass
from articulation_perception.sighting import Sightings

MIN_PART_SCORE = 0.7
"""Otherwise faultless finds between 0.5 and this matched no part three times in ten."""
MIN_TYPE_PROBABILITY = 0.8
MIN_SIDE_PROBABILITY = 0.95
"""Doors between 0.85 and this were wrong one time in five; those above, one in forty."""
MIN_DIRECTION_PROBABILITY = 0.85
MAX_AXIS_ERROR_RAD = np.radians(15)
MAX_ORIGIN_ERROR_M = 0.10
PLAUSIBLE_SIDE_M = (0.03, 3.2)
SWING_RAD = {Opens.TOP: 1.5, Opens.RIGHT: 1.65, Opens.BOTTOM: 1.5, Opens.LEFT: 1.65}
DRAWER_TRAVEL_M = 0.3
SLIDE_SHARE = 0.9

_HINGED = np.array([opens in SWING_RAD for opens in Opens])


class _Ways(NamedTuple):
    """How each part most likely opens."""

    hinged_chance: Floats
    opens: Array
    side_chance: Floats
    positive_chance: Floats
    """As `motion_in_face` means it."""


def measure_joints(
    frame: Frame,
    seen: Sightings,
    surfaces: Surfaces,
    boxes: Box,
    parts: Sequence[Part],
    calibration: Calibration,
) -> list[Joint]:
    """Each joint's parent is left 0, for `hang_on_bodies`."""
    hinged_chance, opens, side_chance, positive_chance = _likeliest_ways(seen)
    hinged, guessed = _HINGED[opens], surfaces.sources == Source.GUESS
    direction_known = np.maximum(positive_chance, 1 - positive_chance) >= MIN_DIRECTION_PROBABILITY
    room_door = np.array([part.room_door for part in parts])

    axis, origin_m = motion_in_face(opens, boxes.size_m, positive_chance > 0.5)
    # Without depth the motion head answers, unless it has averaged over hinges or chosen another.
    regressed = guessed & (dot(seen.motion_in_face[:, :3], axis) >= 0.7)
    axis[regressed] = unit(seen.motion_in_face[regressed, :3])
    origin_m[regressed] = seen.motion_in_face[regressed, 3:]
    origin_m[:, 2] += boxes.size_m[:, 2] / 2
    axis, origin_m = times(boxes.rotation, axis), boxes.center_m + times(boxes.rotation, origin_m)

    axis_error_rad, origin_error_m = error_bounds(frame.camera, seen, surfaces.planes, opens, boxes)
    axis_error_rad = np.minimum(axis_error_rad * calibration.axis_error_scale, np.pi / 2)
    hidden = ~guessed & edges_hidden(frame, seen.outline_px, surfaces.planes, opens % 4)
    unseen_hinge = hinged & (hidden | seen.unseen_edges[np.arange(len(opens)), opens % 4])
    longest_m = boxes.size_m.max(1)
    origin_error_m *= calibration.origin_error_scale
    # A slide's origin is the middle of its face, which is unknown until all of that is seen.
    unseen_origin = np.where(hinged, unseen_hinge, seen.unseen_edges.any(1))
    origin_error_m = np.maximum(origin_error_m, unseen_origin * longest_m)

    shortest_m = boxes.size_m[:, :2].min(1)
    plausible = (shortest_m > PLAUSIBLE_SIDE_M[0]) & (longest_m < PLAUSIBLE_SIDE_M[1])
    loose = too_loose(hinged, axis_error_rad, origin_error_m)
    doubts = {
        Doubt.NO_DEPTH: guessed,
        Doubt.HINGE_OUT_OF_VIEW: unseen_hinge,
        # Nobody takes a room door's swing for granted; `swing_known` speaks for it.
        Doubt.SIDE_UNCLEAR: (side_chance < MIN_SIDE_PROBABILITY) | ~(direction_known | room_door),
        Doubt.TYPE_UNCLEAR: (np.maximum(hinged_chance, 1 - hinged_chance) < MIN_TYPE_PROBABILITY)
        | ((opens == Opens.OUT) != seen.is_a(PartClass.DRAWER)),
        Doubt.IMPRECISE: ~plausible | (loose & ~unseen_hinge & ~guessed),
    }
    swing_known = direction_known & ~(hinged & room_door & ~seen.says(Flag.OPEN))
    opened, opened_error = positions(frame, seen, boxes, opens, ~guessed, axis, origin_m)
    return [
        Joint(
            parent=0,
            child=part.id,
            type=JointType.REVOLUTE if hinged[i] else JointType.PRISMATIC,
            type_probabilities={
                JointType.FIXED: 0.0,
                JointType.REVOLUTE: float(hinged_chance[i]),
                JointType.PRISMATIC: float(1 - hinged_chance[i]),
            },
            axis=axis[i],
            origin_m=origin_m[i],
            axis_error_rad=float(axis_error_rad[i]),
            origin_error_m=float(origin_error_m[i]),
            side_probability=float(side_chance[i]),
            swing_known=bool(swing_known[i]),
            position=float(opened[i]),
            position_error=float(opened_error[i]),
            lower_limit=0.0,
            upper_limit=max(float(opened[i]), _typical_limit(Opens(opens[i]), part.box)),
            doubts=tuple(doubt for doubt, holds in doubts.items() if holds[i]),
        )
        for i, part in enumerate(parts)
    ]


def too_loose(hinged: Any, axis_error_rad: Any, origin_error_m: Any) -> Any:
    """Of one joint, or of arrays."""
    return (axis_error_rad > MAX_AXIS_ERROR_RAD) | (hinged & (origin_error_m > MAX_ORIGIN_ERROR_M))


def _likeliest_ways(seen: Sightings) -> _Ways:
    hinged_chance = np.minimum(seen.opens_probabilities @ _HINGED, 1.0)
    hinged = hinged_chance > 0.5
    of_type = seen.opens_probabilities * (hinged[:, None] == _HINGED)
    opens, side_chance = of_type.argmax(1), of_type.max(1) / of_type.sum(1)
    flags = seen.flag_probabilities.T
    # A closed part opens toward whoever sees it, but it may yet be wide open and seen from inside.
    opened = np.where(seen.says(Flag.OPEN), 1.0, flags[Flag.OPEN])
    positive_chance = np.where(hinged, 1 - opened * (1 - flags[Flag.TOWARD]), 1.0)
    slides, right = opens == Opens.SLIDE, flags[Flag.SLIDES_RIGHT]
    side_chance *= np.where(slides, np.maximum(right, 1 - right), 1.0)
    return _Ways(hinged_chance, opens, side_chance, np.where(slides, right, positive_chance))


def _typical_limit(opens: Opens, box: Box) -> float:
    if opens is Opens.SLIDE:
        return SLIDE_SHARE * float(box.size_m[0])
    return SWING_RAD.get(opens, DRAWER_TRAVEL_M)
