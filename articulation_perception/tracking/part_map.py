"""The map of parts in a fixed frame, and what one frame does to it."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint
from articulation_perception.part import Body, Part
from articulation_perception.tracking import describe, watching
from articulation_perception.tracking.association import (
    Matches,
    associate,
    same_place,
)
from articulation_perception.tracking.ids import Ids, changed
from articulation_perception.tracking.looks import opening
from articulation_perception.tracking.motion import Setting
from articulation_perception.tracking.plumb import plumbed
from articulation_perception.tracking.presence import look_for, mistaken_for
from articulation_perception.tracking.tracks import Tracks, new_tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import Views

MAX_PARTS = 1000
FIRST_POSE_SIGMA_M = 0.004
MIN_SIGHTINGS = 3
SHOW_EVIDENCE, MAX_EVIDENCE = 1.6, 6.0
TRIAL_FRAMES = 60
"""For how long a part that was never shown is remembered."""
SETTLED_SIGHTINGS, SETTLED_REFRESH_NS = 16, 250_000_000
"""One more view hardly changes a still part that has had so many. It may wait so long to show."""


class PartMap:
    def __init__(self, ids: Ids, tracks: Tracks) -> None:
        self.tracks, self._ids = tracks, ids
        self._frame = self._refreshed_frame = self._refreshed_ns = 0
        self._urgent: list[int] = []
        """The rows that this frame has changed by more than a view."""
        self._shift_m: Floats = np.zeros(3)
        self._pose_sigma_m = FIRST_POSE_SIGMA_M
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
        """Parts last seen from `time_ns` on were so by another clock, and must not seem fresh."""
        presence = self.tracks.presence
        presence.last_frame[:] = 0
        later = presence.last_seen_ns >= time_ns
        presence.last_seen_ns[later] = 0
        self._describe(np.flatnonzero(later & presence.shown))

    def give_way(self, ids: list[int]) -> None:
        """Gives new ids to the parts and bodies that have these."""
        presence = self.tracks.presence
        clashes = np.intersect1d([presence.id, presence.body], ids).tolist()
        for old in filter(None, clashes):
            presence.id[presence.id == old] = presence.body[presence.body == old] = self._ids.take()
        if clashes:
            self._parts, self._joints, self._bodies = {}, {}, {}
            self._describe(np.flatnonzero(presence.shown))

    def update(self, views: Views, viewpoint: Viewpoint, time_ns: int) -> dict[int, int]:
        """Gives the map's id for each of this frame's own that it shows, of parts and of bodies."""
        self._frame += 1
        presence = self.tracks.presence
        found = associate(self.tracks.faces, views.faces, presence.shown, self._shift_m)
        self._shift_m = found.shift_m
        row_of = np.full(len(views), -1)
        row_of[found.seen] = found.known
        setting = watching.setting_of(self.tracks, found, viewpoint, self._pose_sigma_m)
        self._pose_sigma_m = setting.pose_sigma_m
        unseen, displaced, lifted = self._miss(found, viewpoint)
        followed = watching.match_moved(self.tracks, displaced, row_of, views, setting)
        self._urgent = watching.follow_missed(self.tracks, row_of, views, setting)
        self._urgent += watching.suspect_missed(self.tracks, lifted, row_of, self._frame, setting)
        if (spurious := self._spurious(unseen, row_of, views, setting)).any():
            views, row_of, followed = views[~spurious], row_of[~spurious], followed[~spurious]
        if (new := row_of < 0).any():
            row_of[new] = len(self.tracks) + np.arange(new.sum())
            self.tracks = self.tracks.joined(new_tracks(views.faces[new]))
        if len(views):
            tracks = self.tracks[row_of]
            watching.add_views(tracks, views, setting, followed)
            self._note(tracks, views, time_ns)
            self.tracks[row_of] = tracks
            self._show(row_of)
        names = self._name(row_of, views)
        self._refresh(row_of[self.tracks.presence.shown[row_of]], time_ns)
        self._drop_stale()
        return names

    def _miss(self, found: Matches, viewpoint: Viewpoint) -> tuple[Array, Array, Array]:
        """Weakens the missed tracks in view. Gives them, the displaced ones and the lifted ones."""
        faces, presence = self.tracks.faces, self.tracks.presence
        in_view = viewpoint.pixels(faces.center_m)[2]
        in_view[found.known] = False
        rows = np.flatnonzero(in_view)
        if not len(rows):
            return rows, rows, rows
        loss, displaced, lifted = look_for(faces[rows].shifted(found.shift_m), viewpoint)
        presence.evidence[rows] = np.maximum(presence.evidence[rows] - loss, 0)
        return rows, rows[displaced & (presence.id[rows] > 0)], rows[lifted & presence.shown[rows]]

    def _spurious(self, unseen: Array, row_of: Array, views: Views, setting: Setting) -> Array:
        """The views that would start a second track for a shown part that they measured badly."""
        shown = self.tracks.presence.shown
        spurious = (row_of < 0) | ~shown[row_of] if len(unseen) else np.zeros(len(views), bool)
        if spurious.any() and len(unseen := unseen[shown[unseen]]):
            known = self.tracks.faces[unseen].shifted(setting.shift_m)
            return spurious & mistaken_for(known, views.faces, setting.viewpoint)
        return np.zeros(len(views), bool)

    def _note(self, tracks: Tracks, views: Views, time_ns: int) -> None:
        presence = tracks.presence
        presence.evidence = np.minimum(presence.evidence + views.score, MAX_EVIDENCE)
        presence.sightings += 1
        presence.last_seen_ns[:], presence.last_frame[:] = time_ns, self._frame
        presence.outline_px, presence.bounds_px = views.outline_px, views.bounds_px

    def _show(self, rows: Array) -> None:
        """Shows tracks that have been seen enough, unless a surer one is in their place."""
        faces, presence = self.tracks.faces, self.tracks.presence
        ready = (presence.sightings[rows] >= MIN_SIGHTINGS) & ~presence.shown[rows]
        rows = rows[ready & (presence.evidence[rows] >= SHOW_EVIDENCE)]
        # Surest first, so that none is displaced in the frame that shows it.
        for row in sorted(rows.tolist(), key=lambda row: -presence.evidence[row]):
            near = same_place(faces, faces.row(row))
            rivals = near[(presence.id[near] > 0) & (near != row)]
            shown = rivals[presence.shown[rivals]]
            if (presence.evidence[shown] + SHOW_EVIDENCE <= presence.evidence[row]).all():
                presence.evidence[shown] = 0
                self._hide(np.isin(np.arange(len(faces)), shown))
                presence.id[row] = presence.id[row] or self._heritage(row, rivals)
                presence.shown[row] = True
                self._urgent.append(row)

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
        gone = []
        for members in siblings.values():
            bodies = set(presence.body[members].tolist())
            if len(bodies) > 1 or 0 in bodies:
                kept, *merged = sorted(bodies - {0}) or [self._ids.take()]
                moved = np.flatnonzero(np.isin(presence.body, merged))
                presence.body[members] = presence.body[moved] = kept
                self._urgent += [*members, *moved.tolist()]
                gone += merged
        for body in gone:
            self._bodies.pop(body, None)
        names = dict(zip(own_bodies.tolist(), presence.body[rows].tolist(), strict=True))
        return names | dict(zip(views.id[shown].tolist(), presence.id[rows].tolist(), strict=True))

    def _refresh(self, rows: Array, time_ns: int) -> None:
        """Describes the parts just seen. Settled ones are mostly only noted as seen."""
        presence, motions = self.tracks.presence, self.tracks.motions
        lively = (presence.sightings < SETTLED_SIGHTINGS) | motions.seen | (motions.watch > 0)
        due = abs(time_ns - self._refreshed_ns) >= SETTLED_REFRESH_NS
        if due or self._urgent or lively[rows].any():
            waiting = presence.last_frame > self._refreshed_frame
            waiting[self._urgent] = True
            self._describe(np.flatnonzero(waiting & presence.shown))
            self._refreshed_frame, self._refreshed_ns = self._frame, time_ns
            return
        seen = presence.id[rows].tolist(), presence.outline_px[rows], presence.bounds_px[rows]
        for number, outline_px, bounds_px in zip(*seen, strict=True):
            self._parts[number] = changed(
                self._parts[number],
                outline_px=outline_px,
                bounds_px=bounds_px,
                last_seen_ns=time_ns,
            )
        for body in set(presence.body[rows].tolist()):
            self._bodies[body] = changed(self._bodies[body], last_seen_ns=time_ns)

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
        tracks.faces.rotation, assumed_rad = plumbed(self.tracks, rows)
        opens, ids = opening(tracks), tracks.presence.id.tolist()
        self._parts.update(zip(ids, describe.parts_of(tracks, opens), strict=True))
        self._joints.update(zip(ids, describe.joints_of(tracks, opens, assumed_rad), strict=True))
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
