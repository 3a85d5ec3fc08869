"""What a part looks like over many views: its class, how it opens, and how far it stands open.

Views of one part make the same mistakes. So they are averaged, not multiplied: many unsure views
never add up to a sure one.
"""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.position import CLOSED_ERROR_M, CLOSED_ERROR_RAD
from articulation_perception.geometry.vectors import dot
from articulation_perception.tracking.faces import Gap, Sight
from articulation_perception.tracking.fusion import gains
from articulation_perception.tracking.kinds import AXES, HINGED, KINDS, OUT, TO_HINGE
from articulation_perception.tracking.tracks import Tracks
from articulation_perception.tracking.views import Views

PER_SIGHT = 0.45
"""What is left of a view's weight for a hidden edge, and twice so for a cut one."""
MAX_PROBABILITY = 0.998
SURE_LOG_ODDS, UNSURE_LOG_ODDS = 3.0, 0.5
"""Of the sign of a hinge's axis."""
OVERTURN_SHARE = 0.66
"""Of the views, to call a closed part open or an open one closed although it has not moved."""
MAX_AJAR_RAD = 0.5
"""A door that looked closed and moves inward by more than this opens that way."""

_SLIDING_AXES = AXES * ~HINGED[:, None]
_SAME_TYPE = HINGED[:, None] == HINGED
_CLASS_INDICES = np.arange(3)


class Opening(NamedTuple):
    """How each track opens, by its motion if that was seen, or else by its looks."""

    kind: Array
    sign: Floats
    """Of the kind's axis."""
    position: Floats


def add_looks(tracks: Tracks, views: Views, gap: Gap) -> None:
    looks, hinged = tracks.looks, views.hinged > 0
    quality = PER_SIGHT ** (Sight.PLAIN.value - gap.sight).sum(1)
    gain = gains(looks.weight, quality)
    looks.score += gain * (views.score - looks.score)
    looks.classes += gain[:, None] * (
        (views.class_index[:, None] == _CLASS_INDICES) - looks.classes
    )
    looks.room_door += gain * (views.room_door - looks.room_door)
    looks.swing_known += gain * (views.swing_known - looks.swing_known)
    looks.from_behind = gap.from_behind
    gain = gains(looks.reach_weight, np.where(views.reach_seen, 1.0, 1e-3))
    looks.reach_m += gain * (views.reach_m - looks.reach_m)
    gain = gains(looks.precision, quality / (views.edge_sigma_m * views.turn_sigma_rad + 1e-9))
    looks.implausible += gain * (views.imprecise - looks.implausible)
    _add_kind(tracks, views, hinged, quality)
    _add_position(tracks, views, hinged, quality)


def kind_probabilities(tracks: Tracks) -> Floats:
    chances = np.exp(tracks.looks.kind_logits)
    return chances / chances.sum(1, keepdims=True)


def opening(tracks: Tracks) -> Opening:
    looks, motions = tracks.looks, tracks.motions
    looked = looks.kind_logits.argmax(1)
    kind = np.where(motions.seen, motions.kind, looked)
    hinged = HINGED[kind]
    # A closed part can only open, so its motion says which way that is, whatever later views say.
    by_looks = (kind == looked) & (looks.stood_open | ~motions.seen)
    sign = np.where(by_looks & (dot(looks.lean, AXES[kind]) < 0), -1.0, 1.0)
    start = looks.start_of(hinged) * looks.stood_open
    if not motions.axis.any():
        return Opening(kind, sign, start)
    extremes = motions.extremes * sign[:, None]
    back, forth = -extremes.min(1), extremes.max(1)
    either_way = (kind > OUT) | hinged & ((looks.room_door > 0.5) | (back > MAX_AJAR_RAD))
    mistaken = either_way & (back > forth) & ~looks.stood_open
    sign, back = np.where(mistaken, -sign, sign), np.where(mistaken, forth, back)
    # It cannot close further than closed. What is within its error is not held against the start.
    start = np.where(motions.seen & (back > start + 3 * motions.travel_sigma), back, start)
    travel = motions.travel * (kind == motions.kind)
    return Opening(kind, sign, np.maximum(start + sign * travel, 0))


def _add_kind(tracks: Tracks, views: Views, hinged: Array, quality: Floats) -> None:
    faces, looks = tracks.faces, tracks.looks
    axis, origin_m = faces.local(views.axis), faces.local(views.origin_m - views.faces.center_m)
    fit = np.where(hinged[:, None], origin_m @ TO_HINGE.T, np.abs(axis @ _SLIDING_AXES.T))
    kind = fit.argmax(1)
    type_chance = np.minimum(views.type_probability, MAX_PROBABILITY)
    side_chance = np.minimum(views.side_probability, MAX_PROBABILITY)
    # A sliding door's side is the sign of its axis.
    slides = kind > OUT
    sure = np.where(views.swing_known + views.room_door, SURE_LOG_ODDS, UNSURE_LOG_ODDS)
    sure = np.where(slides, _log_odds(side_chance), sure)
    chance = type_chance * np.where(slides, MAX_PROBABILITY, side_chance)
    same_type = (type_chance - chance) / np.where(hinged, 3, 2)
    other_type = (1 - type_chance) / np.where(hinged, 3, 4)
    chances = np.where(_SAME_TYPE[kind], same_type[:, None], other_type[:, None])
    logits = np.log(np.where(kind[:, None] == KINDS, chance[:, None], chances))
    # A view that shows the handle knows the side, and should outweigh those that do not.
    gain = gains(looks.kind_weight, quality * _log_odds(chance))[:, None]
    before = looks.kind_logits.argmax(1)
    looks.kind_logits += gain * (logits - looks.kind_logits)
    after = looks.kind_logits.argmax(1)
    looks.lean, axis = _rehinged(looks.lean, before, after), _rehinged(axis, kind, after)
    looks.lean += gain * (axis * sure[:, None] - looks.lean)


def _rehinged(axis: Floats, kind: Array, new_kind: Array) -> Floats:
    """A door that opens to the front does so on any hinge, though their axes point other ways."""
    if not (other := kind != new_kind).any():
        return axis
    turned = dot(axis, AXES[kind])[:, None] * AXES[new_kind]
    return np.where((other & HINGED[kind] & HINGED[new_kind])[:, None], turned, axis)


def _add_position(tracks: Tracks, views: Views, hinged: Array, quality: Floats) -> None:
    looks, motions, looks_open = tracks.looks, tracks.motions, views.position > 0
    still, first = (motions.travel == 0) & ~motions.seen, looks.open_weight == 0
    gain = gains(looks.open_weight, still * quality)
    looks.open_share += gain * (looks_open - looks.open_share)
    vagueness = views.position_error / np.where(hinged, CLOSED_ERROR_RAD, CLOSED_ERROR_M)
    looks.start_vagueness += gain * (vagueness - looks.start_vagueness)
    overturned = looks.dissent > OVERTURN_SHARE
    looks.stood_open = np.where(first, looks_open, looks.stood_open ^ overturned)
    travel = opening(tracks).sign * motions.travel if motions.seen.any() else 0.0
    weight = np.where(still, looks_open, motions.seen) * quality / views.position_error**2
    gain = gains(looks.start_weight, weight[:, None] * (hinged[:, None] == (False, True)))
    looks.start += gain * (np.maximum(views.position - travel, 0)[:, None] - looks.start)


def _log_odds(chance: Floats) -> Floats:
    return np.log(np.maximum(chance / (1 - chance), 1.2))
