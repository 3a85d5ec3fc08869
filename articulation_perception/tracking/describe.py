"""Tracks as parts, joints and bodies."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import CLASSES, Opens
from articulation_perception.geometry import joints as rules
from articulation_perception.geometry.bounds import NINETY_PERCENT
from articulation_perception.geometry.face import THICKNESS_M
from articulation_perception.geometry.position import (
    CLOSED_ERROR_M,
    CLOSED_ERROR_RAD,
    MEASURED_ERROR_M,
    MEASURED_ERROR_RAD,
)
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import NO_MASK, Body, Box, Handle, Part, PartClass
from articulation_perception.tracking.faces import Faces, Sight
from articulation_perception.tracking.fusion import ASTRAY
from articulation_perception.tracking.kinds import (
    ALONG_Y,
    AXES,
    HINGED,
    KINDS,
    OUT,
    origins_m,
    travelled,
)
from articulation_perception.tracking.looks import MAX_PROBABILITY, Opening, kind_probabilities
from articulation_perception.tracking.tracks import EDGES, HEIGHT, TURN, Spread, Tracks

SHARED_ERROR = 0.8
"""Of the best view's error: what all views have in common, and fusing does not remove."""
MIN_HANDLE_SIGHTINGS = 2
CONTESTED_SHARE = 0.2
PINNED_SIGMA_M = 0.03
"""Of a hinge that is out of view, and was found from the motion."""

_DOUBTS = (
    Doubt.HINGE_OUT_OF_VIEW,
    Doubt.SIDE_UNCLEAR,
    Doubt.TYPE_UNCLEAR,
    Doubt.IMPRECISE,
    Doubt.PART_UNCLEAR,
)
_LIMITS = np.array([*(rules.SWING_RAD[Opens(k)] for k in range(OUT)), rules.DRAWER_TRAVEL_M, 0, 0])
_DRAWER = CLASSES.index(PartClass.DRAWER)
_CORNERS = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
_TURNED_ROUND = np.array([-1.0, 1.0, -1.0])


def parts_of(tracks: Tracks, opens: Opening) -> Iterator[Part]:
    faces, looks, grips, presence = tracks.faces, tracks.looks, tracks.grips, tracks.presence
    has_handle = grips.sightings >= np.minimum(MIN_HANDLE_SIGHTINGS, presence.sightings / 3)
    # The front is the side with the handle, or else the one last seen.
    back = np.where(has_handle, grips.side < 0, looks.from_behind)
    rotation = np.where(back[:, None, None], faces.rotation * _TURNED_ROUND, faces.rotation)
    size_m = np.full((len(faces), 3), THICKNESS_M)
    size_m[:, :2] = 2 * faces.half_m
    x_m, y_m, standoff_m, length_m, cosine, sine = grips.shape.T
    local_m = np.array([x_m, y_m, grips.side * (standoff_m + THICKNESS_M / 2)]).T
    angle_rad = np.arctan2(sine, cosine) / 2
    grip = faces.outer(np.array([np.cos(angle_rad), np.sin(angle_rad), 0 * angle_rad]).T)
    handles = map(
        Handle, faces.center_m + faces.outer(local_m), grip, length_m.tolist(), standoff_m.tolist()
    )
    # Only drawers slide out of their face, and they do nothing else.
    classes = looks.classes.copy()
    classes[:, _DRAWER] += tracks.motions.seen * np.where(opens.kind == OUT, 2, -2)
    return map(
        Part,
        presence.id.tolist(),
        [CLASSES[index] for index in classes.argmax(1).tolist()],
        looks.score.tolist(),
        presence.outline_px,
        presence.bounds_px,
        [NO_MASK] * len(faces),
        map(Box, faces.center_m, rotation, size_m),
        (faces.sight == Sight.CUT.value).any(1).tolist(),
        [handle if has else None for handle, has in zip(handles, has_handle.tolist(), strict=True)],
        (looks.room_door > 0.5).tolist(),
        [None] * len(faces),
        presence.last_seen_ns.tolist(),
    )


def joints_of(tracks: Tracks, opens: Opening, assumed_rad: Floats) -> Iterator[Joint]:
    """`assumed_rad` is how far each axis was turned on an assumption."""
    faces, looks, motions = tracks.faces, tracks.looks, tracks.motions
    kind, seen, rows = opens.kind, motions.seen, np.arange(len(faces))
    hinged = HINGED[kind]
    proven = np.where(kind[:, None] == KINDS, MAX_PROBABILITY, (1 - MAX_PROBABILITY) / 6)
    chances = np.where(seen[:, None], proven, kind_probabilities(tracks))
    hinged_chance = chances @ HINGED
    type_chance = np.where(hinged, hinged_chance, 1 - hinged_chance)
    sign_chance = np.where(seen, 1.0, 1 / (1 + np.exp(-np.abs((looks.lean * AXES[kind]).sum(1)))))
    side_chance = chances[rows, kind] / type_chance * np.where(kind > OUT, sign_chance, 1.0)
    sign_known = sign_chance >= rules.MIN_DIRECTION_PROBABILITY

    cut = hinged & (faces.sight[rows, kind % 4] == Sight.CUT.value)
    axis_error_rad, origin_error_m = _errors(tracks, kind, cut)
    axis_error_rad = np.maximum(axis_error_rad, assumed_rad)
    doubts = (
        cut & ~seen,
        (side_chance < rules.MIN_SIDE_PROBABILITY) | ~sign_known & (looks.room_door <= 0.5),
        type_chance < rules.MIN_TYPE_PROBABILITY,
        (looks.implausible > 0.5)
        | motions.unexplained
        | motions.lost
        | rules.too_loose(hinged & (seen | ~cut), axis_error_rad, origin_error_m),
        (looks.score < rules.MIN_PART_SCORE) & ~seen,
    )
    slide_m = rules.SLIDE_SHARE * 2 * faces.half_m[rows, (kind == ALONG_Y) * 1]
    limit = np.maximum(np.where(kind > OUT, slide_m, _LIMITS[kind]), opens.position)
    axis, beyond_edge_m = _local_joints(tracks, opens)
    return map(
        Joint,
        tracks.presence.body.tolist(),
        tracks.presence.id.tolist(),
        [JointType.REVOLUTE if turns else JointType.PRISMATIC for turns in hinged.tolist()],
        [
            {JointType.FIXED: 0.0, JointType.REVOLUTE: chance, JointType.PRISMATIC: 1 - chance}
            for chance in hinged_chance.tolist()
        ],
        faces.outer(axis),
        faces.center_m + faces.outer(origins_m(faces, kind, beyond_edge_m)),
        axis_error_rad.tolist(),
        origin_error_m.tolist(),
        np.minimum(side_chance, 1).tolist(),
        (seen | sign_known & (looks.swing_known > 0.5)).tolist(),
        opens.position.tolist(),
        _position_error(tracks, hinged).tolist(),
        [0.0] * len(rows),
        limit.tolist(),
        [tuple(compress(_DOUBTS, holds)) for holds in np.array(doubts).T.tolist()],
        [None] * len(rows),
        seen.tolist(),
    )


def closed_faces(tracks: Tracks, opens: Opening) -> Faces:
    """With their outer sides as their fronts."""
    if not opens.position.any():
        return tracks.faces
    closed = travelled(tracks.faces, opens.kind, *_local_joints(tracks, opens), -opens.position)
    inner = HINGED[opens.kind] & (opens.sign < 0) & tracks.looks.stood_open
    closed.rotation[inner] *= _TURNED_ROUND
    return closed


def bodies_of(
    body: Array, closed: Faces, reach_m: Floats, reach_seen: Array, last_seen_ns: Array
) -> Iterator[Body]:
    """A box behind the closed faces that have each id in `body`, square to the largest."""
    order = np.lexsort((-closed.half_m.prod(1), body))
    body = body[order]
    first = np.concatenate([[True], body[1:] != body[:-1]])
    ids, starts, group = body[first], first.nonzero()[0], first.cumsum() - 1
    closed, reach_seen = closed[order], reach_seen[order]
    rotation, base_m = closed.rotation[starts], closed.center_m[starts]
    corners_m = (closed.points_m(_CORNERS) - base_m[group, None]) @ rotation[group]
    low_m = np.minimum.reduceat(corners_m.reshape(-1, 3), 4 * starts)
    high_m = np.maximum.reduceat(corners_m.reshape(-1, 3), 4 * starts)
    weight = reach_seen + 1e-3
    high_m[:, 2] = np.bincount(group, (corners_m[:, 0, 2] + corners_m[:, 3, 2]) / 2) / np.bincount(
        group
    )
    high_m[:, 2] -= THICKNESS_M / 2
    depth_m = np.bincount(group, weight * reach_m[order]) / np.bincount(group, weight)
    low_m[:, 2] = high_m[:, 2] - depth_m
    center_m = base_m + (rotation @ (low_m + high_m)[..., None])[..., 0] / 2
    return map(
        Body,
        ids.tolist(),
        map(Box, center_m, rotation, high_m - low_m),
        (np.bincount(group, reach_seen) == 0).tolist(),
        [None] * len(ids),
        np.maximum.reduceat(last_seen_ns[order], starts).tolist(),
    )


def _local_joints(tracks: Tracks, opens: Opening) -> tuple[Floats, Floats]:
    """The signed axis, and how far the hinge is beyond its edge."""
    motions = tracks.motions
    axis = np.where(motions.seen[:, None], motions.axis, AXES[opens.kind])
    return axis * opens.sign[:, None], motions.beyond_edge_m * motions.seen


def _errors(tracks: Tracks, kind: Array, cut: Array) -> tuple[Floats, Floats]:
    """The bounds of axis and origin."""
    spread, faces = tracks.spread, tracks.faces
    variance = _variance(spread)
    edges = variance[:, EDGES] * (faces.sight != Sight.CUT.value)
    edge = np.where(HINGED[kind], edges[np.arange(len(kind)), kind % 4], edges.max(1))
    origin = edge + variance[:, HEIGHT] + (SHARED_ERROR * spread.best_edge_sigma_m) ** 2
    origin_error_m = NINETY_PERCENT * np.sqrt(origin + cut * PINNED_SIGMA_M**2)
    # A slide's origin is the middle of its face, which is unknown until all of that was seen.
    unknown = np.where(HINGED[kind], cut & ~tracks.motions.seen, ~faces.sight.all(1))
    unknown_m = unknown * 2 * faces.half_m.max(1)
    return NINETY_PERCENT * np.sqrt(turn_variance(spread)), np.maximum(origin_error_m, unknown_m)


def turn_variance(spread: Spread) -> Floats:
    return _variance(spread)[:, TURN].max(1) + (SHARED_ERROR * spread.best_turn_sigma_rad) ** 2


def _variance(spread: Spread) -> Floats:
    """While views keep putting it elsewhere, as late poses do, it may as well be there."""
    return spread.variance + (spread.lag / NINETY_PERCENT) ** 2 + (spread.astray * ASTRAY) ** 2


def _position_error(tracks: Tracks, hinged: Array) -> Floats:
    looks, motions = tracks.looks, tracks.motions
    weight = np.where(hinged, looks.start_weight[:, 1], looks.start_weight[:, 0])
    # No more certain than a few views, and than depth can measure it in one.
    guessed = np.minimum(2 / np.sqrt(weight + 1e-9), np.where(hinged, 1.0, 0.3))
    shut = np.where(hinged, CLOSED_ERROR_RAD, CLOSED_ERROR_M)
    opened = np.maximum(guessed, np.where(hinged, MEASURED_ERROR_RAD, MEASURED_ERROR_M))
    shared = SHARED_ERROR * looks.start_vagueness * shut
    start = np.maximum(np.where(looks.stood_open, opened, shut), shared)
    # While views disagree on whether it stands open at all, it may be either.
    contested = (looks.dissent > CONTESTED_SHARE) & ~motions.seen
    start = np.maximum(start, contested * looks.start_of(hinged))
    suspected = motions.unexplained & (HINGED[motions.suspected_kind] == hinged)
    unbelieved = suspected * np.abs(motions.suspected_travel)
    return np.hypot(start, NINETY_PERCENT * motions.travel_sigma) + unbelieved
