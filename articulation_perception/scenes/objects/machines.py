"""Fridges, dishwashers, ovens, microwaves, safes and washers, with controls that move."""

import math
from dataclasses import replace

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import (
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
from articulation_perception.scenes.materials import BLACK, Dice
from articulation_perception.scenes.objects import fittings
from articulation_perception.scenes.objects.cases import add_legs, add_shell, add_shelves
from articulation_perception.scenes.objects.leaves import (
    Look,
    add_door,
    add_doors,
    add_drawer,
    add_leaf,
    look,
)
from articulation_perception.scenes.objects.mounts import (
    SIDES,
    on_top,
    sliding,
    swinging,
    tube,
    turning,
    uneven,
)

SOLID = {"flat": 3.0, "rounded": 1.0}
WINDOWED = {"glazed": 3.0, "flat": 1.0, "framed": 0.5}


def _add_cavity(body: Link, dice: Dice, style: Look, x: Span, depth: float, z: Span) -> Span:
    """Add a hollow behind a door, and return the door's span in y."""
    wall = min(dice.uniform(0.015, 0.07), length(z) / 5)
    add_shell(body, x, (0, depth), z, wall, style.body)
    return -style.thickness, 0.0


def _add_racks(body: Link, dice: Dice, style: Look, x: Span, depth: float, z: Span) -> None:
    """Trays or wire baskets that may slide out."""
    slides, high = dice.chance(0.5), dice.choice([0.012, dice.uniform(0.04, 0.16)])
    for low, _ in split(inset(z, 0.08), dice.randint(1, 2))[: dice.randint(0, 2)]:
        rack = sliding(body, (0, -1, 0), 0.7 * depth) if slides else body
        bounds = inset(x, 0.06), (0.02, depth - 0.06)
        if dice.chance(0.4):
            rack.tray(*bounds, (low, low + high), 0.006, style.metal)
            continue
        for level in (low, low + high):
            rim = on_top(rack, level)
            rim.frame(bounds[0], (0, 0.008), bounds[1], 0.008, style.metal)
        for wire, _ in split(bounds[0], 10):
            rack.box(about(wire, 0.003), bounds[1], about(low, 0.003), style.metal)
            rack.box(about(wire, 0.003), (0.02, 0.026), (low, low + high), style.metal)


def _add_strip(body: Link, dice: Dice, style: Look, x: Span, y: Span, z: Span) -> None:
    body.box(x, y, z, dice.choice([style.body, style.front, BLACK]))
    fittings.add_console(body.child(y=y[0]), dice, x, z, style.metal)


def fridge(body: Link, dice: Dice) -> None:
    style, depth = look(dice, SOLID | {"glazed": 0.3}, appliance=True), dice.uniform(0.45, 0.8)
    width, height = dice.uniform(0.45, 1.05), dice.choice([0.8, 1.5, 1.8]) + dice.around(0.2)
    x, foot = (0.0, width), dice.choice([0, dice.uniform(0.02, 0.14)])
    body.box(x, (0, depth), (0, foot), dice.choice([style.body, BLACK]))
    rows = uneven(dice, (foot, height), dice.choice([1, 2, 2]) if height > 1.1 else 1)
    pair, edge, racks = width > 0.7 and dice.chance(0.7), dice.choice(SIDES), dice.chance(0.5)
    for z in rows:
        y = _add_cavity(body, dice, style, x, depth, z)
        z = inset(z, 0.004)
        if len(rows) > 1 and z[1] < 0.5 * height and dice.chance(0.3):
            add_drawer(body, style, x, y, z, 0.8 * depth)
            continue
        add_shelves(body, dice, inset(x, 0.02), (0.1, depth), z, materials.white(dice))
        near_hand = replace(style, height_share=0.9 if middle(z) < 0.8 else style.height_share / 2)
        if pair:
            doors = add_doors(body, dice, near_hand, 2, x, y, z)
        else:
            doors = [add_door(body, dice, near_hand, edge, x, y, z)]
        for door, span in zip(doors, split(x, len(doors)), strict=True):
            for low, _ in split(inset(z, 0.08), max(1, round(length(z) / 0.3)))[: 9 * racks]:
                door.tray(inset(span, 0.07), (0, 0.09), (low, low + 0.07), 0.005, style.front)


def dishwasher(body: Link, dice: Dice) -> None:
    style, depth = look(dice, SOLID | {"framed": 0.4}, appliance=True), dice.uniform(0.45, 0.7)
    x, height = (0.0, dice.uniform(0.42, 0.75)), dice.choice([0.85, 0.85, 0.5]) + dice.around(0.08)
    foot = dice.choice([0, dice.uniform(0.04, 0.16)])
    strip = dice.choice([0, dice.uniform(0.06, 0.15)])
    z = (foot, height - strip)
    y = _add_cavity(body, dice, style, x, depth, z)
    body.box(x, (dice.choice([y[0], 0, 0.04]), depth), (0, foot), style.body)
    if strip:
        _add_strip(body, dice, style, x, (y[0], depth), (z[1], height))
    if dice.chance(0.3):
        body.box(inset(x, -0.01), (y[0], depth), (height, height + 0.03), style.body)
    if dice.chance(0.1):
        for row in split(z, dice.randint(1, 2)):
            add_drawer(body, style, x, y, inset(row, 0.003), 0.85 * depth)
        return
    _add_racks(body, dice, style, x, depth, z)
    controls = not strip and dice.chance(0.3)
    style = replace(style, margin=style.margin + 0.08 * controls)
    door = add_door(body, dice, style, "bottom", x, y, inset(z, 0.003))
    if controls:
        fittings.add_console(door.child(y=y[0]), dice, x, (z[1] - 0.07, z[1]), style.metal)


def oven(body: Link, dice: Dice) -> None:
    style, depth = look(dice, WINDOWED, appliance=True), dice.uniform(0.4, 0.7)
    x, height = (0.0, dice.uniform(0.5, 1.0)), dice.uniform(0.45, 1.1)
    foot, strip = dice.choice([0, dice.uniform(0.03, 0.2)]), dice.uniform(0.07, 0.16)
    z = (min(foot, height / 4), height - strip)
    body.box(x, (0, depth), (0, z[0]), style.body)
    _add_strip(body, dice, style, x, (dice.choice([0, -style.thickness]), depth), (z[1], height))
    for column in uneven(dice, x, 1 + (x[1] > 0.8 and dice.chance(0.6))):
        for row in uneven(dice, z, 1 + (length(z) > 0.65 and dice.chance(0.6))):
            y = _add_cavity(body, dice, style, column, depth, row)
            _add_racks(body, dice, style, column, depth, row)
            edge = dice.weighted({"bottom": 10, "left": 1, "right": 0.5})
            add_door(body, dice, style, edge, inset(column, 0.01), y, inset(row, 0.005))
    if dice.chance(0.5):
        for column in split(x, 2):
            for row in split((0, depth - 0.08), 2):
                body.rod(Z, (height, height + 0.02), (middle(column), middle(row)), 0.08, BLACK)
        if dice.chance(0.5):
            _add_strip(body, dice, style, x, (depth - 0.07, depth), (height, height + 0.15))


def microwave(body: Link, dice: Dice) -> None:
    style, depth = look(dice, WINDOWED, appliance=True), dice.uniform(0.28, 0.45)
    style = replace(style, thickness=dice.uniform(0.012, 0.04), margin=dice.uniform(0.015, 0.04))
    width, foot = dice.uniform(0.42, 0.7), dice.choice([0.0, 0.015])
    x, z = (0.0, width * dice.uniform(0.68, 0.85)), (foot, dice.uniform(0.24, 0.42))
    y = _add_cavity(body, dice, style, x, depth, z)
    add_legs(body, dice, (0, width), (0, depth), foot, BLACK)
    _add_strip(body, dice, style, (x[1], width), (y[0], depth), z)
    add_door(body, dice, style, dice.weighted({"left": 9, "bottom": 1}), x, y, z)
    if dice.chance(0.4):
        centre = (middle(x), depth / 2)
        plate = turning(body, dice, (0, 0, 1), (*centre, 0), 3.1)
        plate.rod(Z, (0.07, 0.08), centre, 0.36 * min(x[1], depth), style.pane)


def safe(body: Link, dice: Dice) -> None:
    style, depth = look(dice, SOLID | {"raised": 0.5}, appliance=True), dice.uniform(0.25, 0.55)
    x, foot = (0.0, dice.uniform(0.3, 0.6)), dice.choice([0, 0.03])
    z, wall = (foot, dice.uniform(0.25, 0.75)), dice.uniform(0.02, 0.06)
    add_shell(body, x, (0, depth), z, wall, style.body)
    add_legs(body, dice, x, (0, depth), foot, style.body)
    add_shelves(body, dice, x, (0.1, depth), z, style.body)
    proud = dice.choice([0, 0.01, style.thickness])
    x, y, z = inset(x, wall), (-proud, style.thickness - proud), inset(z, wall)
    edge = dice.weighted({"right": 2, "left": 1})
    door = swinging(body, dice, edge, x, y, z)
    add_leaf(door, style, x, y, z)
    face, free = door.child(y=y[0]), inset(x, 0.22 * length(x))[edge == "left"]
    at = (dice.choice([free, middle(x)]), middle(z) - dice.uniform(0, 0.2) * length(z))
    grip = dice.weighted({"wheel": 3, "pull": 1, "lever": 1, "none": 1})
    if grip == "wheel":
        fittings.add_wheel(face, dice, at, dice.uniform(0.04, 0.09), style.metal)
    elif grip == "pull":
        fittings.add_pull(face, style.pull, (free, middle(z)), True, 0.5 * length(z))
    elif grip == "lever":
        fittings.add_lever(face, dice, (free, at[1]), -1 if edge == "left" else 1, style.metal)
    lock = (middle(x) + dice.around(0.04), middle(z) + 0.27 * length(z))
    if dice.chance(0.65):
        fittings.add_dial(face, dice, lock, dice.uniform(0.02, 0.05), style.metal, dice.random())
    else:
        for row in split(about(lock[1], 0.04), dice.randint(1, 3)):
            for column in split(about(lock[0], 0.045), 3):
                key = inset(column, 0.004), about(middle(row), 0.01)
                fittings.add_button(face, *key, 0.006, False, style.metal)


def washer(body: Link, dice: Dice) -> None:
    style, depth = look(dice, SOLID, appliance=True), dice.uniform(0.45, 0.7)
    width, height = dice.uniform(0.55, 0.72), dice.uniform(0.75, 1.0)
    radius, strip = width * dice.uniform(0.28, 0.42), dice.uniform(0.1, 0.18)
    centre = (width / 2, (height - strip) * dice.uniform(0.5, 0.6))
    x, z = about(centre[0], radius), about(centre[1], radius)
    hole_x, hole_z = inset(x, 0.35 * radius), inset(z, 0.35 * radius)
    for side in ((0, hole_x[0]), (hole_x[1], width)):
        body.box(side, (0, depth), (0, height - strip), style.body)
    for level in ((0, hole_z[0]), (hole_z[1], height - strip)):
        body.box(hole_x, (0, depth), level, style.body)
    body.box(hole_x, (depth - 0.03, depth), hole_z, style.body.shaded(0.5))
    _add_strip(body, dice, style, (0, width), (0, depth), (height - strip, height))
    y = (-style.thickness, 0.0)
    door = swinging(body, dice, dice.weighted({"left": 3, "right": 1}), x, y, z)
    if dice.chance(0.15):
        add_leaf(door, style, x, y, z)
        return
    rim = door.child(centre[0], middle(y), centre[1], yaw=math.pi / 2)
    band = radius * dice.uniform(0.08, 0.18)
    angles = [math.pi * step / 10 for step in range(21)]
    ring = [(0.0, (radius - band) * math.sin(a), (radius - band) * math.cos(a)) for a in angles]
    tube(rim, ring, (style.thickness / 2, band), style.metal, dice.chance(0.5))
    bulge = about(middle(y), dice.uniform(0.005, 0.07))
    door.add(Primitive.ELLIPSOID, inset(x, band), bulge, inset(z, band), style.pane, Y)
