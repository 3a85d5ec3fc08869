"""From a sighting and its plane to a metric part and joint, with error bounds and doubts."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.calibration import Calibration
from articulation_perception.contract import Flag, Opens
from articulation_perception.frame import Frame
from articulation_perception.geometry import position
from articulation_perception.geometry.bounds import error_bounds
from articulation_perception.geometry.face import face_box, motion_in_face
from articulation_perception.geometry.handle import lift_handle
from articulation_perception.geometry.surface import Source, Surface
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Box, Part, PartClass
from articulation_perception.sighting import Sighting

MIN_TYPE_PROBABILITY = 0.8
MIN_SIDE_PROBABILITY = 0.95
"""Doors between 0.85 and this were wrong one time in five; those above, one in forty."""
MIN_DIRECTION_PROBABILITY = 0.85
MAX_AXIS_ERROR_RAD = np.radians(15)
MAX_ORIGIN_ERROR_M = 0.10
PLAUSIBLE_SIDE_M = (0.03, 3.2)
ROOM_DOOR_SIZE_M = (0.66, 1.75)
CLOSED_ERROR_RAD, CLOSED_ERROR_M = 0.05, 0.01
SWING_RAD = {Opens.TOP: 1.5, Opens.RIGHT: 1.65, Opens.BOTTOM: 1.5, Opens.LEFT: 1.65}
DRAWER_TRAVEL_M = 0.3
SLIDE_SHARE = 0.9

_HINGED = slice(Opens.TOP, Opens.LEFT + 1)
_SLIDING = slice(Opens.OUT, Opens.SLIDE + 1)


def measure_part(part_id: int, frame: Frame, seen: Sighting, surface: Surface) -> Part:
    plane = surface.plane
    box = face_box(plane.lift(frame.camera.rays(seen.outline_px)), plane.normal, seen.unseen_edges)
    large = bool((box.size_m[:2] > ROOM_DOOR_SIZE_M).all())
    return Part(
        id=part_id,
        part_class=seen.part_class,
        score=seen.score,
        outline_px=seen.outline_px,
        bounds_px=seen.bounds_px,
        mask_logits=seen.mask_logits,
        box=box,
        cut_off=bool(seen.unseen_edges.any()),
        handle=lift_handle(frame, seen.handle, plane, box) if seen.handle else None,
        room_door=seen.part_class is PartClass.DOOR and (large or seen.says(Flag.ROOM_DOOR)),
    )


def measure_joint(
    frame: Frame, seen: Sighting, surface: Surface, part: Part, calibration: Calibration
) -> Joint:
    """The joint's parent is left 0, for `hang_on_bodies`."""
    chances, box = seen.opens_probabilities, part.box
    hinged_chance = float(min(chances[_HINGED].sum(), 1.0))
    hinged = hinged_chance > 0.5
    choices = _HINGED if hinged else _SLIDING
    opens = Opens(choices.start + int(chances[choices].argmax()))
    side_probability = float(chances[opens] / chances[choices].sum())

    # A closed part opens toward whoever sees it, unless it is a room door.
    positive_chance = 1.0
    if opens is Opens.SLIDE:
        positive_chance = seen.flag_probabilities[Flag.SLIDES_RIGHT]
    elif hinged and seen.says(Flag.OPEN):
        positive_chance = seen.flag_probabilities[Flag.TOWARD]
    elif hinged:
        # It may yet be wide open and seen from inside.
        opened, toward = seen.flag_probabilities[[Flag.OPEN, Flag.TOWARD]]
        positive_chance = 1 - opened * (1 - toward)
    direction_probability = float(max(positive_chance, 1 - positive_chance))
    closed_room_door = hinged and part.room_door and not seen.says(Flag.OPEN)
    if opens is Opens.SLIDE:
        side_probability *= direction_probability

    axis, origin_m = motion_in_face(opens, box.size_m, positive_chance > 0.5)
    if surface.source is Source.GUESS:
        axis, origin_m = _regressed_motion(seen, axis, origin_m)
    axis, origin_m = box.rotation @ axis, box.face_center_m + box.rotation @ origin_m
    axis_error_rad, origin_error_m = error_bounds(frame.camera, seen, surface.plane, opens, part)
    axis_error_rad = min(axis_error_rad * calibration.axis_error_scale, np.pi / 2)
    origin_error_m *= calibration.origin_error_scale

    unseen_hinge = hinged and bool(seen.unseen_edges[opens])
    if unseen_hinge:
        origin_error_m = max(origin_error_m, float(box.size_m.max()))
    plausible = (
        PLAUSIBLE_SIDE_M[0] < box.size_m[:2].min() and box.size_m.max() < PLAUSIBLE_SIDE_M[1]
    )
    loose = too_loose(hinged, axis_error_rad, origin_error_m)
    doubts = {
        Doubt.NO_DEPTH: surface.source is Source.GUESS,
        Doubt.HINGE_OUT_OF_VIEW: unseen_hinge,
        # Nobody takes a room door's swing for granted; `swing_known` speaks for it.
        Doubt.SIDE_UNCLEAR: side_probability < MIN_SIDE_PROBABILITY
        or (direction_probability < MIN_DIRECTION_PROBABILITY and not part.room_door),
        Doubt.TYPE_UNCLEAR: max(hinged_chance, 1 - hinged_chance) < MIN_TYPE_PROBABILITY
        or (opens is Opens.OUT) != (seen.part_class is PartClass.DRAWER),
        Doubt.IMPRECISE: not plausible
        or (loose and not unseen_hinge and surface.source is not Source.GUESS),
    }
    opened, opened_error = _position(frame, seen, surface, box, opens, axis, origin_m)
    return Joint(
        parent=0,
        child=part.id,
        type=JointType.REVOLUTE if hinged else JointType.PRISMATIC,
        type_probabilities={
            JointType.FIXED: 0.0,
            JointType.REVOLUTE: hinged_chance,
            JointType.PRISMATIC: 1 - hinged_chance,
        },
        axis=axis,
        origin_m=origin_m,
        axis_error_rad=axis_error_rad,
        origin_error_m=origin_error_m,
        side_probability=side_probability,
        swing_known=direction_probability >= MIN_DIRECTION_PROBABILITY and not closed_room_door,
        position=opened,
        position_error=opened_error,
        lower_limit=0.0,
        upper_limit=max(opened, _typical_limit(opens, box)),
        doubts=tuple(doubt for doubt, holds in doubts.items() if holds),
    )


def too_loose(hinged: bool, axis_error_rad: float, origin_error_m: float) -> bool:
    return axis_error_rad > MAX_AXIS_ERROR_RAD or (hinged and origin_error_m > MAX_ORIGIN_ERROR_M)


def _regressed_motion(seen: Sighting, axis: Floats, origin_m: Floats) -> tuple[Floats, Floats]:
    """The motion head's answer, unless it has averaged over hinges or chosen another one."""
    regressed = seen.motion_in_face[:3]
    if regressed @ axis < 0.7:
        return axis, origin_m
    return regressed / np.linalg.norm(regressed), seen.motion_in_face[3:]


def _position(
    frame: Frame,
    seen: Sighting,
    surface: Surface,
    box: Box,
    opens: Opens,
    axis: Floats,
    origin_m: Floats,
) -> tuple[float, float]:
    hinged = opens in SWING_RAD
    if not seen.says(Flag.OPEN):
        return 0.0, CLOSED_ERROR_RAD if hinged else CLOSED_ERROR_M
    guess_rad, guess_m = min(float(seen.position[0]), np.pi), float(seen.position[1])
    if opens is Opens.SLIDE or surface.source is Source.GUESS:
        wide = 2.0
        if hinged:
            return guess_rad, wide * position.GUESS_ERROR_RAD
        return guess_m, wide * position.GUESS_ERROR_M
    points_m = position.surroundings_m(frame, seen)
    if hinged:
        return position.opening_angle(points_m, box, axis, origin_m, guess_rad)
    return position.opening_travel(points_m, box, guess_m)


def _typical_limit(opens: Opens, box: Box) -> float:
    if opens is Opens.SLIDE:
        return SLIDE_SHARE * float(box.size_m[0])
    return SWING_RAD.get(opens, DRAWER_TRAVEL_M)
