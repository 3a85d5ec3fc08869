"""The map of parts in a fixed frame, and what one frame does to it."""

import copy

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import length
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint
from articulation_perception.part import Body, Part
from articulation_perception.tracking import describe, motion
from articulation_perception.tracking.anchor import take_anchor
from articulation_perception.tracking.association import (
    MAX_HEIGHT_M,
    Matches,
    associate,
    covered_share,
    near_pairs,
)
from articulation_perception.tracking.faces import OUTWARD, Faces, gap_between
from articulation_perception.tracking.fusion import fuse
from articulation_perception.tracking.ids import Ids
from articulation_perception.tracking.looks import add_looks, opening
from articulation_perception.tracking.presence import look_for
from articulation_perception.tracking.tracks import Tracks, new_tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import Views

MAX_PARTS = 1000
MIN_SIGHTINGS = 3
SHOW_EVIDENCE, MAX_EVIDENCE = 1.6, 6.0
TRIAL_FRAMES = 60
"""For how long a part that was never shown is remembered."""
MAX_CHECKS = 2
"""For motion, in one frame, beside those of parts that are moving. That bounds the time."""
MIN_SUPPORT = 2.5
POSE_SLACK_M, SUPPORTED_SLACK_M = 0.05, 0.012
"""How wrong a pose may be, and how wrong after several faces have agreed on its correction."""
BETTER_VIEW, ANCHOR_AGEING = 0.7, 1.002
"""A still part gets a new anchor from a much better view, or in time, as clutter comes and goes."""
SAME_EDGE_M = 0.1


class PartMap:
    def __init__(self, ids: Ids, tracks: Tracks) -> None:
        self.tracks, self._ids = tracks, ids
        self._frame = 0
        self._shift_m: Floats = np.zeros(3)
        self._parts: dict[int, Part] = {}
        self._joints: dict[int, Joint] = {}
        self._bodies: dict[int, Body] = {}
        self._describe(np.flatnonzero(tracks.presence.shown))

    def graph(self) -> Graph:
        presence = self.tracks.presence
        order = self.tracks.looks.score.argsort(kind="stable")[::-1]
        ids = presence.id[order[presence.shown[order]]].tolist()
        parts, joints = map(self._parts.__getitem__, ids), map(self._joints.__getitem__, ids)
        return Graph(tuple(parts), tuple(joints), tuple(self._bodies.values()))

    def start_at(self, time_ns: int) -> None:
        """A loaded map's times may be of another clock. Its parts must not pass for fresh."""
        presence = self.tracks.presence
        presence.last_frame[:] = 0
        later = presence.last_seen_ns >= time_ns
        presence.last_seen_ns[later] = 0
        self._describe(np.flatnonzero(later & presence.shown))

    def forget(self, ids: list[int]) -> None:
        presence = self.tracks.presence
        self._remove(np.isin(presence.id, ids) | np.isin(presence.body, ids))

    def update(self, views: Views, viewpoint: Viewpoint, time_ns: int) -> dict[int, int]:
        """Gives the map's id for each of this frame's own that it shows, of parts and of bodies."""
        self._frame += 1
        presence = self.tracks.presence
        found = associate(self.tracks.faces, views.faces, presence.shown, self._shift_m)
        self._shift_m = found.shift_m
        row_of = np.full(len(views), -1)
        row_of[found.seen] = found.known
        setting = self._setting(found, viewpoint)
        displaced = self._miss(found, viewpoint)
        followed = self._find_moved(displaced, row_of, views, setting)
        if (new := row_of < 0).any():
            row_of[new] = len(self.tracks) + np.arange(new.sum())
            self.tracks = self.tracks.joined(new_tracks(views.faces[new]))
        if len(views):
            self._add(row_of, views, setting, followed, time_ns)
            self._show(row_of)
        names = self._name(row_of, views)
        self._drop_stale()
        return names

    def _setting(self, found: Matches, viewpoint: Viewpoint) -> motion.Setting:
        # One face alone may have moved by itself.
        supported = found.support >= MIN_SUPPORT
        slack_m = SUPPORTED_SLACK_M if supported else POSE_SLACK_M
        vacated = self.tracks.closed[np.flatnonzero(self.tracks.motions.travel)]
        return motion.Setting(viewpoint, found.shift_m * supported, slack_m, vacated)

    def _miss(self, found: Matches, viewpoint: Viewpoint) -> Array:
        """Weakens the tracks that should have been seen. Gives those that may have moved."""
        faces, presence = self.tracks.faces, self.tracks.presence
        in_view = viewpoint.pixels(faces.center_m)[2]
        in_view[found.known] = False
        rows = np.flatnonzero(in_view)
        if not len(rows):
            return rows
        loss, displaced = look_for(faces[rows].shifted(found.shift_m), viewpoint)
        presence.evidence[rows] = np.maximum(presence.evidence[rows] - loss, 0)
        return rows[displaced & (presence.id[rows] > 0)]

    def _find_moved(
        self,
        rows: Array,
        row_of: Array,
        views: Views,
        setting: motion.Setting,
    ) -> Array:
        """Matches parts that have moved too far to overlap their tracks. Says which views."""
        followed = np.zeros(len(views), bool)
        if not len(rows):
            return followed
        free = np.flatnonzero((row_of < 0) | (self.tracks.presence.id[row_of] == 0))
        for i, j in _could_be(self.tracks.faces[rows], views.faces[free])[:MAX_CHECKS]:
            row, view = rows[i], free[j]
            untaken = row not in row_of and not followed[view]
            if untaken and motion.follow(self.tracks.row(row), views.row(view), setting):
                if row_of[view] >= 0:
                    self.tracks.presence.evidence[row_of[view]] = 0
                row_of[view], followed[view] = row, True
        return followed

    def _add(
        self,
        rows: Array,
        views: Views,
        setting: motion.Setting,
        followed: Array,
        time_ns: int,
    ) -> None:
        tracks = self.tracks[rows]
        presence, motions = tracks.presence, tracks.motions
        gap, local_shift_m = (
            gap_between(tracks.faces, views.faces),
            tracks.faces.local(setting.shift_m),
        )
        suspicion = motion.suspicion(tracks, views, motion.departures(gap, local_shift_m))
        suspicion *= (presence.sightings > 0) & ~followed
        most = MAX_CHECKS + min(MAX_CHECKS, int(np.count_nonzero(motions.watch)))
        checked = [i for i in np.argsort(-suspicion)[:most].tolist() if suspicion[i] > 1]
        for i in checked:
            motion.follow(tracks.row(i), views.row(i), setting)
        if checked := checked + np.flatnonzero(followed).tolist():
            gap = gap_between(tracks.faces, views.faces)
            departure = motion.departures(gap, tracks.faces.local(setting.shift_m))
            motions.unchecked[checked] = -departure[checked]
        still = (motions.travel == 0) & ~motions.seen & (motions.suspected_kind < 0)
        # A part that has moved in a way not yet believed must not drag its face along.
        held = (motions.suspected_kind >= 0) & (motions.travel == 0)
        before = tracks[held] if held.any() else None
        tracks.spread.anchor_sigma_rad *= np.where(still, ANCHOR_AGEING, 1.0)
        better = views.turn_sigma_rad < BETTER_VIEW * tracks.spread.anchor_sigma_rad
        fuse(tracks, views, gap)
        add_looks(tracks, views, gap)
        if before:
            tracks[held] = before
        for i in np.flatnonzero(better & still & (suspicion <= 1)).tolist():
            _anchor(tracks.row(i), views.row(i), setting.viewpoint)

        presence.evidence = np.minimum(presence.evidence + views.score, MAX_EVIDENCE)
        presence.sightings += 1
        presence.last_seen_ns[:], presence.last_frame[:] = time_ns, self._frame
        presence.outline_px, presence.bounds_px = views.outline_px, views.bounds_px
        self.tracks[rows] = tracks

    def _show(self, rows: Array) -> None:
        """Shows tracks that have been seen enough, unless a surer one is in their place."""
        faces, presence = self.tracks.faces, self.tracks.presence
        ready = (presence.sightings[rows] >= MIN_SIGHTINGS) & ~presence.shown[rows]
        for row in rows[ready & (presence.evidence[rows] >= SHOW_EVIDENCE)].tolist():
            near, own = near_pairs(faces, faces.row(row), 0.0)
            gap = gap_between(faces[near], faces[own + row])
            same_place = covered_share(faces[near], gap) > 0.5
            same_place &= np.abs(gap.height_m) < MAX_HEIGHT_M
            rivals = near[same_place & (presence.id[near] > 0) & (near != row)]
            shown = rivals[presence.shown[rivals]]
            if (presence.evidence[shown] + SHOW_EVIDENCE <= presence.evidence[row]).all():
                presence.evidence[shown] = 0
                self._hide(np.isin(np.arange(len(faces)), shown))
                presence.id[row] = presence.id[row] or self._heritage(row, rivals)
                presence.shown[row] = True

    def _heritage(self, row: int, rivals: Array) -> int:
        """The id of the one smaller track in its place, which was a piece of it; or a new one."""
        presence, areas = self.tracks.presence, self.tracks.faces.half_m.prod(1)
        if len(rivals) != 1 or areas[rivals[0]] > areas[row]:
            return self._ids.take()
        number = int(presence.id[rivals[0]])
        presence.id[rivals] = presence.evidence[rivals] = 0
        return number

    def _name(self, row_of: Array, views: Views) -> dict[int, int]:
        """Parts that share a body in one frame share it from then on."""
        presence = self.tracks.presence
        shown = presence.shown[row_of]
        rows, own_bodies = row_of[shown], views.body[shown]
        siblings: dict[int, list[int]] = {}
        for row, own in zip(rows.tolist(), own_bodies.tolist(), strict=True):
            siblings.setdefault(own, []).append(row)
        changed, gone = [rows], []
        for members in siblings.values():
            bodies = set(presence.body[members].tolist())
            if len(bodies) > 1 or 0 in bodies:
                kept, *merged = sorted(bodies - {0}) or [self._ids.take()]
                moved = np.flatnonzero(np.isin(presence.body, merged))
                presence.body[members] = presence.body[moved] = kept
                changed.append(moved[presence.shown[moved]])
                gone += merged
        for body in gone:
            self._bodies.pop(body, None)
        self._describe(np.concatenate(changed))
        names = dict(zip(own_bodies.tolist(), presence.body[rows].tolist(), strict=True))
        return names | dict(zip(views.id[shown].tolist(), presence.id[rows].tolist(), strict=True))

    def _drop_stale(self) -> None:
        """A part that is gone is only hidden, so that it has its id if it comes back."""
        presence = self.tracks.presence
        self._hide(presence.shown & (presence.evidence <= 0))
        on_trial_since = self._frame - presence.last_frame
        stale = (presence.id == 0) & ((presence.evidence <= 0) | (on_trial_since > TRIAL_FRAMES))
        if (excess := len(stale) - MAX_PARTS) > 0:
            stale[np.lexsort((presence.last_frame, ~stale))[:excess]] = True
        if stale.any():
            self._remove(stale)

    def _remove(self, which: Array) -> None:
        self._hide(which & self.tracks.presence.shown)
        self.tracks = self.tracks[~which]

    def _hide(self, which: Array) -> None:
        if not which.any():
            return
        presence = self.tracks.presence
        presence.shown[which] = False
        for number, body in zip(presence.id[which], presence.body[which], strict=True):
            del self._parts[number], self._joints[number]
            self._bodies.pop(body, None)
        self._describe_bodies(presence.body[which])

    def _describe(self, rows: Array) -> None:
        if not len(rows):
            return
        tracks = self.tracks[rows]
        opens, ids = opening(tracks), tracks.presence.id.tolist()
        self._parts.update(zip(ids, describe.parts_of(tracks, opens), strict=True))
        self._joints.update(zip(ids, describe.joints_of(tracks, opens), strict=True))
        self.tracks.closed[rows] = describe.closed_faces(tracks, opens)
        self._describe_bodies(tracks.presence.body)

    def _describe_bodies(self, ids: Array) -> None:
        presence, looks = self.tracks.presence, self.tracks.looks
        of_these = (np.array([*set(ids.tolist())])[:, None] == presence.body).any(0)
        rows = (of_these & presence.shown).nonzero()[0]
        if len(rows):
            reach = looks.reach_m[rows], looks.reach_weight[rows] > 0.5
            bodies = describe.bodies_of(
                presence.body[rows], self.tracks.closed[rows], *reach, presence.last_seen_ns[rows]
            )
            self._bodies.update((body.id, body) for body in bodies)


def _anchor(track: Tracks, view: Views, viewpoint: Viewpoint) -> None:
    sigmas = float(view.height_sigma_m[0]), float(view.turn_sigma_rad[0])
    open_m = float(view.position[0] * (track.faces.half_m.max() if view.hinged[0] else 1))
    track.anchor[0] = take_anchor(copy.deepcopy(view.faces), viewpoint, *sigmas, open_m)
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
