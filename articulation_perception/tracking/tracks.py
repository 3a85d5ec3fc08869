"""All that the map knows of its parts: a row each."""

# ruff: noqa: RUF009 (the calls give fields, not shared defaults)

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.tracking.columns import Columns
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.kinds import KINDS, MIN_TRAVEL, OUT, travelled

# The components of a face that are filtered: its four edges, its plane, and its rotation.
EDGES, HEIGHT, TURN = slice(0, 4), 4, slice(5, 8)


def _column(*shape: int, start: Any = 0.0, least: float = 0, most: float = 1e12) -> Any:
    """The limits are for checking a file."""
    return field(metadata={"shape": shape, "start": start, "limits": (least, most)})


def _signed(*shape: int, most: float = 1e3) -> Any:
    return _column(*shape, least=-most, most=most)


@dataclass(eq=False)
class Presence(Columns):
    id: Array = _column(start=0)
    """0 until it is first shown."""
    body: Array = _column(start=0)
    shown: Array = _column(start=False)
    evidence: Floats = _column()
    """Sightings add to it, and looking in vain takes from it."""
    sightings: Array = _column(start=0)
    last_seen_ns: Array = _column(start=0, least=-(2**62), most=2**62)
    last_frame: Array = _column(start=0)
    outline_px: Floats = _signed(4, 2, most=1e12)
    bounds_px: Floats = _column(4)


@dataclass(eq=False)
class Spread(Columns):
    variance: Floats = _column(8, start=1e6)
    astray: Floats = _signed(8, most=1)
    """Near 1 if the latest sightings all put it far above its value, and near -1 if below."""
    lag: Floats = _column(8)
    """How far it may be behind them."""
    edge_votes: Array = _column(4, start=1)
    """Views that saw an edge as the face has it, less those that contradict that."""
    best_edge_sigma_m: Floats = _column(start=1e3)
    best_turn_sigma_rad: Floats = _column(start=1e3)
    anchor_sigma_rad: Floats = _column(start=1e3)


@dataclass(eq=False)
class Looks(Columns):
    """Means over the sightings, and the weights behind them."""

    weight: Floats = _column()
    score: Floats = _column()
    classes: Floats = _column(3)
    room_door: Floats = _column()
    swing_known: Floats = _column()
    implausible: Floats = _column()
    """The share of views that were `imprecise`, the more precise counting more."""
    precision: Floats = _column()
    from_behind: Array = _column(start=False)
    kind_weight: Floats = _column()
    kind_logits: Floats = _signed(len(KINDS), most=50)
    lean: Floats = _signed(3, most=50)
    """The local axis, times the log odds of its sign."""
    open_weight: Floats = _column()
    open_share: Floats = _column()
    stood_open: Array = _column(start=False)
    start_weight: Floats = _column(2)
    start: Floats = _column(2)
    """Its position before any travel, if it stood open: in metres, and in radians."""
    start_vagueness: Floats = _column()
    """The error that its views gave that position, over the error of a part that is surely shut."""
    reach_weight: Floats = _column()
    reach_m: Floats = _column()

    @property
    def dissent(self) -> Floats:
        """The share of views that contradict `stood_open`."""
        return np.where(self.stood_open, 1 - self.open_share, self.open_share)

    def start_of(self, hinged: Array) -> Floats:
        return np.where(hinged, self.start[:, 1], self.start[:, 0])


@dataclass(eq=False)
class Grips(Columns):
    sightings: Floats = _column()
    """Of any handle on the part."""
    votes: Floats = _column()
    """Sightings of this handle, less those of another one."""
    weight: Floats = _column()
    side: Floats = _column(start=1.0, least=-1, most=1)
    """1 on the face's front, -1 on its back."""
    shape: Floats = _signed(6)
    """Local x and y, standoff, length, and the cosine and sine of twice its angle."""


@dataclass(eq=False)
class Motions(Columns):
    seen: Array = _column(start=False)
    kind: Array = _column(start=0, most=KINDS[-1])
    axis: Floats = _signed(3, most=1.001)
    """Local, and near that of the kind."""
    beyond_edge_m: Floats = _signed()
    """Where the hinge is."""
    travel: Floats = _signed()
    """Since the anchor was taken."""
    travel_sigma: Floats = _column()
    extremes: Floats = _signed(2)
    """The least and the most travel."""
    suspected_kind: Array = _column(start=-1, least=-1, most=KINDS[-1])
    suspected_travel: Floats = _signed()
    """When that kind was first suspected."""
    watch: Array = _column(start=0)
    """For how many more sightings it is checked, whether or not it seems to move."""
    jitter: Floats = _column(5, start=0.02**2)
    """The mean square of its views' shifts and tilts from it."""
    unchecked: Floats = _signed(5, most=1e12)
    """How far the face has been shifted and tilted to follow its sightings since the last check."""

    @property
    def unexplained(self) -> Array:
        """It seems to have left its place, but how is not yet believed."""
        return (self.suspected_kind >= 0) & (self.travel == 0)

    @property
    def lost(self) -> Array:
        """It was seen to move, and several frames in a row have not shown it on that joint."""
        return self.seen & (self.kind <= OUT) & (self.travel_sigma > 3 * MIN_TRAVEL[self.kind])


@dataclass(eq=False)
class Tracks(Columns):
    faces: Faces
    """As they stand now."""
    closed: Faces
    anchor: Array
    """An `Anchor` each."""
    presence: Presence
    spread: Spread
    looks: Looks
    grips: Grips
    motions: Motions

    def moved(self, travel: Floats) -> Faces:
        """By the joints that they were seen to move on."""
        motions = self.motions
        return travelled(self.faces, motions.kind, motions.axis, motions.beyond_edge_m, travel)


_BLANK_ROWS: Any = [
    table(
        *[np.full((1, *each.metadata["shape"]), each.metadata["start"]) for each in fields(table)]
    )
    for table in (Presence, Spread, Looks, Grips, Motions)
]


def new_tracks(faces: Faces) -> Tracks:
    """They know nothing yet but where they are."""
    rows = np.arange(len(faces))
    tables = [blank.take(0 * rows) for blank in _BLANK_ROWS]
    return Tracks(faces, faces[rows], np.full(len(faces), None), *tables)


def no_tracks() -> Tracks:
    center_m, rotation, half_m = map(np.empty, ((0, 3), (0, 3, 3), (0, 2)))
    return new_tracks(Faces(center_m, rotation, half_m, np.empty((0, 4), int)))
