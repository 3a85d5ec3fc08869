"""Runs of kitchen units, and islands."""

from dataclasses import dataclass, replace

from articulation_perception.scenes import appliances, clutter, decor, materials
from articulation_perception.scenes.cabinets import add_cell, add_column, drawer_rows
from articulation_perception.scenes.fronts import Style, cabinet_style
from articulation_perception.scenes.links import Link, Span, Y, Z, about, inset, length, middle
from articulation_perception.scenes.materials import CHROME, Dice, Finish, Material

DEPTH = 0.6
PLINTH = 0.1


@dataclass(frozen=True)
class Kitchen:
    base: Style
    upper: Style
    worktop: Material
    splashback: Material
    appliance: Material
    height: float
    slab: float
    upper_z: Span
    drawer_share: float
    cornice: float


def kitchen_style(dice: Dice) -> Kitchen:
    base = upper = cabinet_style(dice)
    if dice.chance(0.15):
        front = materials.white(dice)
        upper = replace(base, front=front, carcass=front)
    bottom = dice.uniform(1.35, 1.5)
    stone = materials.textured(dice, "stone", 0.7, Finish.GLOSS)
    return Kitchen(
        base=base,
        upper=upper,
        worktop=dice.choice([stone, stone, materials.furniture(dice)]),
        splashback=dice.choice(
            [materials.textured(dice, "tile", 0.7), materials.white(dice), stone]
        ),
        appliance=materials.appliance(dice),
        height=dice.uniform(0.84, 0.9),
        slab=dice.uniform(0.02, 0.045),
        upper_z=(bottom, bottom + dice.uniform(0.55, 0.9)),
        drawer_share=dice.choice([0.0, 0.24, 0.28, 0.3]),
        cornice=dice.choice([0.0, 0.0, 0.05, 0.3]),
    )


def add_run(link: Link, dice: Dice, kitchen: Kitchen, span: Span, island: bool = False) -> None:
    """Fill a span with units whose fronts are at y = 0, and whose backs are at `DEPTH`."""
    weights = {"doors": 7.0, "drawers": 3.0, "sink": 2.0, "dishwasher": 1.3, "shelves": 0.3}
    if not island:
        weights |= {"cooker": 2.0, "fridge": 1.4, "tall": 0.7, "washer": 0.3}
    left = span[0]
    while (rest := span[1] - left) > 0.25:
        kind = dice.weighted(weights) if rest > 0.9 else dice.choice(["doors", "drawers"])
        width = dice.uniform(0.32, 0.9)
        if kind not in ("doors", "drawers"):
            del weights[kind]
            width = dice.choice([0.6, 0.75, 0.88]) if kind in ("fridge", "sink", "cooker") else 0.6
        if kind in ("doors", "drawers") and rest - width < 0.3:
            width = rest
        x = (left, left + width)
        if kind in ("fridge", "tall"):
            _add_tall_unit(link, dice, kitchen, kind, x)
        else:
            _add_base_unit(link, dice, kitchen, kind, x)
            if not island:
                _add_wall_unit(link, dice, kitchen, kind, x)
        left += width


def add_corner(link: Link, dice: Dice, kitchen: Kitchen, x: Span) -> None:
    """Fill the blind corner where two runs meet."""
    link.box(x, (0.02, DEPTH), (0, kitchen.height), kitchen.base.carcass)
    _add_worktop(link, kitchen, x)
    _add_wall_unit(link, dice, kitchen, "doors", x)


def _add_worktop(link: Link, kitchen: Kitchen, x: Span, y: Span = (-0.025, DEPTH)) -> None:
    link.box(x, y, (kitchen.height, kitchen.height + kitchen.slab), kitchen.worktop)


def _add_base_unit(link: Link, dice: Dice, kitchen: Kitchen, kind: str, x: Span) -> None:
    style, body, z = kitchen.base, kitchen.appliance, (PLINTH, kitchen.height)
    top = kitchen.height + kitchen.slab
    link.box(x, (0.07, DEPTH), (0, PLINTH), style.carcass.shaded(0.55))
    if kind in ("cooker", "dishwasher"):
        appliances.add_oven(link, dice, x, z, DEPTH, body, window=kind == "cooker")
    elif kind == "washer":
        appliances.add_washer(link, dice, x, (0.02, z[1]), DEPTH, materials.white(dice))
    else:
        rows = [("shelves" if kind == "shelves" else "doors", 1.0)]
        if kind == "drawers":
            rows = drawer_rows(dice, dice.randint(2, 5))
        elif kind == "doors" and kitchen.drawer_share:
            twin = length(x) > 0.65 and dice.chance(0.6)
            rows.insert(0, ("drawers" if twin else "drawer", kitchen.drawer_share))
        add_column(link, dice, style, rows, x, z, DEPTH)
    _add_worktop(link, kitchen, x)
    if kind == "sink":
        add_sink(link, dice, inset(x, 0.06), (0.07, DEPTH - 0.1), top)
    elif kind == "cooker":
        appliances.add_hob(link, dice, x, DEPTH, top, body)
    elif length(x) > 0.55 and dice.chance(0.18):
        bounds = (about(middle(x), dice.uniform(0.22, 0.27)), (top + 0.01, top + 0.3))
        appliances.add_microwave(link.child(y=0.2), dice, *bounds, 0.36, materials.appliance(dice))
    else:
        clutter.scatter(link, dice, x, (0.1, DEPTH - 0.02), top, per_m=14)


def add_sink(link: Link, dice: Dice, x: Span, y: Span, z: float) -> None:
    """Add a rim around a darker floor, which reads as a basin, and a tap."""
    material = dice.choice([CHROME, materials.white(dice, Finish.GLOSS)])
    link.tray(x, y, (z - 0.015, z + 0.012), 0.018, material)
    top = z + dice.uniform(0.12, 0.32)
    link.rod(Z, (z, top), (middle(x), y[1] + 0.03), 0.013, CHROME)
    link.rod(Y, (y[1] - 0.13, y[1] + 0.04), (middle(x), top), 0.011, CHROME)


def _add_wall_unit(link: Link, dice: Dice, kitchen: Kitchen, below: str, x: Span) -> None:
    (bottom, top), depth = kitchen.upper_z, 0.33
    link.box(x, (DEPTH - 0.008, DEPTH), (kitchen.height, bottom), kitchen.splashback)
    unit = link.child(y=DEPTH - depth)
    if below == "cooker":
        if dice.chance(0.4) and top - bottom > 0.68:
            z = (bottom, bottom + 0.38)
            appliances.add_microwave(unit.child(y=-0.06), dice, x, z, 0.39, kitchen.appliance)
        else:
            z = (bottom + 0.14, bottom + 0.25)
            unit.box(x, (-0.16, depth), z, kitchen.appliance)
        bottom = z[1]
    elif dice.chance(0.55 if below == "sink" else 0.07):
        if below == "sink":
            wall = link.child(y=DEPTH - 0.01)
            decor.add_window(wall, dice, inset(x, 0.05), (1.15, top - 0.05), materials.white(dice))
        return
    kind = dice.weighted({"doors": 10, "glazed": 1.3, "flap": 0.8, "shelves": 0.6})
    rows = [(kind, 1.0)] * (2 if kind == "flap" and top - bottom > 0.6 else 1)
    add_column(unit, dice, kitchen.upper, rows, x, (bottom, top), depth)
    if kitchen.cornice:
        unit.box(x, (-0.025, depth), (top, top + kitchen.cornice), kitchen.upper.carcass)
    else:
        clutter.scatter(unit, dice, x, (0.02, depth), top, 0.25, per_m=3)
    if below != "cooker" and dice.chance(0.3):
        clutter.add_switch(link.child(y=DEPTH - 0.008), dice, middle(x), 1.12)


def _add_tall_unit(link: Link, dice: Dice, kitchen: Kitchen, kind: str, x: Span) -> None:
    style, top = kitchen.base, kitchen.upper_z[1]
    if kind == "fridge":
        height = dice.uniform(1.5, 1.85)
        fridge = link.child(y=-0.1)
        appliances.add_fridge(fridge, dice, inset(x, 0.01), (0, height), 0.68, kitchen.appliance)
        if top - height > 0.3:
            add_cell(link.child(y=0.1), dice, kitchen.upper, "doors", x, (height + 0.04, top), 0.5)
        return
    link.box(x, (0.07, DEPTH), (0, PLINTH), style.carcass.shaded(0.55))
    if dice.chance(0.5):
        add_column(
            link,
            dice,
            style,
            [("doors", 1), ("doors", dice.uniform(0.6, 2))],
            x,
            (PLINTH, top),
            DEPTH,
        )
    else:
        add_column(link, dice, style, drawer_rows(dice, 2), x, (PLINTH, 0.8), DEPTH)
        appliances.add_oven(link, dice, x, (0.8, 1.4), DEPTH, kitchen.appliance)
        add_cell(link, dice, style, "doors", x, (1.4, top), DEPTH)
