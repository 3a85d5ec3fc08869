"""Things with a hinged lid. Each builder returns the width and depth that it took."""

import math

from articulation_perception.scenes import appliances, clutter, materials
from articulation_perception.scenes.fronts import add_part, add_seam
from articulation_perception.scenes.handles import HandleStyle, add_handle, handle_style
from articulation_perception.scenes.links import (
    Face,
    Link,
    Primitive,
    Span,
    X,
    Y,
    about,
    inset,
    length,
    middle,
    split,
)
from articulation_perception.scenes.materials import BLACK, CHROME, GREY, Dice, Finish, Material

FILLS = {
    Primitive.BOX: 1.0,
    Primitive.CUSHION: 0.92,
    Primitive.PLATE: 0.82,
    Primitive.CYLINDER: math.pi / 4,
}


def _add_lid(
    link: Link, x: Span, y: Span, z: float, thickness: float, limit: float, open_chance: float
) -> tuple[Link, Face]:
    """Add an empty lid that rests at height `z`, hinged at the back of its underside.

    It is a flap laid flat: its own z runs backwards, and its own y downwards.
    """
    laid_flat = link.child(z=z + thickness, pitch=-math.pi / 2)
    lid, face = add_part(laid_flat, "lid", "top", x, y, thickness, limit)
    assert lid.motion
    lid.motion.origin = (face.width / 2, thickness, face.height)
    face.open_chance = open_chance
    return lid, face


def _fill(lid: Link, face: Face, primitive: Primitive, material: Material) -> None:
    lid.add(primitive, (0, face.width), (0, face.thickness), (0, face.height), material, Y)
    face.fill = FILLS[primitive]


def toilet(link: Link, dice: Dice) -> Span:
    china = materials.white(dice, Finish.GLOSS)
    seat = china.shaded(1.03) if dice.chance(0.85) else materials.furniture(dice)
    width, reach, rim = dice.uniform(0.35, 0.39), dice.uniform(0.41, 0.48), dice.uniform(0.37, 0.42)
    x, y, depth = about(0.3, width / 2), (0.0, reach), reach + 0.25
    link.add(Primitive.BOWL, x, y, (rim - 0.22, rim - 0.03), china)
    outline = dice.weighted({Primitive.PLATE: 3, Primitive.CYLINDER: 1})
    link.add(outline, x, y, (rim - 0.035, rim), china)
    link.add(
        Primitive.CUSHION,
        inset(x, dice.uniform(0.03, 0.09)),
        (0.1, depth - 0.05),
        (-0.05, rim - 0.1),
        china,
    )
    link.add(Primitive.CUSHION, inset(x, 0.03), (0.6 * reach, depth), (rim - 0.14, rim), china)
    link.add(outline, inset(x, 0.008), inset(y, 0.008), (rim, rim + 0.004), GREY)
    link.add(outline, inset(x, -0.003), (-0.004, reach), (rim + 0.004, rim + 0.02), seat)
    for margin, shade, lift in ((0.06, 0.55, 0.021), (0.067, 0.78, 0.022), (0.13, 0.62, 0.023)):
        hole = china.shaded(shade)
        link.add(Primitive.CYLINDER, inset(x, margin), inset(y, margin), (rim, rim + lift), hole)
    if dice.chance(0.8):
        tank, top = about(0.3, dice.uniform(0.18, 0.25)), dice.uniform(0.7, 0.84)
        link.add(Primitive.TUB, tank, (reach + 0.06, depth), (rim, top), china)
        link.add(
            Primitive.CUSHION, inset(tank, -0.01), (reach + 0.05, depth), (top, top + 0.035), china
        )
        link.rod(X, (tank[0] + 0.03, tank[0] + 0.1), (reach + 0.05, top - 0.06), 0.008, CHROME)
        clutter.scatter(link, dice, tank, (reach + 0.08, depth), top + 0.035, 0.2)
    else:
        link.box((0, 0.6), (reach + 0.06, depth), (0, 1.1), materials.textured(dice, "tile", 0.7))
        link.box(about(0.3, 0.11), (reach + 0.05, depth), (0.88, 1.02), CHROME)
    for hinge in (0.22, 0.38):
        link.rod(X, about(hinge, 0.02), (reach + 0.005, rim + 0.02), 0.013, seat.shaded(0.9))
    lid, face = _add_lid(link, x, y, rim + 0.026, dice.uniform(0.012, 0.024), 1.65, 0.45)
    _fill(lid, face, outline, seat)
    if dice.chance(0.12):
        cover = (inset((0, width), 0.004), (-0.012, 0.005), inset(y, 0.004))
        lid.add(outline, *cover, materials.fabric(dice), Y)
    if dice.chance(0.4):
        link.rod(
            X, (0.0, 0.1), (depth - 0.07, dice.uniform(0.6, 0.9)), 0.055, materials.white(dice)
        )
    return 0.6, depth


def pedal_bin(link: Link, dice: Dice) -> Span:
    round_ = dice.chance(0.5)
    width = dice.uniform(0.22, 0.42)
    depth, height = width * (1 if round_ else dice.uniform(0.65, 1.1)), width * dice.uniform(1.2, 2)
    body = dice.choice([materials.appliance, materials.appliance, materials.plastic])(dice)
    trim = dice.choice([body, BLACK, GREY])
    x, y = (0.0, width), (0.0, depth)
    shape = Primitive.CYLINDER if round_ else dice.choice([Primitive.CUSHION, Primitive.BOX])
    tapered = Primitive.BOWL if round_ else Primitive.TUB
    link.add(
        tapered if dice.chance(0.3) else shape,
        inset(x, 0.005),
        inset(y, 0.005),
        (0, height - 0.01),
        body,
    )
    liner = materials.white(dice) if dice.chance(0.3) else trim.shaded(0.8)
    link.add(shape, x, y, (height - 0.04, height), liner)
    link.add(shape, inset(x, 0.015), inset(y, 0.015), (height - 0.02, height + 0.002), BLACK)
    link.box(
        about(width / 2, dice.uniform(0.03, 0.09)),
        (-0.04, 0.1),
        (0.015, 0.03),
        dice.choice([BLACK, CHROME]),
    )
    link.box(
        about(width / 2, 0.05),
        (depth - 0.02, depth + 0.012),
        (height - 0.05, height + 0.012),
        BLACK,
    )
    lid, face = _add_lid(link, x, y, height + 0.004, dice.uniform(0.012, 0.035), 1.55, 0.35)
    material = dice.choice([body, trim])
    _fill(lid, face, shape, material)
    if round_ and dice.chance(0.5):
        lid.add(Primitive.ELLIPSOID, inset(x, 0.004), (-0.012, 0.012), inset(y, 0.004), material, Y)
    return width, depth + 0.05


def wheelie_bin(link: Link, dice: Dice) -> Span:
    width, depth, height = dice.uniform(0.42, 0.6), dice.uniform(0.48, 0.7), dice.uniform(0.8, 1.05)
    body = materials.plastic(dice).shaded(0.6)
    x, y = (0.0, width), (0.0, depth)
    link.add(Primitive.TUB, inset(x, 0.015), inset(y, 0.015), (0.02, height - 0.02), body)
    link.tray(x, y, (height - 0.05, height), 0.025, body)
    link.box(inset(x, 0.025), inset(y, 0.025), (height - 0.03, height - 0.015), BLACK)
    link.rod(X, inset(x, 0.05), (depth + 0.03, height), 0.014, body)
    for wheel in ((0, 0.05), (width - 0.05, width)):
        link.rod(X, wheel, (depth - 0.06, 0.1), 0.1, BLACK)
    lid, face = _add_lid(link, x, y, height + 0.002, 0.03, 1.7, 0.35)
    material = dice.choice([body, materials.plastic(dice)])
    _fill(lid, face, Primitive.CUSHION, material)
    lid.add(
        Primitive.CUSHION, inset(x, 0.06), (-0.01, 0.01), inset(y, 0.09), material.shaded(0.9), Y
    )
    style = HandleStyle("strap", material, 0.14, 0.008, 0.025)
    face.outer_grips = add_handle(lid, style, (width / 2, 0.04), False)
    return width, depth + 0.1


def chest(link: Link, dice: Dice, scale: float = 1.0) -> Span:
    width, depth = scale * dice.uniform(0.5, 1.1), scale * dice.uniform(0.38, 0.55)
    height, x, y = scale * dice.uniform(0.3, 0.55), (0.0, width), (0.0, depth)
    body = dice.choice([materials.wood, materials.furniture, materials.plastic, materials.fabric])(
        dice
    )
    metal = materials.hardware(dice)
    link.tray(x, y, (0, height), 0.016, body)
    clutter.scatter(link, dice, inset(x, 0.03), inset(y, 0.03), 0.016, 0.85 * height, per_m=9)
    lip, thickness = dice.choice([0, 0.012]), dice.uniform(0.015, 0.055) * math.sqrt(scale)
    lid, face = _add_lid(link, inset(x, -lip), (-lip, depth), height + 0.003, thickness, 1.8, 0.42)
    material = body if dice.chance(0.75) else materials.plastic(dice)
    _fill(lid, face, Primitive.BOX, material)
    add_seam(lid, face, 0.0005, BLACK, thickness)
    lining = (
        inset((0, face.width), 0.025),
        (thickness, thickness + 0.001),
        inset((0, face.height), 0.025),
    )
    lid.box(*lining, material.shaded(0.75))
    if dice.chance(0.35):
        for band in (0.18 * width, 0.82 * width):
            link.box(about(band, 0.015), (-0.002, 0), (0, height), metal)
            lid.box(about(band + lip, 0.015), (-0.002, thickness), (-0.002, face.height), metal)
    if dice.chance(0.6):
        link.box(about(width / 2, 0.02), (-0.006, 0), (height - 0.05 * scale, height), metal)
    if dice.chance(0.3):
        at = (face.width / 2, 0.05)
        face.outer_grips = add_handle(lid, handle_style(dice, body), at, False, 0.5 * width)
    for hinge in (0.2 * width, 0.8 * width):
        link.rod(X, about(hinge, 0.025), (depth, height), 0.006, metal)
    return width, depth + 0.12


def small_box(link: Link, dice: Dice) -> Span:
    return chest(link, dice, dice.uniform(0.38, 0.55))


def top_loader(link: Link, dice: Dice) -> Span:
    """A top-loading washer or, without its console, a chest freezer."""
    body, freezer = materials.white(dice, Finish.GLOSS), dice.chance(0.25)
    width, depth, height = dice.uniform(0.45, 0.7) + 0.35 * freezer, 0.66, dice.uniform(0.82, 0.94)
    link.box((0, width), (0, depth), (0.02, height), body)
    x, y = (0.0, width), (0.0, depth - 0.02)
    if not freezer:
        x, y = inset(x, dice.uniform(0.02, 0.08)), (dice.uniform(0.01, 0.05), depth - 0.17)
        console = (depth - 0.11, depth), (height, height + dice.uniform(0.08, 0.17))
        appliances.add_controls(link, dice, (0, width), *console, body)
    shape = Primitive.BOX if freezer else Primitive.CYLINDER
    link.add(shape, inset(x, 0.03), inset(y, 0.03), (height, height + 0.001), GREY)
    link.add(shape, inset(x, 0.06), inset(y, 0.06), (height, height + 0.002), GREY.shaded(0.4))
    lid, face = _add_lid(link, x, y, height + 0.003, 0.05 if freezer else 0.014, 1.6, 0.38)
    _fill(lid, face, Primitive.BOX, body)
    add_seam(lid, face, 0.003, GREY, face.thickness)
    if not freezer and dice.chance(0.35):
        pane = ((0.05, face.width - 0.05), (-0.001, 0.015), (0.07, face.height - 0.05))
        lid.box(*pane, materials.BLACK_GLASS.shaded(3))
    if dice.chance(0.6):
        recess = HandleStyle("recess", body, 0.14, 0, 0)
        face.outer_grips = add_handle(lid, recess, (face.width / 2, 0.025), False)
    return width, depth


def laptop(link: Link, dice: Dice) -> Span:
    width = dice.uniform(0.28, 0.39)
    depth, base = width * dice.uniform(0.64, 0.72), dice.uniform(0.009, 0.022)
    body = dice.choice([BLACK, BLACK.shaded(3), GREY, GREY.shaded(2), materials.white(dice)])
    x, y = (0.0, width), (0.0, depth)
    link.box(x, y, (0, base), body)
    keys = dice.choice([BLACK.shaded(2), BLACK.shaded(2), body.shaded(1.3)])
    for row in split((0.42 * depth, 0.92 * depth), 5):
        for column in split(inset(x, 0.02), 12):
            link.box(inset(column, 0.002), inset(row, 0.002), (base, base + 0.001), keys)
    link.box(about(middle(x), 0.05), (0.015, 0.35 * depth), (base, base + 0.0005), body.shaded(0.8))
    lid, face = _add_lid(link, x, y, base + 0.003, 0.006, 2.25, 0.88)
    _fill(lid, face, Primitive.BOX, body)
    lid.rod(Y, (-0.0005, 0), (width / 2, depth / 2), 0.016, CHROME)
    lid.box(inset(x, 0.002), (0.006, 0.0065), inset(y, 0.002), dice.choice([BLACK, body]))
    screen = (
        materials.printed(dice, length(x), Finish.GLOW)
        if dice.chance(0.6)
        else materials.BLACK_GLASS
    )
    bezel = dice.uniform(0.007, 0.018)
    lid.box(inset(x, bezel), (0.006, 0.007), inset(y, bezel), screen)
    return width, depth
