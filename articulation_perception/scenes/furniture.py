"""Free-standing furniture that opens. Each builder returns the width and depth that it took."""

import math

from articulation_perception.scenes import appliances, clutter, decor, lids, materials
from articulation_perception.scenes.cabinets import Rows, add_cell, add_column, drawer_rows
from articulation_perception.scenes.fronts import Style, add_part, cabinet_style
from articulation_perception.scenes.handles import add_handle, appliance_handle
from articulation_perception.scenes.kitchens import add_sink
from articulation_perception.scenes.links import Link, Span, Z, about, inset, split
from articulation_perception.scenes.materials import Dice


def _add_case(
    link: Link, dice: Dice, style: Style, columns: list[Rows], size: Span, height: float
) -> None:
    """Add columns of compartments on a plinth or legs, under a top with things on it."""
    (width, depth), foot, lip = size, dice.uniform(0.04, 0.14), dice.choice([0, 0.012, 0.02])
    if dice.chance(0.5):
        link.box((0.005, width - 0.005), (0.025, depth), (0, foot), style.carcass.shaded(0.8))
    else:
        for leg in (0.04, width - 0.04):
            for y in (0.05, depth - 0.04):
                link.box(about(leg, 0.02), about(y, 0.02), (0, foot), style.carcass)
    for rows, x in zip(columns, split((0, width), len(columns)), strict=True):
        add_column(link, dice, style, rows, x, (foot, height - 0.022), depth)
    link.box((-lip, width + lip), (-lip, depth), (height - 0.022, height), style.carcass)
    clutter.scatter(link, dice, (0, width), (0.05, depth), height, per_m=10)
    if width > 0.9 and height < 1.1 and dice.chance(0.3):
        decor.add_screen(link.child(width / 2, depth - 0.15, height), dice, dice.uniform(0.3, 0.45))


def dresser(link: Link, dice: Dice) -> Span:
    size, count = (dice.uniform(0.55, 1.5), dice.uniform(0.4, 0.52)), dice.randint(3, 6)
    rows = drawer_rows(dice, count)
    if 0.7 < size[0] <= 1.05 and dice.chance(0.4):
        rows[0] = ("drawers", 1)
    height = 0.12 + count * dice.uniform(0.16, 0.23)
    _add_case(link, dice, cabinet_style(dice), [rows] * (1 + (size[0] > 1.05)), size, height)
    return size


def bedside_table(link: Link, dice: Dice) -> Span:
    size, height = (dice.uniform(0.38, 0.6), dice.uniform(0.35, 0.45)), dice.uniform(0.5, 0.72)
    below = dice.choice(["doors", "shelves"])
    rows: Rows = [("drawer", 1), (below, 2)]
    if dice.chance(0.5):
        rows = drawer_rows(dice, dice.randint(2, 3))
    _add_case(link, dice, cabinet_style(dice), [rows], size, height)
    if dice.chance(0.5):
        clutter.add_lamp(link, dice, size[0] / 2, size[1] - 0.14, height, dice.uniform(0.35, 0.55))
    return size


def sideboard(link: Link, dice: Dice) -> Span:
    count, height = dice.randint(1, 4), dice.uniform(0.5, 1.05)
    size = (count * dice.uniform(0.4, 0.6), dice.uniform(0.35, 0.5))
    options: list[Rows] = [[(kind, 1)] for kind in ("doors", "doors", "glazed", "shelves")]
    options += [[("drawer", 1), ("doors", 2.5)], [("shelves", 1), ("flap", 1.3)]]
    options.append(drawer_rows(dice, 2 + (height > 0.7)))
    columns = [dice.choice(options) for _ in range(count)]
    columns[-1] = columns[0]
    if 1 < count < 4 and dice.chance(0.25):
        columns = [[("sliders", 1)]]
    _add_case(link, dice, cabinet_style(dice), columns, size, height)
    return size


def wardrobe(link: Link, dice: Dice) -> Span:
    count, rows = dice.randint(1, 2), [("doors", 6.0)]
    size = (count * dice.uniform(0.55, 1.1), dice.uniform(0.45, 0.62))
    if dice.chance(0.4):
        rows += [("drawer", 0.9)] * dice.randint(1, 2)
    elif dice.chance(0.4):
        rows = [(dice.choice(["doors", "glazed", "shelves"]), 1.4), ("doors", 1)]
    columns = [[("sliders", 1.0)]] if count == 2 and dice.chance(0.45) else [rows] * count
    _add_case(link, dice, cabinet_style(dice), columns, size, dice.uniform(1.7, 2.25))
    return size


def filing_cabinet(link: Link, dice: Dice) -> Span:
    size, count = (dice.choice([0.39, 0.47, 0.8]), dice.uniform(0.46, 0.62)), dice.randint(2, 4)
    metal = dice.choice([materials.GREY.shaded(dice.uniform(0.3, 2)), materials.white(dice)])
    style = cabinet_style(dice, metal, plain=True)
    _add_case(link, dice, style, [[("drawer", 1)] * count], size, 0.08 + 0.32 * count)
    return size


def desk(link: Link, dice: Dice) -> Span:
    width, depth, style = dice.uniform(1.05, 1.6), dice.uniform(0.55, 0.7), cabinet_style(dice)
    link.box((-0.02, width + 0.02), (-0.02, depth), (0.72, 0.75), style.carcass)
    left, right = dice.choice([(0.42, 0.025), (0.025, 0.42), (0.38, 0.38)])
    for x, size in (((0, left), left), ((width - right, width), right)):
        if size < 0.1:
            link.box(x, (0.02, depth), (0, 0.72), style.carcass)
        else:
            rows = drawer_rows(dice, 3) if dice.chance(0.6) else [("drawer", 1.0), ("doors", 3.0)]
            add_column(link, dice, style, rows, x, (0.03, 0.72), depth)
    if dice.chance(0.4):
        add_cell(link, dice, style, "drawer", (left, width - right), (0.59, 0.72), depth)
    if dice.chance(0.3):
        lids.laptop(link.child(0.1, 0.08, 0.75, dice.around(0.3)), dice)
    elif dice.chance(0.6):
        decor.add_screen(link.child(0.4, depth - 0.15, 0.75, dice.around(0.3)), dice, 0.26)
    clutter.scatter(link, dice, (0.55, width), (0.1, depth), 0.75, per_m=14)
    if dice.chance(0.5):
        decor.office_chair(
            link.child(width / 2 + 0.25, -0.05, yaw=math.pi + dice.around(0.6)), dice
        )
    return width, depth


def vanity(link: Link, dice: Dice) -> Span:
    size, style = (dice.uniform(0.55, 1.4), dice.uniform(0.45, 0.55)), cabinet_style(dice)
    columns: list[Rows] = [dice.choice([[("doors", 1)], [("doors", 1)], drawer_rows(dice, 2)])]
    if size[0] > 1:
        columns.insert(dice.randint(0, 1), drawer_rows(dice, dice.randint(3, 4)))
    _add_case(link, dice, style, columns, size, 0.84)
    x = about(size[0] / 2, 0.24)
    add_sink(link, dice, x, (0.06, size[1] - 0.1), 0.84)
    if dice.chance(0.5):
        add_cell(
            link.child(y=size[1] - 0.18), dice, style, "doors", inset(x, -0.03), (1.25, 1.9), 0.18
        )
    return size


def fridge(link: Link, dice: Dice) -> Span:
    width, height = dice.choice([(0.5, 0.85), (0.6, 1.5), (0.6, 1.85), (0.75, 1.7), (0.9, 1.78)])
    appliances.add_fridge(link, dice, (0, width), (0, height), 0.65, materials.appliance(dice))
    if height < 1:
        z = (height + 0.01, height + 0.29)
        appliances.add_microwave(
            link.child(y=0.15), dice, (0.02, 0.48), z, 0.36, materials.appliance(dice)
        )
    return width, 0.65


def washer(link: Link, dice: Dice) -> Span:
    width, height = dice.uniform(0.6, 0.68), dice.uniform(0.85, 0.98)
    body = materials.white(dice) if dice.chance(0.7) else materials.appliance(dice)
    appliances.add_washer(link, dice, (0, width), (0.01, height), 0.6, body)
    clutter.scatter(link, dice, (0, width), (0.1, 0.6), height)
    return width, 0.6


def lockers(link: Link, dice: Dice) -> Span:
    count, rows = dice.randint(2, 4), [(dice.choice(["left", "right"]), 1.0)] * dice.randint(1, 3)
    size = (count * dice.uniform(0.3, 0.42), 0.45)
    style = cabinet_style(dice, materials.paint(dice), plain=True)
    _add_case(link, dice, style, [rows] * count, size, dice.uniform(1.6, 1.9))
    return size


def shower(link: Link, dice: Dice) -> Span:
    size, metal, pane = dice.uniform(0.75, 0.9), materials.hardware(dice), materials.glass(dice)
    x, z, opens = (0.0, size), (0.1, dice.uniform(1.85, 2.0)), dice.choice(["left", "right"])
    link.tray(x, x, (0, 0.1), 0.04, materials.white(dice))
    link.frame(x, (0, 0.03), z, 0.025, metal)
    for side in (0.0, size - 0.008):
        link.box((side, side + 0.008), (0.03, size), z, pane)
    link.rod(Z, (1.0, 2.0), (size / 2, size - 0.04), 0.012, metal)
    door, face = add_part(link, "door", opens, inset(x, 0.03), inset(z, 0.03), 0.012, 1.6)
    door.box((0, face.width), (0.001, 0.011), (0, face.height), pane)
    door.frame((0, face.width), (0, 0.012), (0, face.height), dice.uniform(0.006, 0.025), metal)
    at = (face.width - 0.06 if opens == "left" else 0.06, 0.95)
    face.outer_grips = add_handle(door, appliance_handle(dice, metal, 0.25), at, True)
    return size, size
