"""Adds a frame's views to their tracks, after checking those that seem to have moved."""

import math

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.geometry.vectors import length
from articulation_perception.tracking import motion, noticing
from articulation_perception.tracking.anchor import take_anchor
from articulation_perception.tracking.association import (
    Matches,
    same_place,
)
from articulation_perception.tracking.faces import OUTWARD, Faces, gap_between
from articulation_perception.tracking.flush import remeasure
from articulation_perception.tracking.fusion import fuse
from articulation_perception.tracking.kinds import OUT
from articulation_perception.tracking.looks import add_looks
from articulation_perception.tracking.motion import Outcome
from articulation_perception.tracking.tracks import Tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import Views

MAX_CHECKS = 2
"""For motion, in one frame, beside those of parts that are moving. That bounds the time."""
MIN_SUPPORT = 2.5
POSE_SLACK_M, SUPPORTED_SLACK_M = 0.05, 0.012
"""How wrong a pose may be, and how wrong after several faces have agreed on its correction."""
BETTER_VIEW, ANCHOR_AGEING = 0.7, 1.002
"""A still part gets a new anchor from a much better view, or in time, as clutter comes and goes."""
SAME_EDGE_M = 0.1
POSE_GAIN, MIN_POSE_SUPPORT = 0.1, 1.5

_FIRST = np.zeros(1, int)
"""Unlike a slice, it gives a copy."""


def setting_of(
    tracks: Tracks, found: Matches, viewpoint: Viewpoint, pose_sigma_m: float
) -> motion.Setting:
    """`pose_sigma_m` is that of the last setting."""
    # One face alone may have moved by itself.
    supported = found.support >= MIN_SUPPORT
    slack_m = SUPPORTED_SLACK_M if supported else POSE_SLACK_M
    vacated = tracks.closed[tracks.motions.travel != 0]
    if found.support >= MIN_POSE_SUPPORT:
        off_m = min(math.hypot(*found.shift_m), POSE_SLACK_M)
        pose_sigma_m = math.sqrt(pose_sigma_m**2 + POSE_GAIN * (off_m**2 / 3 - pose_sigma_m**2))
    return motion.Setting(viewpoint, found.shift_m * supported, slack_m, pose_sigma_m, vacated)


def match_moved(
    tracks: Tracks, rows: Array, row_of: Array, views: Views, setting: motion.Setting
) -> Array:
    """Adds to `row_of` the parts that have moved too far to overlap. Says which views those are."""
    followed = np.zeros(len(views), bool)
    if not len(rows):
        return followed
    free = np.flatnonzero((row_of < 0) | (tracks.presence.id[row_of] == 0))
    for i, j in _could_be(tracks.faces[rows], views.faces[free])[:MAX_CHECKS]:
        row, view = rows[i], free[j]
        untaken = row not in row_of and not followed[view]
        if untaken and motion.follow(tracks.row(row), views.row(view), setting) is Outcome.MOVED:
            if row_of[view] >= 0:
                tracks.presence.evidence[row_of[view]] = 0
            row_of[view], followed[view] = row, True
    return followed


def follow_missed(
    tracks: Tracks, row_of: Array, views: Views, setting: motion.Setting
) -> list[int]:
    """Follows by depth the parts that are under way and have no view. Gives their rows.

    One that has come out from under something looks larger now, and gets the view in its place.
    """
    motions = tracks.motions
    if not motions.watch.any():
        return []
    missed = (
        (motions.watch > 0) & ((motions.travel != 0) | motions.unexplained) & (motions.kind <= OUT)
    )
    missed[row_of[row_of >= 0]] = False
    rows: list[int] = np.flatnonzero(missed & tracks.presence.shown)[:MAX_CHECKS].tolist()
    for row in rows:
        motion.follow_undetected(tracks.row(row), setting)
        there = same_place(views.faces, tracks.faces.row(row).shifted(setting.shift_m))
        row_of[there[row_of[there] < 0][:1]] = row
    return rows


def suspect_missed(
    tracks: Tracks, lifted: Array, row_of: Array, turn: int, setting: motion.Setting
) -> list[int]:
    """Checks on depth one of the still parts among these rows, by turns. Gives it if it moved."""
    motions, kinds = tracks.motions, tracks.looks.kind_logits
    rows = [
        row
        for row in lifted.tolist()
        if not (motions.watch[row] or motions.travel[row] or motions.seen[row] or row in row_of)
        and kinds[row].argmax() <= OUT
        and tracks.anchor[row]
    ]
    if not rows:
        return []
    row = rows[turn % len(rows)]
    motion.suspect_undetected(tracks.row(row), setting)
    return [row] if motions.watch[row] else []


def add_views(tracks: Tracks, views: Views, setting: motion.Setting, followed: Array) -> None:
    """Row by row. Those that were `followed` have been checked already."""
    motions, spread = tracks.motions, tracks.spread
    gap = gap_between(tracks.faces, views.faces)
    departures = noticing.departures(tracks, gap, setting.shift_m)
    suspicion = noticing.suspicion(tracks, views, departures)
    suspicion *= (tracks.presence.id > 0) & ~followed
    most = MAX_CHECKS + min(MAX_CHECKS, int(np.count_nonzero(motions.watch)))
    checked = [i for i in np.argsort(-suspicion)[:most].tolist() if suspicion[i] > 1]
    mismeasured = np.zeros(len(views), bool)
    for i in checked:
        mismeasured[i] = motion.follow(tracks.row(i), views.row(i), setting) is Outcome.MISMEASURED
    if checked := checked + np.flatnonzero(followed).tolist():
        gap = gap_between(tracks.faces, views.faces)
        departures = noticing.departures(tracks, gap, setting.shift_m)
        motions.unchecked[checked] = -departures[checked] * ~mismeasured[checked, None]
    noticing.note_jitter(motions, departures)

    # A part that has moved in a way not yet believed must not drag its face along.
    held = motions.unexplained | mismeasured
    before = tracks[held] if held.any() else None
    fuse(tracks, views, gap, setting.shift_m, setting.pose_sigma_m)
    remeasure(views, tracks.looks.stood_open | (motions.travel != 0))
    add_looks(tracks, views, gap)
    if before:
        tracks[held] = before

    still = (motions.travel == 0) & ~motions.seen & ~held
    spread.anchor_sigma_rad *= np.where(still, ANCHOR_AGEING, 1.0)
    better = views.turn_sigma_rad < BETTER_VIEW * spread.anchor_sigma_rad
    # Most false detections never come again.
    better &= tracks.presence.sightings > 0
    for i in np.flatnonzero(better & still & (suspicion <= 1)).tolist():
        _anchor(tracks.row(i), views.row(i), setting.viewpoint)


def _anchor(track: Tracks, view: Views, viewpoint: Viewpoint) -> None:
    sigmas = float(view.height_sigma_m[0]), float(view.turn_sigma_rad[0])
    open_m = float(view.position[0] * (track.faces.half_m.max() if view.hinged[0] else 1))
    track.anchor[0] = take_anchor(view.faces[_FIRST], viewpoint, *sigmas, open_m)
    track.spread.anchor_sigma_rad[0] = sigmas[1]
    track.motions.unchecked[0] = 0


def _could_be(known: Faces, seen: Faces) -> list[tuple[int, int]]:
    """Pairs of rows that one turn about an edge, or one slide, may lead between. Best first."""
    known_m, seen_m = (faces.points_m(OUTWARD[:, :2]) for faces in (known, seen))
    hinge_miss_m = length(known_m[:, None, :, None] - seen_m[:, None]).min((2, 3))
    shift_m = np.sort(np.abs((seen.center_m - known.center_m[:, None]) @ known.rotation))
    parallel = np.abs(known.normal @ seen.normal.T) > 0.97
    slide_miss_m = np.where(shift_m[..., 2] < 1.0, shift_m[..., 1], np.inf)
    miss_m = np.where(parallel, slide_miss_m, hinge_miss_m)
    i, j = np.nonzero(miss_m < SAME_EDGE_M)
    unlike_m = length(np.sort(known.half_m[i]) - np.sort(seen.half_m[j]))
    return [(i[k], j[k]) for k in np.argsort(miss_m[i, j] + unlike_m)]
