"""Taps: spouts that swivel or not, levers that lift or turn, and cross handles."""

import math

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import Link, Primitive, X, Z, about
from articulation_perception.scenes.materials import Dice, Material
from articulation_perception.scenes.objects import fittings
from articulation_perception.scenes.objects.leaves import any_material
from articulation_perception.scenes.objects.mounts import hinged, on_top, rolled, tube, turning


def faucet(body: Link, dice: Dice) -> None:
    metal = dice.choice([materials.hardware, materials.hardware, any_material])(dice)
    metal = metal._replace(dropout=metal.dropout / 2)
    layout = dice.weighted({"top": 4, "side": 2.5, "pair": 4, "wall": 1, "bib": 1})
    if layout == "bib":
        _add_bib_tap(body, dice, metal)
        return
    radius, round_ = dice.uniform(0.012, 0.032), dice.chance(0.7)
    height = dice.uniform(0.08, 0.25) if layout == "top" else dice.uniform(0.03, 0.13)
    shape = Primitive.CYLINDER if round_ else dice.choice([Primitive.BOX, Primitive.CUSHION])
    body.add(shape, about(0, radius), about(0, radius), (0, height), metal)
    if dice.chance(0.5):
        foot = about(0, radius * dice.uniform(1.15, 1.7))
        body.add(shape, foot, foot, (0, dice.uniform(0.004, 0.015)), metal)

    swivels = dice.chance(0.2 if layout == "top" else 0.6)
    spout = turning(body, dice, (0, 0, 1), (0, 0, 0), 1.4) if swivels else body
    if layout == "top":
        _add_low_spout(spout, dice, height * dice.uniform(0.45, 0.9), radius, round_, metal)
        if dice.chance(0.8):
            _add_mixer_lever(body.child(z=height), dice, radius, shape, metal)
        else:
            _add_valve(on_top(body, height), dice, radius, dice.choice([0, math.pi]), metal)
        return
    if dice.chance(0.7):
        _add_neck(spout, dice, height, radius * dice.uniform(0.45, 0.8), round_, metal)
    else:
        spout.add(shape, about(0, radius), about(0, radius), (height, height + 0.03), metal)
        _add_low_spout(spout, dice, height + 0.015, radius, round_, metal)

    seed, level = dice.random(), max(radius, 0.6 * height)
    if layout == "side":
        reach = radius + dice.uniform(0.005, 0.04)
        for side in dice.choice([(1,), (1,), (-1,), (-1, 1)]):
            body.rod(X, (0, side * reach), (0, level), 0.8 * radius, metal)
            outward = body.child(side * reach, 0, level, yaw=side * math.pi / 2)
            _add_valve(outward, Dice(seed), 0.8 * radius, 0.0, metal)
        return
    spread, stem = dice.uniform(0.05, 0.13), dice.uniform(0.012, 0.06)
    if layout == "wall":
        body.box(about(0, spread + 0.04), (0.0, radius + 0.005), (0, 2 * level + 0.02), metal)
    elif dice.chance(0.6):
        plate = dice.choice([Primitive.BOX, Primitive.CUSHION])
        bounds = about(0, spread + 0.03), about(0, radius + 0.006)
        body.add(plate, *bounds, (0, dice.uniform(0.005, 0.022)), metal)
    elif dice.chance(0.5):
        body.rod(X, about(0, spread), (0, 0.7 * stem), 0.011, metal)
    for side in (-1, 1):
        if layout == "wall":
            seat = body.child(side * spread, 0, level)
        else:
            body.add(shape, about(side * spread, 0.02), about(0, 0.02), (0, stem), metal)
            seat = on_top(body.child(side * spread), stem)
        _add_valve(seat, Dice(seed), 0.02, -side * math.pi / 2, metal)


def _add_bib_tap(body: Link, dice: Dice, metal: Material) -> None:
    """A pipe out of a wall that bends down, with its valve on top."""
    radius, reach, drop = (
        dice.uniform(0.012, 0.026),
        dice.uniform(0.1, 0.22),
        dice.uniform(0.03, 0.1),
    )
    bend = [(0.0, -0.75 * reach, drop), (0.0, -0.93 * reach, 0.7 * drop), (0.0, -reach, 0.0)]
    tube(body, [(0, 0, drop), *bend], (radius, radius), metal)
    tube(body, [(0, 0, drop), (0, -0.01, drop)], (1.8 * radius,) * 2, metal)
    at, top = -reach * dice.uniform(0.3, 0.6), drop + radius * dice.uniform(1.2, 3)
    body.rod(Z, (drop - radius, top), (0, at), radius * dice.uniform(0.8, 1.2), metal)
    _add_valve(on_top(body.child(y=at), top), dice, 0.8 * radius, dice.around(math.pi), metal)


def _add_neck(
    link: Link, dice: Dice, base: float, radius: float, round_: bool, metal: Material
) -> None:
    rise, bend = base + dice.uniform(0.02, 0.22), dice.uniform(0.035, 0.1)
    if dice.chance(0.7):
        sweep, flat = dice.uniform(1.8, 3.3), dice.uniform(0.6, 1.1)
        angles = [sweep * step / 8 for step in range(9)]
        bow = [(0.0, bend * (math.cos(a) - 1), rise + flat * bend * math.sin(a)) for a in angles]
    else:
        end = rise + dice.choice([0, dice.uniform(0, 0.05)])
        bow = [(0.0, 0.0, rise), (0.0, -2 * bend, end), (0.0, -2 * bend, end - 0.03)]
    section = (radius * (1 if round_ else 1.3), radius * (1 if round_ else 0.6))
    tube(link, [(0, 0, base), *bow], section, metal, round_)


def _add_low_spout(
    link: Link, dice: Dice, level: float, radius: float, round_: bool, metal: Material
) -> None:
    reach = dice.uniform(0.07, 0.2)
    tip = level + reach * dice.choice([0, dice.uniform(-0.15, 0.6)])
    section = (radius * dice.uniform(0.6, 1.1), radius * dice.uniform(0.25, 0.7))
    tube(link, [(0, 0, level), (0, -reach, tip)], section, metal, round_)
    link.rod(Z, (tip - dice.uniform(0.01, 0.03), tip), (0, 0.012 - reach), 0.01, metal)


def _add_mixer_lever(
    seat: Link, dice: Dice, radius: float, shape: Primitive, metal: Material
) -> None:
    """A cap with a blade, which lifts or else turns."""
    way = dice.choice([-1, -1, -1, 1])
    if dice.chance(0.55):
        lever = hinged(seat, (way, 0, 0), (0, 0, 0), 0.5)
    else:
        lever = turning(seat, dice, (0, 0, 1), (0, 0, 0), 1.2)
    cap, reach = dice.uniform(0.008, 0.04), dice.uniform(0.05, 0.13)
    lever.add(shape, about(0, radius), about(0, radius), (0.001, cap), metal)
    blade = [(0.0, 0.0, cap), (0.0, way * reach, cap + reach * dice.uniform(0, 0.5))]
    section = (radius * dice.uniform(0.2, 1), dice.uniform(0.003, 0.007))
    tube(lever, blade, section, metal, shape is Primitive.CYLINDER)


def _add_valve(seat: Link, dice: Dice, radius: float, points_to: float, metal: Material) -> None:
    """A handle that turns about the seat's y."""
    kind = dice.weighted({"lever": 5, "cross": 2.5, "knob": 2})
    if kind == "cross":
        fittings.add_wheel(seat, dice, (0, 0), dice.uniform(0.025, 0.045), metal)
    elif kind == "knob":
        fittings.add_dial(seat, dice, (0, 0), radius * dice.uniform(1, 1.4), metal, dice.random())
    else:
        high, reach = dice.uniform(0.012, 0.045), dice.uniform(0.04, 0.11)
        valve = turning(seat, dice, (0, 1, 0), (0, 0, 0), 1.5)
        link = rolled(valve, (0, 0), points_to)
        tube(link, [(0, 0, 0), (0, -high, 0)], (radius, radius), metal)
        arm = [(0.0, -0.8 * high, 0.0), (0.0, -0.8 * high - dice.uniform(0, 0.025), reach)]
        section = (dice.uniform(0.004, 0.012), dice.uniform(0.003, 0.007))
        tube(link, arm, section, metal, dice.chance(0.6))
