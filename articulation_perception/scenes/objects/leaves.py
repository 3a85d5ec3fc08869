"""Doors, drawers and sliding panels of one look, with their handles."""

from dataclasses import dataclass

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import (
    Link,
    Primitive,
    Span,
    Y,
    inset,
    length,
    middle,
    split,
)
from articulation_perception.scenes.materials import Dice, Material
from articulation_perception.scenes.objects.fittings import Pull, add_pull, pull
from articulation_perception.scenes.objects.mounts import SIDES, sliding, swinging

PANELS = {"flat": 6, "framed": 2.5, "raised": 1.5, "glazed": 1, "rounded": 0.5, "slatted": 0.4}


@dataclass(frozen=True)
class Look:
    body: Material
    front: Material
    metal: Material
    pane: Material
    panel: str
    thickness: float
    border: float
    pull: Pull
    margin: float
    """From a handle to the free edge."""
    height_share: float
    """How far up a door its handle is."""


def any_material(dice: Dice) -> Material:
    kinds = [materials.furniture] * 3 + [materials.white, materials.appliance, materials.plastic]
    return dice.choice(kinds)(dice)


def look(dice: Dice, panels: dict[str, float] = PANELS, appliance: bool = False) -> Look:
    """One object in five is all of one material, handles too."""
    body = materials.appliance(dice) if appliance and dice.chance(0.7) else any_material(dice)
    front = body if dice.chance(0.65) else any_material(dice)
    metal = dice.choice([materials.hardware, materials.hardware, any_material])(dice)
    if dice.chance(0.2):
        body = front = metal = dice.choice([body, materials.white(dice)])
    pane = dice.choice([materials.glass(dice), materials.BLACK_GLASS.shaded(3), front.shaded(0.8)])
    return Look(
        body=body,
        front=front,
        metal=metal,
        pane=pane._replace(dropout=dice.choice([0, 0, pane.dropout])),
        panel=dice.weighted(panels),
        thickness=dice.uniform(0.02, 0.08) if appliance else dice.triangular(0.004, 0.05, 0.016),
        border=dice.uniform(0.025, 0.1),
        pull=pull(dice, metal, long=appliance),
        margin=dice.uniform(0.02, 0.08),
        height_share=dice.choice([0.5, 0.5, dice.random(), dice.choice([0.0, 1.0])]),
    )


def add_leaf(link: Link, style: Look, x: Span, y: Span, z: Span) -> None:
    border = min(style.border, 0.25 * min(length(x), length(z)))
    if style.panel in ("flat", "rounded"):
        shape = Primitive.BOX if style.panel == "flat" else Primitive.CUSHION
        link.add(shape, x, y, z, style.front, Y)
        return
    link.frame(x, y, z, border, style.front)
    x, z, sunk = inset(x, border), inset(z, border), inset(y, 0.35 * length(y))
    link.box(x, sunk, z, style.pane if style.panel == "glazed" else style.front.shaded(0.85))
    if style.panel == "raised":
        link.box(inset(x, border / 3), y, inset(z, border / 3), style.front)
    elif style.panel == "slatted":
        for slat in split(z, min(14, 1 + int(length(z) / 0.06))):
            link.box(x, inset(y, 0.002), inset(slat, 0.2 * length(slat)), style.front)


def add_pull_opposite(link: Link, style: Look, edge: str, x: Span, y: float, z: Span) -> None:
    """Add the handle near the edge that is opposite `edge`."""
    face = link.child(y=y)
    if edge in SIDES:
        margin, room = min(style.margin, length(x) / 3), 0.85 * length(z)
        free = (length(z) - min(style.pull.length, room)) / 2 - 0.04 * length(z)
        height = middle(z) + free * (2 * style.height_share - 1)
        at = (x[1] - margin if edge == "left" else x[0] + margin, height)
        lying = style.border < 0.035 and style.pull.length < min(0.15, length(x) / 2)
        if lying:
            at = (at[0] + style.pull.length / 2 * (-1 if edge == "left" else 1), height)
        add_pull(face, style.pull, at, not lying, room)
    else:
        margin = min(style.margin, length(z) / 3)
        at = (middle(x), z[1] - margin if edge == "bottom" else z[0] + margin)
        add_pull(face, style.pull, at, False, 0.9 * length(x))


def add_door(body: Link, dice: Dice, style: Look, edge: str, x: Span, y: Span, z: Span) -> Link:
    door = swinging(body, dice, edge, x, y, z)
    add_leaf(door, style, x, y, z)
    add_pull_opposite(door, style, edge, x, y[0], z)
    return door


def add_doors(
    body: Link, dice: Dice, style: Look, count: int, x: Span, y: Span, z: Span
) -> list[Link]:
    """One door, or several side by side that mostly open from the middle."""
    edges = [SIDES[i % 2] for i in range(count)]
    if count % 2:
        edges[-1] = dice.choice(SIDES)
    spans = [inset(span, 0.001) for span in split(x, count)]
    return [add_door(body, dice, style, *door, y, z) for door in zip(edges, spans, strict=True)]


def add_drawer(body: Link, style: Look, x: Span, y: Span, z: Span, depth: float) -> None:
    drawer = sliding(body, (0, -1, 0), 0.85 * depth)
    add_leaf(drawer, style, x, y, z)
    sides = (z[0] + 0.01, z[0] + length(z) * min(0.95, 0.55 + 6 * style.margin))
    inside = style.front if style.border > 0.05 else style.body
    drawer.tray(inset(x, 0.012), (y[1], y[1] + depth), sides, style.thickness / 3 + 0.003, inside)
    if style.height_share > 0.6 or length(z) > 0.35:
        add_pull_opposite(drawer, style, "bottom", x, y[0], z)
        return
    twin = length(x) > 0.5 and style.pull.length < 0.2 and style.margin > 0.055
    for span in split(x, 1 + twin):
        at = (middle(span), middle(z))
        add_pull(drawer.child(y=y[0]), style.pull, at, False, 0.8 * length(span))


def add_sliders(body: Link, dice: Dice, style: Look, x: Span, y: float, z: Span) -> None:
    """Two or three panels on staggered tracks, the first of which starts at `y`."""
    count, first = dice.choice([2, 2, 2, 3]), dice.randint(0, 1)
    for index, span in enumerate(split(x, count)):
        near = y + (index + first) % 2 * (style.thickness + 0.003)
        way = 1 if index == 0 else -1
        panel = sliding(body, (way, 0, 0), 0.9 * length(span))
        add_leaf(panel, style, span, (near, near + style.thickness), z)
        add_pull_opposite(panel, style, "right" if way > 0 else "left", span, near, z)
