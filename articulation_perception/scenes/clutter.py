"""Small things that stand on surfaces and hide parts."""

import math

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import (
    Link,
    Primitive,
    Span,
    Z,
    about,
    inset,
    length,
    split,
)
from articulation_perception.scenes.materials import Dice, Finish, Material


def add_thing(
    link: Link, dice: Dice, x: float, y: float, z: float, size: float, tall: float
) -> None:
    """Stand something no wider than twice `size`, and no taller than `tall`, at a point."""
    material = dice.choice([materials.plastic, materials.plastic, materials.white])(dice)
    kind = dice.weighted(
        {"bottle": 3, "can": 3, "pack": 3, "bowl": 2, "pile": 2, "plant": 1, "gadget": 1.5}
    )
    height = min(tall, dice.uniform(0.08, 0.32))
    if kind == "bottle":
        radius = min(size, dice.uniform(0.025, 0.045))
        link.rod(Z, (z, z + 0.65 * height), (x, y), radius, material)
        shoulder = (z + 0.5 * height, z + 0.8 * height)
        link.add(Primitive.ELLIPSOID, about(x, radius), about(y, radius), shoulder, material)
        link.rod(Z, (z, z + height), (x, y), 0.35 * radius, materials.plastic(dice))
        link.rod(
            Z, (z + 0.2 * height, z + 0.5 * height), (x, y), 1.02 * radius, materials.plastic(dice)
        )
    elif kind == "can":
        link.rod(Z, (z, z + 0.6 * height), (x, y), 0.6 * size, material)
    elif kind == "gadget":
        gadget, body = link.child(x, y, z, dice.around(0.5)), materials.appliance(dice)
        gadget.add(Primitive.CUSHION, about(0, size), about(0, 0.7 * size), (0, height), body)
        front = (-0.72 * size, 0.0)
        gadget.box(
            about(0, 0.5 * size), front, (0.15 * height, 0.5 * height), materials.hardware(dice)
        )
    elif kind == "bowl":
        link.add(Primitive.BOWL, about(x, size), about(y, size), (z, z + 0.35 * height), material)
    elif kind == "pack":
        material = materials.printed(dice, 0.25) if dice.chance(0.4) else material
        pack = link.child(x, y, z, dice.around(math.pi))
        pack.box(about(0, 0.8 * size), about(0, 0.4 * size), (0, height), material)
    elif kind == "pile":
        for level in range(dice.randint(1, 3)):
            layer = link.child(x, y, z + level * height / 9, dice.around(0.5))
            layer.box(
                about(0, size), about(0, 0.7 * size), (0, height / 9), materials.plastic(dice)
            )
    else:
        pot = 0.5 * size
        link.add(Primitive.BOWL, about(x, pot), about(y, pot), (z, z + 0.4 * height), material)
        green = Material((0.12, dice.uniform(0.25, 0.45), 0.1), Finish.SATIN)
        for _ in range(7):
            leaf = link.child(x, y, z + 0.3 * height, dice.around(math.pi), dice.uniform(0.1, 0.8))
            blade = (about(0, 0.25 * size), about(0, 0.003), (0, 0.7 * height))
            leaf.add(Primitive.ELLIPSOID, *blade, green.shaded(dice.uniform(0.6, 1.4)))


def scatter(
    link: Link, dice: Dice, x: Span, y: Span, z: float, tall: float = 0.4, per_m: float = 4.0
) -> None:
    """Stand things on a surface: on average half of `per_m` to a metre of its width."""
    largest = min(0.12, length(x) / 2, length(y) / 2)
    for _ in range(int(dice.random() * per_m * length(x) + dice.random())):
        size = largest * dice.uniform(0.45, 1)
        at = [dice.uniform(span[0] + size, span[1] - size) for span in (x, y)]
        add_thing(link, dice, at[0], at[1], z, size, tall)


def add_books(link: Link, dice: Dice, x: Span, y: Span, z: float, tall: float) -> None:
    left, right = x[0], x[0] + length(x) * dice.uniform(0.3, 1)
    while (end := left + dice.uniform(0.02, 0.06)) < right:
        top = z + min(tall, 0.3) * dice.uniform(0.7, 1)
        front = y[0] + dice.uniform(0.01, 0.04)
        link.box((left, end - 0.002), (front, y[1]), (z, top), materials.plastic(dice))
        left = end


def add_lamp(link: Link, dice: Dice, x: float, y: float, z: float, height: float) -> None:
    material = materials.hardware(dice)
    link.rod(Z, (z, z + 0.02), (x, y), 0.07, material)
    link.rod(Z, (z, z + height - 0.1), (x, y), dice.uniform(0.008, 0.035), material)
    shade = link.child(x, y, z + height, pitch=math.pi)
    finish = dice.choice([Finish.MATTE, Finish.GLOW])
    shade.add(
        Primitive.BOWL, about(0, 0.13), about(0, 0.13), (0, 0.2), materials.white(dice, finish)
    )


def add_notes(link: Link, dice: Dice, width: float, height: float) -> None:
    """Stick papers and magnets on the upper half of a face at y = 0."""
    for layer in range(dice.randint(1, 9)):
        half = dice.uniform(0.015, min(0.1, width / 4, height / 5))
        x = dice.uniform(half + 0.03, width - half - 0.03)
        z = dice.uniform(height / 2, height - 1.3 * half - 0.02)
        paper = materials.printed(dice, 0.25) if dice.chance(0.3) else materials.plastic(dice)
        link.box(about(x, half), (-0.001 - 0.0003 * layer, 0), about(z, 1.3 * half), paper)


def add_cloth(link: Link, dice: Dice, x: Span, y: float, z: Span, material: Material) -> None:
    """Hang a curtain, a coat or a towel in folds."""
    for fold in split(x, max(2, round(length(x) / 0.07))):
        depth = about(y + dice.around(0.012), 0.022)
        drop = (z[0] + dice.around(0.03), z[1])
        link.add(Primitive.CYLINDER, inset(fold, -0.015), depth, drop, material)


def add_laundry(link: Link, dice: Dice, x: float, y: float, z: float) -> None:
    cloths = [materials.fabric(dice), materials.plastic(dice)]
    for _ in range(dice.randint(3, 7)):
        at = (x + dice.around(0.1), y + dice.around(0.1), z + dice.uniform(0, 0.08))
        lump = link.child(*at, dice.around(math.pi), dice.around(0.5))
        long, wide, high = (about(0, dice.uniform(0.02, most)) for most in (0.2, 0.12, 0.06))
        lump.add(Primitive.ELLIPSOID, long, wide, high, dice.choice(cloths))


def add_switch(link: Link, dice: Dice, x: float, z: float) -> None:
    """Add a light switch or a socket to a wall at y = 0."""
    plate = materials.white(dice)
    link.box(about(x, 0.04), (-0.008, 0), about(z, dice.choice([0.04, 0.06])), plate)
    link.box(about(x, 0.012), (-0.011, 0), about(z, 0.02), plate.shaded(0.7))
