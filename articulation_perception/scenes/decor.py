"""Furnishings that do not open, though many look as if they might."""

from articulation_perception.scenes import clutter, materials
from articulation_perception.scenes.cabinets import add_carcass, add_shelves
from articulation_perception.scenes.fronts import add_panel, cabinet_style
from articulation_perception.scenes.links import Link, Primitive, Span, X, Y, Z, about, inset, split
from articulation_perception.scenes.materials import BLACK, BLACK_GLASS, Dice, Finish, Material


def _add_legs(link: Link, x: Span, y: Span, top: float, half: float, material: Material) -> None:
    for leg_x in inset(x, half):
        for leg_y in inset(y, half):
            link.box(about(leg_x, half), about(leg_y, half), (0, top), material)


def add_table(link: Link, dice: Dice, size: Span, height: float) -> None:
    x, y, material = (0.0, size[0]), (0.0, size[1]), materials.furniture(dice)
    link.box(x, y, (height - 0.03, height), material)
    if dice.chance(0.5):
        link.box(
            inset(x, 0.04), inset(y, 0.04), (height - 0.11, height - 0.03), material.shaded(0.8)
        )
    _add_legs(
        link, inset(x, 0.03), inset(y, 0.03), height - 0.03, dice.uniform(0.013, 0.03), material
    )


def table(link: Link, dice: Dice) -> Span:
    size, height = (dice.uniform(0.6, 1.4), dice.uniform(0.5, 0.8)), dice.choice([0.45, 0.75, 0.75])
    add_table(link, dice, size, height)
    clutter.scatter(link, dice, (0, size[0]), (0, size[1]), height, per_m=9)
    if dice.chance(0.3):
        add_screen(link.child(size[0] / 2, size[1] - 0.15, height, dice.around(0.3)), dice, 0.26)
    return size


def chair(link: Link, dice: Dice) -> Span:
    material, x, top = materials.furniture(dice), (0.0, 0.44), dice.uniform(0.8, 1.0)
    _add_legs(link, x, x, 0.44, 0.016, material)
    link.add(
        Primitive.CUSHION, x, x, (0.42, 0.48), dice.choice([material, materials.plastic(dice)])
    )
    link.frame(x, (0.41, 0.44), (0.5, top), 0.04, material)
    margin = dice.choice([0.0, 0.025])
    for slat in split(inset(x, 0.04), 4):
        link.box(inset(slat, margin), (0.415, 0.435), (0.52, top - 0.02), material)
    return 0.44, 0.44


def office_chair(link: Link, dice: Dice) -> Span:
    cover, x = dice.choice([BLACK.shaded(2), materials.fabric(dice)]), (0.0, 0.5)
    for spoke in range(5):
        link.child(0.25, 0.25, yaw=1.257 * spoke).box(
            (0, 0.29), about(0, 0.02), (0.04, 0.08), BLACK
        )
    link.rod(Z, (0.06, 0.44), (0.25, 0.25), 0.025, BLACK)
    link.add(Primitive.CUSHION, x, x, (0.42, 0.51), cover)
    link.add(
        Primitive.CUSHION, inset(x, 0.02), (0.45, 0.53), (0.5, dice.uniform(0.9, 1.15)), cover, Y
    )
    return 0.5, 0.55


def panelling(link: Link, dice: Dice) -> Span:
    """Moulded panels on a wall: cabinet doors in all but the gaps and handles."""
    count, top = dice.randint(2, 4), dice.uniform(0.8, 1.1)
    width, style = count * dice.uniform(0.4, 0.6), cabinet_style(dice)
    for x in split((0, width), count):
        add_panel(link, x, (0, top), 0.02, style.panel, style)
    link.box((0, width), (-0.012, 0.02), (top, top + 0.04), style.front)
    return width, 0.0


def coats(link: Link, dice: Dice) -> Span:
    width = dice.uniform(0.4, 0.9)
    link.box((0, width), (0.1, 0.12), (1.6, 1.68), materials.furniture(dice))
    for x in split((0, width), round(width / 0.3)):
        z = (dice.uniform(0.6, 1.1), 1.64)
        clutter.add_cloth(link, dice, x, dice.uniform(0.04, 0.08), z, materials.fabric(dice))
    return width, 0.1


def bookcase(link: Link, dice: Dice) -> Span:
    width, depth, z = dice.uniform(0.5, 1.4), dice.uniform(0.25, 0.4), (0.0, dice.uniform(0.8, 2.1))
    material = materials.furniture(dice)
    for x in split((0, width), dice.randint(1, 1 + (width > 0.7))):
        add_carcass(link, x, (0, depth), z, 0.02, material)
        add_shelves(
            link, dice, inset(x, 0.02), (0.005, depth - 0.01), inset(z, 0.02), material, True
        )
    return width, depth


def bed(link: Link, dice: Dice) -> Span:
    width, frame, cover = dice.uniform(0.9, 1.6), materials.furniture(dice), materials.fabric(dice)
    link.box((0, width), (0, 2), (0.08, 0.3), frame)
    link.box((0, width), (1.95, 2), (0.3, dice.uniform(0.8, 1.3)), frame)
    link.add(Primitive.CUSHION, (-0.03, width + 0.03), (0.02, 1.95), (0.22, 0.58), cover)
    for x in split((0, width), 1 + (width > 1.2)):
        link.add(
            Primitive.ELLIPSOID, inset(x, 0.04), (1.5, 1.95), (0.52, 0.72), materials.white(dice)
        )
    for _ in range(dice.randint(0, 2)):
        clutter.add_laundry(
            link, dice, width * dice.uniform(0.3, 0.7), dice.uniform(0.3, 1.3), 0.56
        )
    return width, 2.0


def sofa(link: Link, dice: Dice) -> Span:
    seats, cover = dice.randint(1, 3), materials.fabric(dice)
    width = 0.36 + 0.58 * seats
    link.box((0.03, width - 0.03), (0.04, 0.88), (0.04, 0.3), cover)
    for x in ((0, 0.2), (width - 0.2, width)):
        link.add(Primitive.CUSHION, x, (0, 0.9), (0.03, 0.62), cover, X)
    for x in split((0.18, width - 0.18), seats):
        link.add(Primitive.CUSHION, x, (0, 0.7), (0.29, 0.46), cover)
        link.add(Primitive.CUSHION, x, (0.62, 0.9), (0.4, 0.88), cover, 1)
    return width, 0.9


def radiator(link: Link, dice: Dice) -> Span:
    width, top, material = dice.uniform(0.5, 1.2), dice.uniform(0.6, 0.9), materials.white(dice)
    link.box((0, width), (0.015, 0.08), (0.16, top - 0.01), material.shaded(0.7))
    for x in split((0, width), round(width / 0.06)):
        link.box(inset(x, 0.008), (0, 0.07), (0.15, top), material)
    return width, 0.1


def bath(link: Link, dice: Dice) -> Span:
    material = materials.white(dice, Finish.GLOSS)
    link.tray((0, 1.6), (0.015, 0.72), (0, 0.52), 0.06, material)
    link.tray((0, 1.6), (0, 0.72), (0.4, 0.55), 0.07, material)
    if dice.chance(0.6):
        curtain = (0.02, dice.uniform(0.4, 1.58))
        clutter.add_cloth(link, dice, curtain, -0.03, (0.25, 2.0), materials.fabric(dice))
    return 1.6, 0.72


def heap(link: Link, dice: Dice) -> Span:
    """Parcels, a bag, a bin without a lid, clothes or a floor lamp."""
    kind, z = (
        dice.weighted(
            {
                "parcels": 2,
                "bag": 2,
                "basket": 1,
                "bucket": 1.5,
                "laundry": 2,
                "lamp": 1,
                "thing": 2,
            }
        ),
        0.0,
    )
    span = about(0.2, dice.uniform(0.12, 0.2))
    if kind == "parcels":
        for _ in range(dice.randint(1, 3)):
            height, card = dice.uniform(0.12, 0.35), Material((0.62, 0.47, 0.3))
            parcel, half = link.child(0.2, 0.2, z, dice.around(0.5)), dice.uniform(0.12, 0.2)
            parcel.box(
                about(0, half), about(0, 0.15), (0, height), card.shaded(dice.uniform(0.7, 1.3))
            )
            parcel.box(
                about(0, 0.025), about(0, 0.151), (height / 2, height + 0.001), card.shaded(1.4)
            )
            z += height
    elif kind == "bag":
        link.add(
            Primitive.CUSHION,
            span,
            (0.1, 0.32),
            (0, dice.uniform(0.2, 0.5)),
            materials.fabric(dice),
        )
    elif kind == "basket":
        link.tray(span, span, (0, dice.uniform(0.2, 0.5)), 0.008, materials.plastic(dice))
    elif kind == "bucket":
        top = dice.uniform(0.25, 0.5)
        link.add(Primitive.BOWL, span, span, (0, top), materials.plastic(dice))
        link.add(
            Primitive.CYLINDER, inset(span, 0.01), inset(span, 0.01), (top, top + 0.001), BLACK
        )
    elif kind == "laundry":
        clutter.add_laundry(link, dice, 0.2, 0.2, 0)
    elif kind == "lamp":
        clutter.add_lamp(link, dice, 0.2, 0.2, 0, dice.uniform(1.3, 1.7))
    else:
        clutter.add_thing(link, dice, 0.2, 0.2, 0, 0.2, 0.6)
    return 0.4, 0.4


def add_screen(link: Link, dice: Dice, half: float) -> None:
    x, z = about(0, half), (0.1, 0.1 + 1.15 * half)
    link.box(x, (0, 0.03), z, BLACK)
    picture = materials.printed(dice, 2 * half, Finish.GLOW) if dice.chance(0.3) else BLACK_GLASS
    link.box(inset(x, 0.015), (-0.001, 0), inset(z, 0.015), picture)
    link.rod(Z, (0, 0.2), (0, 0.04), 0.02, BLACK)
    link.box(about(0, 0.1), (-0.05, 0.1), (0, 0.012), BLACK)


def add_hanging(link: Link, dice: Dice, x: Span, z: Span) -> None:
    """Hang a picture, a window, a television, a board or shelves on a wall at y = 0."""
    kind = dice.weighted({"picture": 4, "window": 3, "television": 1, "board": 1, "shelves": 1.5})
    width, trim = x[1] - x[0], dice.choice([materials.white, materials.furniture])(dice)
    if kind == "television":
        add_screen(link.child(x[0] + width / 2, -0.05, z[0]), dice, width / 2)
    elif kind == "shelves":
        add_shelves(link, dice, x, (-0.22, 0), z, trim, books=True)
        link.box(x, (-0.22, 0), (z[0] - 0.02, z[0]), trim)
    elif kind == "window":
        add_window(link, dice, x, z, trim)
    else:
        link.frame(x, (-0.025, 0), z, dice.uniform(0.012, 0.05), trim)
        link.box(inset(x, 0.01), (-0.012, 0), inset(z, 0.01), materials.white(dice))
        if kind == "picture":
            mount = dice.choice([0.01, 0.2 * min(width, z[1] - z[0])])
            link.box(inset(x, mount), (-0.013, 0), inset(z, mount), materials.printed(dice, width))
        else:
            clutter.add_notes(link.child(x[0], -0.013, z[0]), dice, width, z[1] - z[0])


def add_window(link: Link, dice: Dice, x: Span, z: Span, trim: Material) -> None:
    daylight = Material((0.85, 0.92, 1.0), Finish.GLOW).shaded(dice.choice([0.1, 1.0, 1.2, 1.2]))
    outside = dice.choice([daylight, daylight, materials.printed(dice, 3.0, Finish.GLOW)])
    link.box(inset(x, 0.01), (-0.005, 0), inset(z, 0.01), outside._replace(dropout=0.9))
    rows = split(z, dice.randint(1, 2))
    for column in split(x, dice.randint(1, 3)):
        for row in rows:
            link.frame(column, (-0.03, 0), row, 0.035, trim)
    link.box(inset(x, -0.04), (-0.08, 0), (z[0] - 0.03, z[0]), trim)
    if dice.chance(0.3):
        for slat in split((dice.uniform(*z), z[1]), 14):
            link.box(x, (-0.045, -0.035), (slat[0], 0.2 * slat[0] + 0.8 * slat[1]), trim)
    elif dice.chance(0.5):
        cloth = materials.fabric(dice)
        for edge in x:
            clutter.add_cloth(
                link, dice, about(edge, 0.15), -0.06, (z[0] - 0.15, z[1] + 0.1), cloth
            )
