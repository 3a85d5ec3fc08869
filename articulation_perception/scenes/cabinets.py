"""Carcasses, and the doors, drawers and shelves that fill them."""

from dataclasses import replace

from articulation_perception.scenes import clutter, materials
from articulation_perception.scenes.fronts import THICKNESS, Style, add_front
from articulation_perception.scenes.links import Link, Span, inset, length, split
from articulation_perception.scenes.materials import Dice, Material

WIDEST_DOOR = 0.62
Rows = list[tuple[str, float]]


def add_carcass(link: Link, x: Span, y: Span, z: Span, wall: float, material: Material) -> None:
    """Add a box that is open at the front."""
    link.frame(x, y, z, wall, material)
    link.box(inset(x, wall), (y[1] - 0.01, y[1]), inset(z, wall), material.shaded(0.55))


def add_shelves(
    link: Link, dice: Dice, x: Span, y: Span, z: Span, material: Material, books: bool = False
) -> None:
    for level, (low, high) in enumerate(split(z, max(1, round(length(z) / 0.36)))):
        if level:
            link.box(x, y, (low - 0.016, low), material)
        if books and dice.chance(0.6):
            clutter.add_books(link, dice, x, y, low, high - low - 0.03)
        else:
            clutter.scatter(link, dice, x, y, low, high - low - 0.03, per_m=5)


def add_cell(
    link: Link, dice: Dice, style: Style, kind: str, x: Span, z: Span, depth: float
) -> None:
    """Add one compartment: a drawer, doors, a left or right door, a flap, sliders or shelves."""
    # No two boards of a real piece have the same grain and tone.
    front = style.front._replace(tile_m=style.front.tile_m * dice.uniform(0.8, 1.25))
    style = replace(style, front=front.shaded(1 + dice.around(0.07 if front.texture else 0.015)))
    wall = style.reveal if style.flush else max(0.016, style.reveal + 0.008)
    front_y = 0.0 if style.flush else THICKNESS + 0.001
    if kind == "sliders":
        front_y = 0.0
    add_carcass(link, x, (front_y, depth), z, wall, style.carcass)
    inner_x, inner_z = inset(x, wall), inset(z, wall)
    x, z = inset(x, style.reveal), inset(z, style.reveal)
    if kind == "drawer":
        _add_drawer(link, dice, style, x, z, depth)
        return
    shelves = style.carcass.shaded(0.8)
    add_shelves(link, dice, inner_x, (0.07, depth - 0.01), inner_z, shelves, kind == "shelves")
    glazed = kind == "glazed"
    if kind == "sliders":
        _add_sliders(link, dice, style, inner_x, inner_z)
    elif kind == "flap":
        opens = "top" if z[0] > 1.1 or dice.chance(0.3) else "bottom"
        add_front(link, style, opens, x, z, 1.5, dice.chance(0.15))
    elif kind in ("left", "right"):
        add_front(link, style, kind, x, z, 1.9)
    elif kind != "shelves":
        pair = length(x) > WIDEST_DOOR or (length(x) > 0.5 and dice.chance(0.3))
        sides = ["left", "right"] if pair else [dice.choice(["left", "right"])]
        for side, span in zip(sides, split(x, len(sides)), strict=True):
            add_front(link, style, side, span, z, 1.9, glazed)


def _add_drawer(link: Link, dice: Dice, style: Style, x: Span, z: Span, depth: float) -> None:
    box = add_front(link, style, "out", x, z, 0.75 * depth).child()
    width, height = length(x), length(z)
    material = dice.choice([style.carcass, materials.white(dice), Material((0.72, 0.6, 0.42))])
    inside_x, inside_y = (0.025, width - 0.03), (THICKNESS, depth - 0.03)
    box.tray(inside_x, inside_y, (0.02, max(0.04, 0.75 * height)), 0.01, material.shaded(0.85))
    clutter.scatter(box, dice, inset(inside_x, 0.02), (0.05, 0.7 * depth), 0.03, 0.55 * height, 6)


def _add_sliders(link: Link, dice: Dice, style: Style, x: Span, z: Span) -> None:
    left, right = split(x, 2)
    travel, tracks = length(left) - 0.08, dice.sample([0.004, 0.03], 2)
    glazed = dice.chance(0.2)
    add_front(link.child(y=tracks[0]), style, "slide", (x[0], left[1] + 0.01), z, travel, glazed)
    add_front(link.child(y=tracks[1]), style, "slide", (right[0] - 0.01, x[1]), z, -travel, glazed)


def add_column(
    link: Link,
    dice: Dice,
    style: Style,
    rows: Rows,
    x: Span,
    z: Span,
    depth: float,
) -> None:
    """Stack compartments from the top down; each row is a kind and its share of the height."""
    top, total = z[1], sum(share for _, share in rows)
    for kind, share in rows:
        bottom = top - length(z) * share / total
        spans = split(x, 2) if kind == "drawers" else [x]
        for span in spans:
            cell = "drawer" if kind == "drawers" else kind
            add_cell(link, dice, style, cell, span, (bottom, top), depth)
        top = bottom


def drawer_rows(dice: Dice, count: int) -> Rows:
    growth = dice.choice([0, 0, 0.15, 0.4])
    return [("drawer", 1 + growth * row) for row in range(count)]
