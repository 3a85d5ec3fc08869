"""Fridges, ovens, dishwashers, microwaves and washers. Each fills the bounds that it is given."""

import math

from articulation_perception.scenes import clutter, materials
from articulation_perception.scenes.cabinets import add_carcass, add_shelves
from articulation_perception.scenes.fronts import add_part, add_seam
from articulation_perception.scenes.handles import HandleStyle, add_handle, appliance_handle
from articulation_perception.scenes.links import (
    Face,
    Link,
    Primitive,
    Span,
    Y,
    Z,
    about,
    inset,
    length,
    middle,
    split,
)
from articulation_perception.scenes.materials import (
    BLACK,
    BLACK_GLASS,
    CHROME,
    GREY,
    Dice,
    Material,
)


def _add_slab(
    link: Link, kind: str, opens: str, x: Span, z: Span, thickness: float, body: Material
) -> tuple[Link, Face]:
    limit = {"out": 0.35, "bottom": 1.5}.get(opens, 1.9)
    part, face = add_part(link, kind, opens, inset(x, 0.004), inset(z, 0.004), thickness, limit)
    part.box((0, face.width), (0, thickness), (0, face.height), body)
    add_seam(part, face, 0.004, Material(body.rgb).shaded(0.25), 0.006)
    if opens == "out":
        part.child().tray(
            (0.04, face.width - 0.04), (thickness, 0.5), (0.04, 0.8 * face.height), 0.008, GREY
        )
    return part, face


def add_controls(link: Link, dice: Dice, x: Span, y: Span, z: Span, body: Material) -> None:
    """Add a strip with dials and a display."""
    link.box(x, y, z, dice.choice([body, body, BLACK_GLASS]))
    dial = dice.choice([BLACK, CHROME, body.shaded(0.85)])
    slots = split(inset(x, 0.03), dice.randint(3, 7))
    for slot in slots:
        if slot is slots[len(slots) // 2]:
            link.box(slot, (y[0] - 0.002, y[0]), about(middle(z), 0.015), BLACK_GLASS)
        elif dice.chance(0.8):
            link.rod(Y, (y[0] - 0.02, y[0]), (middle(slot), middle(z)), 0.017, dial)


def add_fridge(link: Link, dice: Dice, x: Span, z: Span, depth: float, body: Material) -> None:
    thickness, side = dice.uniform(0.04, 0.06), dice.choice(["left", "right"])
    link.box(x, (thickness, depth), (z[0], z[0] + 0.06), BLACK)
    z = (z[0] + 0.06, z[1])
    add_carcass(link, x, (thickness + 0.004, depth), z, 0.035, body)
    add_shelves(
        link, dice, inset(x, 0.035), (0.16, depth - 0.02), inset(z, 0.035), materials.white(dice)
    )
    cut = z[0] + length(z) * dice.choice([0.36, 0.68])
    doors = [(side, x, (z[0], cut)), (side, x, (cut, z[1]))]
    if length(z) < 1.2 or dice.chance(0.12):
        doors = [(side, x, z)]
    elif length(x) > 0.78:
        seam, cut = x[0] + length(x) * dice.choice([0.42, 0.5]), z[0] + dice.choice([0, 0.6])
        doors = [("left", (x[0], seam), (cut, z[1])), ("right", (seam, x[1]), (cut, z[1]))]
        doors += [("out", x, (z[0], cut))] if cut > z[0] else []
    style, plain = appliance_handle(dice, body, dice.uniform(0.25, 0.8)), dice.chance(0.18)
    for opens, door_x, door_z in doors:
        kind = "drawer" if opens == "out" else "door"
        door, face = _add_slab(link, kind, opens, door_x, door_z, thickness, body)
        if opens == "out":
            face.outer_grips = add_handle(
                door, style, (face.width / 2, face.height - 0.07), False, 0.6
            )
            continue
        half = min(style.length, 0.7 * face.height) / 2
        height = min(max(1.15 - door_z[0], half + 0.04), face.height - half - 0.04)
        at = (face.width - 0.05 if opens == "left" else 0.05, height)
        face.outer_grips = [] if plain else add_handle(door, style, at, True, 2 * half)
        if dice.chance(0.35):
            clutter.add_notes(door, dice, face.width, face.height)
        for low, _ in split((0.08, face.height), max(1, round(face.height / 0.35))):
            rack = ((0.06, face.width - 0.06), (thickness, thickness + 0.08), (low, low + 0.07))
            door.box(*rack, materials.white(dice))


def add_oven(
    link: Link, dice: Dice, x: Span, z: Span, depth: float, body: Material, window: bool = True
) -> None:
    """Add an oven or, without its window, a dishwasher."""
    strip = dice.uniform(0.08, 0.13) if window or dice.chance(0.4) else 0.0
    if strip:
        add_controls(link, dice, x, (0.002, depth), (z[1] - strip, z[1]), body)
    z = (z[0], z[1] - strip)
    add_carcass(link, x, (0.036, depth), z, 0.025, body.shaded(0.7))
    for low, _ in split(z, 3)[1:]:
        link.box(inset(x, 0.025), (0.07, depth - 0.02), (low, low + 0.008), GREY)
    if window and length(z) > 0.65:
        drawer, face = _add_slab(link, "drawer", "out", x, (z[0], z[0] + 0.18), 0.035, body)
        recess = HandleStyle("recess", body, 0.5 * face.width, 0, 0)
        face.outer_grips = add_handle(drawer, recess, (face.width / 2, face.height - 0.03), False)
        z = (z[0] + 0.18, z[1])
    door, face = _add_slab(link, "door", "bottom", x, z, 0.035, body)
    if window:
        margin = dice.uniform(0.02, 0.13)
        pane_z = (margin, face.height - max(margin, 0.1))
        door.box((margin, face.width - margin), (-0.001, 0.036), pane_z, BLACK_GLASS)
    elif not strip and dice.chance(0.5):
        door.box((0, face.width), (-0.001, 0), (face.height - 0.1, face.height), body.shaded(0.5))
    style = appliance_handle(dice, body, face.width * dice.uniform(0.7, 0.92))
    if not window and dice.chance(0.45):
        style = HandleStyle("recess", body, dice.uniform(0.12, 0.3), 0, 0)
    at = (face.width / 2, face.height - dice.uniform(0.04, 0.07))
    face.outer_grips = add_handle(door, style, at, False)
    if style.standoff and dice.chance(0.25):
        towel_x = about(face.width * dice.uniform(0.3, 0.7), 0.09)
        towel_z = (at[1] - dice.uniform(0.2, 0.35), at[1] + 0.016)
        door.child().box(towel_x, about(-style.standoff, 0.016), towel_z, materials.fabric(dice))


def add_hob(link: Link, dice: Dice, x: Span, depth: float, z: float, body: Material) -> None:
    link.box(inset(x, 0.01), (0.03, depth - 0.06), (z, z + 0.008), dice.choice([body, BLACK_GLASS]))
    for span in split(inset(x, 0.03), 2):
        for y in (0.17, depth - 0.2):
            link.rod(Z, (z, z + 0.02), (middle(span), y), dice.uniform(0.06, 0.1), BLACK.shaded(2))
    clutter.scatter(link, dice, x, (0.05, depth - 0.1), z + 0.02, 0.2, per_m=2)


def add_microwave(link: Link, dice: Dice, x: Span, z: Span, depth: float, body: Material) -> None:
    keys = (x[1] - dice.uniform(0.09, 0.14), x[1])
    add_carcass(link, (x[0], keys[0]), (0.026, depth), z, 0.02, body)
    link.box(keys, (0, depth), z, body)
    link.box(inset(keys, 0.015), (-0.002, 0), (z[1] - 0.06, z[1] - 0.03), BLACK_GLASS)
    for row in split((z[0] + 0.03, z[1] - 0.08), 4):
        for column in split(inset(keys, 0.012), 3):
            link.box(inset(column, 0.003), (-0.002, 0), inset(row, 0.008), GREY)
    door, face = _add_slab(link, "door", "left", (x[0], keys[0]), z, 0.025, body)
    margin = dice.uniform(0.02, 0.05)
    pane = BLACK_GLASS.shaded(dice.uniform(1, 5))
    door.box((margin, face.width - 0.055), (-0.001, 0.026), (margin, face.height - margin), pane)
    if dice.chance(0.6):
        style = appliance_handle(dice, body, 0.75 * face.height)
        face.outer_grips = add_handle(door, style, (face.width - 0.025, face.height / 2), True)


def add_washer(link: Link, dice: Dice, x: Span, z: Span, depth: float, body: Material) -> None:
    radius, thickness = dice.uniform(0.19, 0.245), 0.04
    centre = (middle(x), z[0] + 0.5 * length(z))
    link.box(x, (0, depth), (z[0], z[1] - 0.12), body)
    add_controls(link, dice, x, (-0.004, depth), (z[1] - 0.118, z[1]), body)
    link.rod(Y, (-0.001, 0), centre, 0.82 * radius, GREY)
    link.rod(Y, (-0.002, 0), centre, 0.68 * radius, BLACK)
    opens = dice.weighted({"left": 4, "right": 1})
    bounds = (about(centre[0], radius), about(centre[1], radius))
    door, face = add_part(link.child(y=-thickness - 0.003), "door", opens, *bounds, thickness, 2.2)
    face.fill = math.pi / 4
    ring = dice.choice([body.shaded(0.92), CHROME, BLACK])
    door.rod(Y, (0, thickness), (radius, radius), radius, ring)
    pane = about(radius, radius * dice.uniform(0.6, 0.75))
    door.rod(
        Y, (-0.001, thickness + 0.001), (radius, radius), length(pane) / 2, BLACK_GLASS.shaded(3)
    )
    door.add(Primitive.ELLIPSOID, inset(pane, 0.02), (-0.012, 0.05), inset(pane, 0.02), BLACK_GLASS)
    at = (radius * (1.86 if opens == "left" else 0.14), radius)
    face.outer_grips = add_handle(door, HandleStyle("recess", ring, 0.1, 0, 0), at, True)
