"""Joints and free-form shapes that every kind of object is put together from."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from articulation_perception.scenes.links import (
    Link,
    Motion,
    Primitive,
    Span,
    Vector,
    about,
    middle,
    rotation,
)
from articulation_perception.scenes.materials import Dice, Material

SIDES = ("left", "right")


def fixed(parent: Link) -> Link:
    """A segment of its own that cannot move against its parent."""
    link = parent.child()
    link.segment = True
    return link


def hinged(parent: Link, axis: Vector, origin: Vector, limit: float) -> Link:
    link = parent.child()
    link.motion = Motion("revolute", axis, origin, limit)
    return link


def sliding(parent: Link, axis: Vector, limit: float) -> Link:
    link = parent.child()
    link.motion = Motion("prismatic", axis, (0, 0, 0), limit)
    return link


def turning(parent: Link, dice: Dice, axis: Vector, origin: Vector, limit: float) -> Link:
    """A knob or tap: its looks do not tell which way it opens."""
    sign = dice.choice([-1, 1])
    return hinged(parent, (sign * axis[0], sign * axis[1], sign * axis[2]), origin, limit)


def swinging(parent: Link, dice: Dice, edge: str, x: Span, y: Span, z: Span) -> Link:
    """A leaf within these bounds, hinged along an edge, that opens towards -y."""
    depth = dice.choice([y[0], y[1], y[1], middle(y)])
    joints: dict[str, tuple[Vector, Vector]] = {
        "left": ((0, 0, -1), (x[0], depth, 0)),
        "right": ((0, 0, 1), (x[1], depth, 0)),
        "top": ((-1, 0, 0), (0, depth, z[1])),
        "bottom": ((1, 0, 0), (0, depth, z[0])),
    }
    wide = edge in SIDES and dice.chance(0.35)
    return hinged(parent, *joints[edge], dice.uniform(1.9, 3.0) if wide else dice.uniform(1.4, 1.7))


def on_top(link: Link, z: float) -> Link:
    """A frame whose front is the level surface at `z`: its y runs down, and its z backwards."""
    return link.child(z=z, pitch=-math.pi / 2)


def rolled(link: Link, at: Span, angle: float) -> Link:
    """A frame at (x, z) on the front, turned about the front's normal."""
    turned = link.child(at[0], 0, at[1])
    turned.T_parent_link[:3, :3] = rotation((0, -1, 0), angle)
    return turned


def tube(
    link: Link, points: Sequence[Vector], section: Span, material: Material, round_: bool = True
) -> None:
    """A pipe or a strip through points in a plane of constant x; `section` is two half sizes."""
    wide, thick = section
    for start, end in pairwise(np.array(points)):
        _, dy, dz = end - start
        piece = link.child(start[0], start[1], start[2], pitch=math.atan2(-dy, dz))
        shape = Primitive.CYLINDER if round_ else Primitive.BOX
        along = (-0.3 * thick, math.hypot(dy, dz) + 0.3 * thick)
        piece.add(shape, about(0, wide), about(0, thick), along, material)


def log_uniform(dice: Dice, low: float, high: float) -> float:
    return low * (high / low) ** dice.random()


def uneven(dice: Dice, span: Span, count: int) -> list[Span]:
    """Cut a span into pieces, often equal ones."""
    spread = dice.choice([1, 1, 1.5, 3])
    cuts = np.cumsum([0] + [dice.uniform(1, spread) for _ in range(count)])
    return list(pairwise((span[0] + (span[1] - span[0]) * cuts / cuts[-1]).tolist()))
