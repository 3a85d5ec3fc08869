"""Furnished rooms. The floor is z = 0, and spans x from 0 to the width, y from 0 to the depth."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from articulation_perception.scenes import decor, furniture, kitchens, lids, materials, room_doors
from articulation_perception.scenes.clutter import scatter
from articulation_perception.scenes.links import Link, Span, Vector, about, flatten, inset, pose
from articulation_perception.scenes.materials import Dice, Finish, Material

Builder = Callable[[Link, Dice], Span]
BEYOND = 2.2
"""How far the floor and the ceiling go on behind the walls, to be seen through doorways."""


def _on_table(builder: Builder) -> Builder:
    def build(link: Link, dice: Dice) -> Span:
        size, height = (
            (dice.uniform(0.8, 1.2), dice.uniform(0.55, 0.75)),
            dice.choice([0.5, 0.75, 0.75]),
        )
        decor.add_table(link, dice, size, height)
        builder(link.child(dice.uniform(0.1, 0.25), 0.14, height, dice.around(0.4)), dice)
        scatter(link, dice, (0.62, size[0]), (0, size[1]), height, per_m=12)
        return size

    return build


LAPTOP, BOX = _on_table(lids.laptop), _on_table(lids.small_box)
INERT: dict[Builder, float] = {
    decor.table: 1,
    decor.chair: 1,
    decor.bookcase: 1.2,
    decor.radiator: 0.6,
    decor.heap: 1.5,
    decor.coats: 0.5,
    decor.panelling: 0.25,
}
PIECES: dict[str, dict[Builder, float]] = {
    "kitchen": {furniture.fridge: 0.7, furniture.sideboard: 2, decor.table: 1, decor.heap: 1},
    "bedroom": {
        furniture.dresser: 5,
        furniture.bedside_table: 4,
        furniture.wardrobe: 4,
        decor.bed: 2,
        **INERT,
    },
    "office": {
        furniture.desk: 4,
        furniture.filing_cabinet: 3,
        furniture.lockers: 0.7,
        furniture.sideboard: 2,
        furniture.wardrobe: 1.5,
        **INERT,
    },
    "lounge": {furniture.sideboard: 5, furniture.dresser: 1, decor.sofa: 2, **INERT},
    "bathroom": {
        furniture.vanity: 5,
        furniture.shower: 1,
        decor.coats: 1,
        decor.heap: 1,
        furniture.washer: 1.5,
        decor.bath: 1,
        decor.radiator: 1,
    },
    "utility": {furniture.washer: 4, furniture.fridge: 2, furniture.wardrobe: 1, **INERT},
    "hall": {furniture.sideboard: 1, **INERT},
    "bare": {decor.sofa: 1, decor.bed: 0.6, decor.bath: 0.2, **INERT},
}
LIDS: dict[str, dict[Builder, float]] = {
    "kitchen": {lids.pedal_bin: 1},
    "bedroom": {lids.chest: 2, LAPTOP: 1, BOX: 1},
    "office": {LAPTOP: 4, lids.pedal_bin: 1, BOX: 0.5},
    "lounge": {lids.chest: 1, LAPTOP: 1.5, BOX: 0.5},
    "bathroom": {lids.toilet: 8, lids.pedal_bin: 1},
    "utility": {lids.top_loader: 3, lids.wheelie_bin: 2, lids.pedal_bin: 1},
}


@dataclass(frozen=True)
class Room:
    root: Link
    size: Vector


@dataclass
class _Wall:
    """A wall seen from the room: its surface is y = 0, and it is furnished along x."""

    link: Link
    length: float
    free: Span
    doorways: list[Span]


def build_room(dice: Dice, kind: str, with_lid: bool) -> Room:
    """Furnish the far wall and both side walls; the near one stays bare, behind the camera."""
    smallest = 2.4 if kind in ("bathroom", "hall") else 3.2
    width, depth = smallest + dice.uniform(0, 1.8), smallest + dice.uniform(0.6, 2.6)
    room = Room(Link(), (width, depth, dice.uniform(2.45, 2.9)))
    root = room.root
    far = _Wall(root.child(0, depth), width, (0.03, width - 0.03), [])
    left = _Wall(root.child(yaw=math.pi / 2), depth, (0.5, depth - 0.7), [])
    right = _Wall(root.child(width, depth, yaw=-math.pi / 2), depth, (0.7, depth - 0.5), [])
    near = _Wall(root.child(width, 0, yaw=math.pi), width, (0, 0), [])
    if kind == "kitchen":
        _fit_kitchen(dice, room, far, left, right)
    for wall in (far, left, right):
        first = (
            dice.weighted(LIDS[kind]) if with_lid and (wall is far or dice.chance(0.4)) else None
        )
        _furnish(dice, wall, kind, first)
    if with_lid and (kind == "kitchen" or (kind != "bathroom" and dice.chance(0.35))):
        _stand_free(dice, room, dice.weighted(LIDS[kind]))
    for _ in range(dice.randint(0, 1 if kind == "bathroom" else 4)):
        _stand_free(
            dice,
            room,
            dice.weighted(
                {decor.chair: 3, decor.office_chair: 0.7, decor.heap: 4, decor.table: 1.5}
            ),
        )
    _enclose(dice, room, [far, left, right, near], tiled=kind == "bathroom")
    return room


def _fit_kitchen(dice: Dice, room: Room, far: _Wall, left: _Wall, right: _Wall) -> None:
    kitchen, (width, depth, _), unit = kitchens.kitchen_style(dice), room.size, kitchens.DEPTH
    run, span = far.link.child(y=-unit), [0.0, width]
    for end, wall in enumerate((left, right)):
        if dice.chance(0.5):
            reach = dice.uniform(1.2, depth - 1.6)
            corner = (width - unit, width) if end else (0.0, unit)
            kitchens.add_corner(run, dice, kitchen, corner)
            span[end] = corner[1 - end]
            start = unit + 0.026 if end else depth - unit - 0.026 - reach
            kitchens.add_run(wall.link.child(y=-unit), dice, kitchen, (start, start + reach))
            wall.free = (start + reach + 0.1, depth - 0.3) if end else (0.3, start - 0.1)
    kitchens.add_run(run, dice, kitchen, (span[0], span[1]))
    far.free = (0, 0)
    if width > 4 and depth > 4.2 and dice.chance(0.5):
        island = room.root.child(width / 2, depth - 2.3)
        kitchens.add_run(island, dice, kitchen, about(0, dice.uniform(0.4, 0.7)), island=True)


def _furnish(dice: Dice, wall: _Wall, kind: str, first: Builder | None) -> None:
    """Line a wall with doors and pieces; `first` is among the first two, so that it fits."""
    x, end = wall.free[0] + dice.uniform(0, 0.4), wall.free[1]
    door_chance = {"bare": 0.0, "hall": 0.6}.get(kind, 0.13)
    while end - x > 0.45:
        builder = dice.weighted(PIECES[kind])
        if first and (end - x < 2.8 or dice.chance(0.5)):
            builder, first = first, None
        elif end - x > 1.15 and dice.chance(door_chance):
            width = 1.4 if end - x > 1.7 and dice.chance(0.12) else dice.uniform(0.68, 0.94)
            wall.doorways.append((x + 0.1, x + 0.1 + width))
            room_doors.add_room_door(wall.link, dice, wall.doorways[-1])
            x += width + dice.uniform(0.25, 0.7)
            continue
        piece = Link()
        width, depth = builder(piece, dice)
        if x + width > end:
            x += 0.15
            continue
        piece.T_parent_link = pose(x, -depth - 0.02)
        wall.link.children.append(piece)
        if builder not in TALL and dice.chance(0.55):
            half, bottom = dice.uniform(0.2, max(0.25, width / 2)), dice.uniform(1.15, 1.45)
            z = (bottom, bottom + dice.uniform(0.35, 0.9))
            decor.add_hanging(wall.link, dice, about(x + width / 2, half), z)
        x += width + dice.choice([0.05, dice.uniform(0.05, 0.6)])


TALL = (
    furniture.wardrobe,
    furniture.fridge,
    furniture.vanity,
    furniture.lockers,
    furniture.shower,
    decor.bookcase,
    decor.coats,
)


def _stand_free(dice: Dice, room: Room, builder: Builder) -> None:
    """Stand a piece on the open floor, unless each place that is tried is taken."""
    piece = Link()
    width, depth = builder(piece, dice)
    solids = flatten(room.root)
    reach = np.einsum("nij,nj->ni", np.abs(solids.rotations), solids.half_sizes)
    low = solids.centres[:, 2] - reach[:, 2] < 1.0
    for _ in range(8):
        x, y = dice.uniform(0.5, room.size[0] - 0.5), dice.uniform(1.0, room.size[1] - 0.5)
        gaps = np.abs(solids.centres[low, :2] - (x, y)) - reach[low, :2]
        if (gaps.max(axis=1) > math.hypot(width, depth) / 2).all():
            yaw = dice.around(math.pi if dice.chance(0.5) else 0.6)
            piece.T_parent_link = pose(x, y, yaw=yaw) @ pose(-width / 2, -depth / 2)
            room.root.children.append(piece)
            return


def _enclose(dice: Dice, room: Room, walls: list[_Wall], tiled: bool) -> None:
    (width, depth, height), root = room.size, room.root
    surface = dice.choice(
        [
            materials.white(dice, Finish.MATTE),
            materials.white(dice, Finish.MATTE),
            materials.paint(dice).shaded(1.15),
            materials.textured(dice, "wall", 1.0),
        ]
    )
    if tiled and dice.chance(0.6):
        surface = materials.textured(dice, "tile", 0.9, Finish.SATIN)
    skirting, skirting_top = materials.white(dice), dice.uniform(0.05, 0.14)
    for wall in walls:
        edges = [-room_doors.WALL, *(x for span in wall.doorways for x in span), wall.length]
        thick = (0.0, room_doors.WALL)
        for x in zip(edges[::2], edges[1::2], strict=True):
            wall.link.box(x, thick, (0, height), surface)
            wall.link.box(inset(x, 0.01), (-0.012, 0), (0, skirting_top), skirting)
        for x in wall.doorways:
            wall.link.box(x, thick, (room_doors.HEIGHT, height), surface)
            behind = wall.link.child(x[0] + dice.around(0.7), 1.2)
            dice.weighted(INERT)(behind, dice)
        other = materials.paint(dice).shaded(dice.uniform(0.3, 1.1))
        wall.link.box((-BEYOND, wall.length + BEYOND), (BEYOND, BEYOND + 0.1), (0, height), other)
    kind = "tile" if tiled else dice.weighted({"floor": 5, "tile": 2, "fabric": 1.5, "stone": 0.5})
    x, y = (-BEYOND, width + BEYOND), (-BEYOND, depth + BEYOND)
    root.box(x, y, (-0.1, 0), materials.textured(dice, kind, 1.2, Finish.SATIN))
    root.box(
        x,
        y,
        (height, height + 0.1),
        Material((0.8, 0.8, 0.78), Finish.GLOW).shaded(dice.uniform(0.5, 0.9)),
    )
    if dice.chance(0.3):
        rug = about(width / 2, dice.uniform(0.3, 0.9)), about(depth - 1.5, dice.uniform(0.3, 0.7))
        root.box(*rug, (0, 0.008), materials.fabric(dice))
