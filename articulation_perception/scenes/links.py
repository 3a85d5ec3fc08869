"""A scene as a tree of links, each of a few primitives and perhaps on a joint.

Every piece is built in one convention: x runs to the right as seen from its front, y runs from
the front into the piece, z runs up. Lengths are metres.
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.scenes.materials import Material

Vector = tuple[float, float, float]
Span = tuple[float, float]
X, Y, Z = 0, 1, 2
# A shape's own axes (columns) when its own z lies along x, y or z. All are right-handed.
_TURNS = np.array(
    [[[0, 0, 1], [1, 0, 0], [0, 1, 0]], [[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.eye(3)], float
)


class Primitive(IntEnum):
    BOX = 0
    CYLINDER = 1
    ELLIPSOID = 2
    CUSHION = 3
    """A box with rounded edges."""
    TUB = 4
    """A rounded box that narrows downwards."""
    BOWL = 5
    """A cylinder that narrows downwards."""
    PLATE = 6
    """Round towards its own -y and nearly square towards +y, like a toilet's lid."""


def rotation(axis: Vector, angle: float) -> Floats:
    """The rotation matrix about a unit axis."""
    x, y, z = axis
    c, s = math.cos(angle), math.sin(angle)
    k = 1 - c
    return np.array(
        [
            [c + x * x * k, x * y * k - z * s, x * z * k + y * s],
            [x * y * k + z * s, c + y * y * k, y * z * k - x * s],
            [x * z * k - y * s, y * z * k + x * s, c + z * z * k],
        ]
    )


def pose(x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0) -> Floats:
    """A pitch about x, then a yaw about z, then a shift."""
    c, s, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    return np.array(
        [[c, -s * cp, s * sp, x], [s, c * cp, -c * sp, y], [0, sp, cp, z], [0, 0, 0, 1.0]]
    )


def transform(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass
class Motion:
    """A joint, in its link's frame. Positive positions open."""

    type: str
    axis: Vector
    origin: Vector
    limit: float
    position: float = 0.0

    def matrix(self) -> Floats:
        moved = np.eye(4)
        if self.type == "prismatic":
            moved[:3, 3] = np.multiply(self.axis, self.position)
        else:
            moved[:3, :3] = rotation(self.axis, self.position)
            moved[:3, 3] = self.origin - moved[:3, :3] @ self.origin
        return moved


@dataclass(frozen=True)
class Grip:
    """Where a hand takes a handle: its ends as (x, z) on the face, and how far before it."""

    start: Span
    end: Span
    standoff: float


@dataclass
class Face:
    """What makes a link a part: a panel from (0, 0, 0) to (width, thickness, height)."""

    kind: str
    opens: str
    width: float
    height: float
    thickness: float
    outer_grips: list[Grip] = field(default_factory=list)
    inner_grips: list[Grip] = field(default_factory=list)
    fill: float = 1.0
    """The share of its rectangle that the panel covers: less than 1 if it is rounded."""
    room_door: bool = False
    open_chance: float = 0.16


@dataclass(eq=False)
class Link:
    """A rigid body. A part's mask covers its own shapes, and not its children's."""

    T_parent_link: Floats = field(default_factory=pose)
    motion: Motion | None = None
    face: Face | None = None
    only_when_closed: bool = False
    """Drawn only while the parent's joint is closed, like the shadow in a door's gap."""
    segment: bool = False
    """A segmentation tells it from its parent, as it does every link on a joint."""
    children: list["Link"] = field(default_factory=list)
    shapes: list[tuple[float, ...]] = field(default_factory=list)
    materials: list[Material] = field(default_factory=list)

    def child(
        self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, pitch: float = 0
    ) -> "Link":
        self.children.append(Link(pose(x, y, z, yaw, pitch)))
        return self.children[-1]

    def add(
        self, primitive: Primitive, x: Span, y: Span, z: Span, material: Material, axis: int = Z
    ) -> None:
        """Add a primitive that fills these bounds, with its own z along `axis`."""
        self.shapes.append((primitive, axis, *x, *y, *z))
        self.materials.append(material)

    def box(self, x: Span, y: Span, z: Span, material: Material) -> None:
        # A texture is projected along a shape's own z, so that should cross its largest faces.
        sizes = [abs(x[1] - x[0]), abs(y[1] - y[0]), abs(z[1] - z[0])]
        self.add(Primitive.BOX, x, y, z, material, sizes.index(min(sizes)))

    def rod(self, axis: int, along: Span, at: Span, radius: float, material: Material) -> None:
        """Add a cylinder along an axis; `at` holds its other two coordinates, in order."""
        spans = [about(at[0], radius), about(at[1], radius)]
        spans.insert(axis, along)
        self.add(Primitive.CYLINDER, spans[0], spans[1], spans[2], material, axis)

    def frame(self, x: Span, y: Span, z: Span, width: float, material: Material) -> None:
        """Add four boards inside the x and z bounds, like a picture's frame."""
        self.box((x[0], x[0] + width), y, z, material)
        self.box((x[1] - width, x[1]), y, z, material)
        self.box(inset(x, width), y, (z[0], z[0] + width), material)
        self.box(inset(x, width), y, (z[1] - width, z[1]), material)

    def tray(self, x: Span, y: Span, z: Span, wall: float, material: Material) -> None:
        """Add a box that is open at the top."""
        self.box((x[0], x[0] + wall), y, z, material)
        self.box((x[1] - wall, x[1]), y, z, material)
        self.box(inset(x, wall), (y[0], y[0] + wall), z, material)
        self.box(inset(x, wall), (y[1] - wall, y[1]), z, material)
        self.box(inset(x, wall), inset(y, wall), (z[0], z[0] + wall), material.shaded(0.7))


def about(centre: float, half: float) -> Span:
    return centre - half, centre + half


def inset(span: Span, margin: float) -> Span:
    return span[0] + margin, span[1] - margin


def middle(span: Span) -> float:
    return (span[0] + span[1]) / 2


def length(span: Span) -> float:
    return span[1] - span[0]


def split(span: Span, count: int) -> list[Span]:
    step = length(span) / count
    return [(span[0] + i * step, span[0] + (i + 1) * step) for i in range(count)]


@dataclass(frozen=True, eq=False)
class PlacedPart:
    face: Face
    motion: Motion
    T_world_link: Floats
    T_world_carrier: Floats
    """Of the link that it hangs on."""

    def centre(self) -> Floats:
        local = np.array([self.face.width / 2, 0, self.face.height / 2])
        return transform(self.T_world_link, local)


@dataclass(frozen=True, eq=False)
class PlacedSegment:
    parent: int
    """Its index among the segments, or -1."""
    motion: Motion | None
    T_world_link: Floats


@dataclass(frozen=True, eq=False)
class Solids:
    """A tree's shapes in the world, one row each."""

    primitives: Array
    centres: Floats
    rotations: Floats
    half_sizes: Floats
    materials: list[Material]
    owners: Array
    """The index in `parts` of each shape's part, or -1."""
    parts: list[PlacedPart]
    segment_of_shape: Array
    """The index in `segments`, or -1. A segment takes in the links below it, down to the next."""
    segments: list[PlacedSegment]


def flatten(root: Link) -> Solids:
    """Place every shape in the world, at the joints' present positions."""
    poses, counts, owners = [], [], []
    shapes: list[tuple[float, ...]] = []
    materials: list[Material] = []
    parts: list[PlacedPart] = []
    segments: list[PlacedSegment] = []
    segment_of_link = []
    pending = [(root, np.eye(4), -1)]
    while pending:
        link, T_world_parent, segment = pending.pop()
        T_world_link = T_world_parent @ link.T_parent_link
        moved = link.motion is not None and link.motion.position != 0
        if link.motion and moved:
            T_world_link = T_world_link @ link.motion.matrix()
        owners.append(len(parts) if link.face else -1)
        if link.face and link.motion:
            parts.append(PlacedPart(link.face, link.motion, T_world_link, T_world_parent))
        if link.segment or link.motion:
            segments.append(PlacedSegment(segment, link.motion, T_world_link))
            segment = len(segments) - 1
        segment_of_link.append(segment)
        poses.append(T_world_link)
        counts.append(len(link.shapes))
        shapes += link.shapes
        materials += link.materials
        shown = [child for child in link.children if not (moved and child.only_when_closed)]
        pending += [(child, T_world_link, segment) for child in shown]

    rows, T_world = np.array(shapes), np.repeat(poses, counts, axis=0)
    bounds, turns = rows[:, 2:].reshape(-1, 3, 2), _TURNS[rows[:, 1].astype(int)]
    half_sizes = np.maximum(np.abs(bounds[..., 1] - bounds[..., 0]) / 2, 1e-4)
    return Solids(
        primitives=rows[:, 0].astype(int),
        centres=np.einsum("nij,nj->ni", T_world[:, :3, :3], bounds.mean(2)) + T_world[:, :3, 3],
        rotations=T_world[:, :3, :3] @ turns,
        half_sizes=np.einsum("nij,ni->nj", np.abs(turns), half_sizes),
        materials=materials,
        owners=np.repeat(owners, counts),
        parts=parts,
        segment_of_shape=np.repeat(segment_of_link, counts),
        segments=segments,
    )
