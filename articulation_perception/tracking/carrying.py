"""Ids from one frame to the next, when nothing says how the camera moved."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.tracking.association import associate
from articulation_perception.tracking.columns import Columns
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.ids import Ids
from articulation_perception.tracking.views import Views

MAX_MISSED_FRAMES = 15
SLACK = 2.5
"""The camera's own motion shifts the faces further than a wrong pose does."""


@dataclass(eq=False)
class _Recent(Columns):
    faces: Faces
    """In the camera's frame: as last seen, and moved with the others since."""
    id: Array
    body: Array
    missed: Array


class Carrier:
    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._recent: _Recent | None = None
        self._shift_m: Floats = np.zeros(3)

    def forget(self, ids: list[int]) -> None:
        if recent := self._recent:
            self._recent = recent[~(np.isin(recent.id, ids) | np.isin(recent.body, ids))]

    def update(self, views: Views) -> dict[int, int]:
        """The carried id for each of this frame's own, of parts and of bodies."""
        now = _Recent(views.faces, *np.zeros((3, len(views)), int))
        old = self._recent or now[:0]
        found = associate(old.faces, now.faces, old.missed == 0, self._shift_m, SLACK)
        self._shift_m = found.shift_m
        now.id[found.seen] = old.id[found.known]
        now.id[now.id == 0] = [self._ids.take() for _ in range(len(now) - len(found.seen))]

        bodies: dict[int, int] = {}
        pairs = zip(old.body[found.known].tolist(), views.body[found.seen].tolist(), strict=True)
        for carried, own in sorted(pairs):
            if own not in bodies and carried not in bodies.values():
                bodies[own] = carried
        for own in views.body.tolist():
            bodies[own] = bodies.get(own) or self._ids.take()
        now.body[:] = [bodies[own] for own in views.body.tolist()]

        old.faces, old.missed = old.faces.shifted(found.shift_m), old.missed + 1
        kept = old.missed <= MAX_MISSED_FRAMES
        kept[found.known] = False
        self._recent = now.joined(old[kept])
        return bodies | dict(zip(views.id.tolist(), now.id.tolist(), strict=True))
