"""A door between two rooms, in its frame."""

import math
from dataclasses import replace
from itertools import pairwise

from articulation_perception.scenes import clutter, materials
from articulation_perception.scenes.fronts import add_panel, add_part, add_seam, cabinet_style
from articulation_perception.scenes.handles import add_door_handles
from articulation_perception.scenes.links import Link, Span, Z, about, inset, length, middle, split
from articulation_perception.scenes.materials import Dice

WALL = 0.12
HEIGHT = 2.04
THICKNESS = 0.04
PANEL_ROWS: list[list[float]] = [[0, 0.42, 1], [0, 0.4, 0.82, 1], [0, 1], [0, 0.25, 0.5, 0.75, 1]]


def add_room_door(wall: Link, dice: Dice, x: Span) -> None:
    """Fill a doorway in a wall whose near side is at y = 0. The door opens to either side."""
    front = dice.choice([materials.white, materials.white, materials.wood, materials.furniture])(
        dice
    )
    trim, casing = dice.choice([front.shaded(0.96), materials.white(dice)]), dice.uniform(0.05, 0.1)
    through = (-0.015, WALL + 0.015)
    wall.box((x[0] - casing, x[0] + 0.012), through, (0, HEIGHT - 0.012), trim)
    wall.box((x[1] - 0.012, x[1] + casing), through, (0, HEIGHT - 0.012), trim)
    wall.box(inset(x, -casing), through, (HEIGHT - 0.012, HEIGHT + casing), trim)
    if dice.chance(0.5):
        clutter.add_switch(wall, dice, x[1] + casing + 0.08, dice.uniform(1.05, 1.3))
    if dice.chance(0.12):
        return
    away = dice.chance(0.5)
    mount = wall.child(middle(x), WALL + 0.008 if away else -0.008, yaw=math.pi * away)
    leaf = about(0, length(x) / 2 - 0.016)
    sides = ["left", "right"] if length(x) > 1.1 else [dice.choice(["left", "right"])]
    style = replace(cabinet_style(dice, front), border=dice.uniform(0.05, 0.07))
    rows = dice.choice(PANEL_ROWS)
    columns, glazed = dice.randint(1, 2), dice.chance(0.12)
    for opens, span in zip(sides, split(leaf, len(sides)), strict=True):
        bounds = inset(span, 0.001), (0.01, HEIGHT - 0.016)
        door, face = add_part(mount, "door", opens, *bounds, THICKNESS, 1.75)
        face.room_door, face.open_chance = True, 0.42
        inner_x, inner_z = (0.05, face.width - 0.05), (0.05, face.height - 0.05)
        if style.panel == "flat" and not glazed:
            door.box((0, face.width), (0, THICKNESS), (0, face.height), front)
        else:
            door.frame((0, face.width), (0, THICKNESS), (0, face.height), 0.05, front)
            for low, high in pairwise(rows):
                z = (0.05 + low * length(inner_z), 0.05 + high * length(inner_z))
                panel = "glass" if glazed and high > 0.45 else style.panel
                for column in split(inner_x, columns):
                    add_panel(door, column, z, THICKNESS, panel, style)
        for y in (0.003, THICKNESS - 0.005):
            add_seam(door, face, 0.004, style.seam, y)
        hinge_x, to_hinge = (0.0, -1) if opens == "left" else (face.width, 1)
        at = (hinge_x - to_hinge * (face.width - 0.065), dice.uniform(0.9, 1.08))
        face.outer_grips = face.inner_grips = add_door_handles(door, dice, at, to_hinge, THICKNESS)
        knuckles, metal = door.child(), materials.hardware(dice)
        for height in (0.25, 1.0, 1.8):
            knuckles.rod(Z, about(height, 0.045), (hinge_x, -0.005), 0.007, metal)
        if dice.chance(0.1):
            clutter.add_notes(door, dice, face.width, 0.85 * face.height)
        elif dice.chance(0.1):
            x, z = about(face.width / 2, dice.uniform(0.1, 0.2)), (dice.uniform(0.8, 1.3), 1.8)
            clutter.add_cloth(door.child(), dice, x, -0.035, z, materials.fabric(dice))
