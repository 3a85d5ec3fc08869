"""Boxes, bins, toilets and laptops: lids that swing, rock or lift."""

import math

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import (
    Link,
    Primitive,
    Span,
    X,
    Z,
    about,
    inset,
    length,
    middle,
    split,
)
from articulation_perception.scenes.materials import BLACK, Dice, Finish, Material
from articulation_perception.scenes.objects import fittings
from articulation_perception.scenes.objects.leaves import Look, add_drawer, any_material, look
from articulation_perception.scenes.objects.mounts import (
    hinged,
    log_uniform,
    on_top,
    sliding,
    tube,
    turning,
)


def _lid(body: Link, dice: Dice, back: float, z: float) -> Link:
    return hinged(body, (-1, 0, 0), (0, back, z), dice.uniform(1.5, 2.3))


def _add_hoop(link: Link, x: Span, y: Span, z: Span, band: float, material: Material) -> None:
    """Add an upright oval wall."""
    flat = link.child(middle(x), middle(y), middle(z))
    flat.T_parent_link[:3, :3] = [[0, 0, -1], [0, 1, 0], [1, 0, 0]]
    a, b = (length(x) - band) / 2, (length(y) - band) / 2
    angles = [math.pi * step / 10 for step in range(21)]
    ring = [(0.0, b * math.sin(angle), a * math.cos(angle)) for angle in angles]
    tube(flat, ring, (length(z) / 2, band / 2), material, round_=False)


def _add_side_handles(body: Link, dice: Dice, style: Look, size: Span, z: float) -> None:
    for side in (0, 1) if dice.chance(0.2) else ():
        wall = body.child(side * size[0], size[1] / 2, yaw=(side - 0.5) * math.pi)
        fittings.add_pull(wall, style.pull, (0, z), False, size[1] / 2)


def box(body: Link, dice: Dice) -> None:
    style, width = look(dice), log_uniform(dice, 0.2, 0.8)
    depth, height = width * dice.uniform(0.45, 1.1), width * dice.uniform(0.15, 0.9)
    x, y, wall = (0.0, width), (0.0, depth), dice.uniform(0.003, 0.02)
    body.tray(x, y, (0, height), wall, style.body)
    _add_side_handles(body, dice, style, (width, depth), 0.65 * height)
    kind = dice.weighted({"lid": 6, "flaps": 3.5, "lift": 0.5, "slide": 0.4})
    if kind == "flaps":
        for quarter in dice.choice([(0, 2), (1, 3), (0, 1, 2, 3), (0, 1, 2, 3)]):
            side = body.child(width / 2, depth / 2, height, yaw=quarter * math.pi / 2)
            along, across = (depth, width) if quarter % 2 else (width, depth)
            lift, reach = 0.004 * (1 - quarter % 2), min(width, depth) / 2
            flap = hinged(side, (-1, 0, 0), (0, across / 2, lift), dice.uniform(2, 3.4))
            bounds = about(0, along / 2), (across / 2 - reach, across / 2)
            flap.box(*bounds, (lift, lift + 0.003), style.body)
        return
    if kind == "lid":
        lid = _lid(body, dice, depth, height)
    else:
        lid = sliding(body, (0, 0, 1) if kind == "lift" else (1, 0, 0), 0.5 * width)
    rise = dice.choice([wall, height * dice.uniform(0.1, 0.6)])
    on_top(lid, height + rise).frame(x, (0, rise), y, wall, style.front)
    lid.box(x, y, (height + rise - wall, height + rise + 0.001), style.front)
    if dice.chance(0.2):
        dome = about(height + rise, depth * dice.uniform(0.1, 0.35))
        lid.add(Primitive.CYLINDER, inset(x, 0.001), inset(y, 0.001), dome, style.front, X)
    elif dice.chance(0.3):
        top = on_top(lid, height + rise)
        fittings.add_pull(top, style.pull, (width / 2, depth / 2), False, width / 2)
    if dice.chance(0.15):
        catch = hinged(lid, (-1, 0, 0), (0, 0, height + rise), 1.5)
        catch.box(about(width / 2, 0.02), (-0.005, 0), (height - 0.03, height + rise), style.metal)
    if height > 0.15 and dice.chance(0.12):
        add_drawer(body, style, inset(x, 0.02), (-0.01, 0), (0.02, 0.4 * height), 0.8 * depth)


def bin_(body: Link, dice: Dice) -> None:
    style, width, round_ = look(dice), dice.uniform(0.22, 0.6), dice.chance(0.45)
    depth, height = width * (1 if round_ else dice.uniform(0.6, 1.3)), width * dice.uniform(1, 2.2)
    x, y = (0.0, width), (0.0, depth)
    shape = Primitive.CYLINDER if round_ else dice.choice([Primitive.BOX, Primitive.CUSHION])
    if dice.chance(0.3):
        tapered = Primitive.BOWL if round_ else Primitive.TUB
        body.add(tapered, x, y, (0, height), style.body)
        body.add(shape, inset(x, 0.02), inset(y, 0.02), about(height, 0.001), BLACK)
    elif round_:
        _add_hoop(body, x, y, (0, height), 0.012, style.body)
        body.add(shape, x, y, (0, 0.02), style.body)
    else:
        body.tray(x, y, (0, height), 0.012, style.body)
    _add_side_handles(body, dice, style, (width, depth), 0.85 * height)
    thickness = dice.uniform(0.008, 0.06)
    z, kind = (height, height + thickness), dice.weighted({"lid": 7, "rocker": 1.5, "push": 1.2})
    if kind == "push":
        hood = (height, height + 0.7 * width)
        body.frame(x, y, hood, 0.04, style.front)
        body.box(x, (depth - 0.02, depth), hood, style.front)
        flap = hinged(body, (1, 0, 0), (0, 0, hood[1] - 0.04), 1.2)
        flap.box(inset(x, 0.04), (0, 0.006), inset(hood, 0.04), style.metal)
    elif kind == "rocker":
        rocker = turning(body, dice, (1, 0, 0), (0, depth / 2, height), 1.0)
        rocker.add(shape, inset(x, 0.015), inset(y, 0.015), z, style.front)
    else:
        lip = dice.choice([0, 0.012])
        for span in split(x, 1 + (not round_ and width > 0.45 and dice.chance(0.3))):
            lid = _lid(body, dice, depth + lip, height)
            lid.add(shape, inset(span, -lip), inset(y, -lip), z, style.front)
            if dice.chance(0.3):
                dome = about(z[1], dice.uniform(0.5, 1) * thickness)
                lid.add(Primitive.ELLIPSOID, span, y, dome, style.front)
            elif dice.chance(0.3):
                at = (middle(span), dice.choice([0.05, depth / 2]))
                fittings.add_pull(on_top(lid, z[1]), style.pull, at, False, length(span) / 2)
    if dice.chance(0.4):
        pedal = hinged(body, (1, 0, 0), (0, 0.02, 0.03), 0.3) if dice.chance(0.6) else body
        pedal.box(about(width / 2, dice.uniform(0.03, 0.1)), (-0.05, 0.02), (0.02, 0.035), BLACK)
    elif not round_ and dice.chance(0.4):
        rolls, radius = dice.chance(0.6), dice.uniform(0.05, 0.12)
        for span in ((-0.04, 0.0), (width, width + 0.04)):
            wheel = turning(body, dice, (1, 0, 0), (0, depth, radius), 3.1) if rolls else body
            wheel.rod(X, span, (depth, radius), radius, BLACK)


def toilet(body: Link, dice: Dice) -> None:
    china = materials.white(dice, Finish.GLOSS) if dice.chance(0.8) else any_material(dice)
    plastic = china if dice.chance(0.7) else any_material(dice)
    half, reach, rim = dice.uniform(0.16, 0.21), dice.uniform(0.38, 0.52), dice.uniform(0.3, 0.44)
    x, y, depth = about(0, half), (0.0, reach), reach + dice.uniform(0.12, 0.25)
    body.add(dice.choice([Primitive.BOWL, Primitive.TUB]), x, y, (0.1, rim - 0.08), china)
    _add_hoop(body, x, y, (rim - 0.09, rim), 0.05, china)
    stand = inset(x, dice.uniform(0.01, 0.09)), (dice.uniform(0.03, 0.15), depth - 0.03)
    body.add(Primitive.CUSHION, *stand, (0, rim - 0.1), china)
    body.add(Primitive.CUSHION, inset(x, 0.02), (reach - 0.05, depth), (rim - 0.15, rim), china)
    lid, seated = _lid(body, dice, reach, rim + 0.02), dice.chance(0.45)
    seat = _lid(body, dice, reach, rim + 0.01) if seated else body
    _add_hoop(seat, x, y, (rim, rim + 0.018), dice.uniform(0.05, 0.08), plastic)
    shape = dice.choice([Primitive.PLATE, Primitive.PLATE, Primitive.CYLINDER, Primitive.CUSHION])
    lid.add(shape, x, y, (rim + 0.02, rim + dice.uniform(0.03, 0.055)), plastic)
    assert lid.motion
    lid.motion.limit = 1.6
    if seat.motion:
        lid.motion.position = dice.choice([1.6, dice.uniform(0.2, 1.6)])
        seat.motion.limit = lid.motion.position
    if dice.chance(0.15):
        return
    tank_x, tank_y = about(0, dice.uniform(0.16, 0.26)), (reach + 0.04, depth + 0.04)
    top, tank = rim + dice.uniform(0.22, 0.45), dice.choice([Primitive.BOX, Primitive.CUSHION])
    body.add(dice.choice([tank, Primitive.TUB]), tank_x, tank_y, (rim, top), china)
    cover = sliding(body, (0, 0, 1), 0.08) if dice.chance(0.5) else body
    cover.add(tank, inset(tank_x, -0.008), inset(tank_y, -0.008), (top, top + 0.03), china)
    metal = materials.hardware(dice)
    if dice.chance(0.55):
        size = dice.uniform(0.015, 0.035)
        bounds = about(0, size), about(middle(tank_y), size)
        fittings.add_button(on_top(cover, top + 0.03), *bounds, 0.01, dice.chance(0.7), metal)
    elif dice.chance(0.7):
        pivot = (tank_x[0] + 0.05, tank_y[0], top - 0.06)
        lever = hinged(body, (0, 1, 0), pivot, 0.6)
        arm = (pivot[0] - 0.012, pivot[0] + 0.07), (pivot[1] - 0.025, pivot[1])
        lever.box(*arm, about(pivot[2], 0.01), metal)


def laptop(body: Link, dice: Dice) -> None:
    shell, width = any_material(dice), dice.uniform(0.26, 0.42)
    depth, base = width * dice.uniform(0.58, 0.8), dice.uniform(0.006, 0.03)
    x, y, shape = (0.0, width), (0.0, depth), dice.choice([Primitive.BOX, Primitive.CUSHION])
    body.add(shape, x, y, (0, base), shell, Z)
    keys = dice.choice([BLACK.shaded(2), shell.shaded(0.7)])
    for row in split((0.42 * depth, 0.92 * depth), 5):
        for column in split(inset(x, 0.02), 10):
            body.box(inset(column, 0.002), inset(row, 0.002), (base, base + 0.001), keys)
    body.box(about(width / 2, 0.05), (0.015, 0.35 * depth), (0, base + 0.0005), shell.shaded(0.8))
    lid = hinged(body, (-1, 0, 0), (0, depth, base), 2.6)
    assert lid.motion
    lid.motion.position = dice.choice([dice.uniform(1.2, 2.3), dice.uniform(0.1, 2.6)])
    lid.add(shape, x, y, (base + 0.002, base + dice.uniform(0.006, 0.016)), shell, Z)
    screen = dice.choice([materials.printed(dice, width, Finish.GLOW), materials.BLACK, shell])
    lid.box(inset(x, 0.012), inset(y, 0.012), (base + 0.001, base + 0.003), screen)
