"""Cabinets and tables: compartments of any proportion, each with its own kind of front."""

from articulation_perception.scenes.links import Link, Primitive, Span, about, inset, length, split
from articulation_perception.scenes.materials import Dice, Material
from articulation_perception.scenes.objects.leaves import (
    Look,
    add_door,
    add_doors,
    add_drawer,
    add_sliders,
    any_material,
    look,
)
from articulation_perception.scenes.objects.mounts import fixed, log_uniform, sliding, uneven


def add_shell(link: Link, x: Span, y: Span, z: Span, wall: float, material: Material) -> None:
    """Add a box that is open at the front, and as bright inside as outside."""
    link.frame(x, y, z, wall, material)
    link.box(inset(x, wall), (y[1] - wall, y[1]), inset(z, wall), material)


def add_shelves(link: Link, dice: Dice, x: Span, y: Span, z: Span, material: Material) -> None:
    count = max(1, round(length(z) / dice.uniform(0.22, 0.7)))
    for low, _ in split(z, count)[1:]:
        (fixed(link) if dice.chance(0.03) else link).box(x, y, about(low, 0.008), material)


def add_legs(link: Link, dice: Dice, x: Span, y: Span, top: float, material: Material) -> None:
    half, shape = dice.uniform(0.012, 0.04), dice.choice([Primitive.BOX, Primitive.CYLINDER])
    for leg_x in inset(x, half):
        for leg_y in inset(y, half):
            link.add(shape, about(leg_x, half), about(leg_y, half), (0, top), material)


class _Case:
    def __init__(self, body: Link, dice: Dice, depth: float) -> None:
        self.body, self.dice, self.depth = body, dice, depth
        self.style: Look = look(dice)
        self.wall, self.flush = dice.uniform(0.008, 0.035), dice.chance(0.5)
        self.reveal = self.wall if self.flush else dice.choice([0, 0, self.wall / 2])
        front = dice.choice([0, 0, -0.004, 0.01]) if self.flush else -self.style.thickness
        self.y = (front, front + self.style.thickness)

    def fill(self, x: Span, z: Span, kind: str | None = None) -> None:
        body, dice, style, y = self.body, self.dice, self.style, self.y
        wide, tall = length(x), length(z)
        kind = kind or dice.weighted(
            {
                "drawers": 5 if tall < 1.2 else 1,
                "doors": 6 if tall > 0.28 else 0.2,
                "sliders": 1.1 * (wide > 0.6 and tall > 0.28),
                "flap": 0.8 * (0.2 < tall < min(0.6, wide)),
                "shelves": 1.3,
            }
        )
        if kind == "drawers":
            count = min(6, max(1, round(tall / dice.uniform(0.13, 0.36))))
            for row in uneven(dice, z, count):
                self.fill(x, row, "drawer")
            return
        add_shell(body, x, (0, self.depth), z, min(self.wall, tall / 5), style.body)
        inner_x, inner_z = inset(x, self.wall), inset(z, self.wall)
        gap = min(self.reveal, tall / 5) + 0.002
        x, z = inset(x, gap), inset(z, gap)
        if kind == "drawer":
            add_drawer(body, style, x, y, z, self.depth - y[1] - 0.04)
            return
        add_shelves(body, dice, inner_x, (0.08, self.depth), inner_z, style.body)
        if kind == "doors":
            count = max(1, round(wide / (min(0.62, tall) * dice.uniform(0.6, 1.2))))
            add_doors(body, dice, style, min(count, 4), x, y, z)
        elif kind == "flap":
            add_door(body, dice, style, dice.choice(["top", "bottom"]), x, y, z)
        elif kind == "sliders":
            add_sliders(body, dice, style, inner_x, 0.003, inner_z)


def cabinet(body: Link, dice: Dice) -> None:
    width, height = log_uniform(dice, 0.35, 1.7), log_uniform(dice, 0.4, 2.0)
    case = _Case(body, dice, dice.uniform(0.25, 0.65))
    x, y, material = (0.0, width), (0.0, case.depth), case.style.body
    foot = dice.choice([0, dice.uniform(0.03, 0.12), dice.uniform(0.05, 0.3)])
    if foot > 0.12 or dice.chance(0.3):
        add_legs(body, dice, x, y, foot, material)
    else:
        body.box(x, (dice.choice([0, 0.05]), case.depth), (0, foot), material)
    z = (foot, foot + height)
    columns = dice.randint(1, min(3, 1 + int(width / 0.55)))
    rows = dice.randint(1, min(3, 1 + int(height / 0.5)))
    if height > 0.55 and dice.chance(0.25):
        band = (z[1] - dice.uniform(0.12, 0.22), z[1])
        for span in split(x, dice.choice([1, columns])):
            case.fill(span, band, "drawer")
        z, rows = (z[0], band[0]), 1
    if dice.chance(0.5):
        cells = [(c, r) for c in uneven(dice, x, columns) for r in uneven(dice, z, rows)]
    else:
        cells = [(c, r) for r in uneven(dice, z, rows) for c in split(x, dice.randint(1, columns))]
    for cell in cells:
        case.fill(*cell)
    if dice.chance(0.5):
        lip, top = dice.uniform(0, 0.05), foot + height
        slab = material if dice.chance(0.6) else any_material(dice)
        holder = fixed(body) if dice.chance(0.08) else body
        bounds = inset(x, -lip), (case.y[0] - lip, case.depth)
        holder.box(*bounds, (top, top + dice.uniform(0.015, 0.05)), slab)


def table(body: Link, dice: Dice) -> None:
    width, height = log_uniform(dice, 0.45, 1.7), dice.uniform(0.42, 0.85)
    case = _Case(body, dice, dice.uniform(0.35, 0.75))
    material, lip = case.style.body, dice.uniform(0, 0.09)
    x, y = (0.0, width), (0.0, case.depth)
    top = (height, height + dice.uniform(0.015, 0.06))
    body.box(inset(x, -lip), inset(y, -lip), top, dice.choice([material, case.style.front]))
    if dice.chance(0.6):
        add_legs(body, dice, inset(x, -0.01), inset(y, -0.01), height, material)
    else:
        for side in ((-0.02, 0.0), (width, width + 0.02)):
            body.box(side, y, (0, height), material)
    free, pedestals = list(x), dice.choice([(), (), (0,), (1,), (0, 1)]) if width > 0.9 else ()
    for end in pedestals:
        reach = dice.uniform(0.25, 0.36) * width
        free[end] = width - reach if end else reach
        span = (free[1], width) if end else (0.0, free[0])
        z = (dice.choice([0.0, 0.05, dice.uniform(0, height / 2)]), height)
        case.fill(span, z, dice.choice(["drawers", "drawers", None]))
    between, apron = (free[0], free[1]), (height - dice.uniform(0.08, 0.22), height)
    if not pedestals or dice.chance(0.45):
        for span in split(between, dice.randint(1, min(3, 1 + int(length(between) / 0.45)))):
            case.fill(span, apron, "drawer")
    elif dice.chance(0.4):
        tray = sliding(body, (0, -1, 0), 0.6 * case.depth)
        tray.box(between, (0, 0.7 * case.depth), about(height - 0.09, 0.009), case.style.front)
    if dice.chance(0.25):
        body.box(x, y, about(0.25 * height, 0.01), material)
    if dice.chance(0.1):
        add_shell(body, x, (case.depth - 0.25, case.depth), (height, height + 0.6), 0.02, material)
