"""Bars, knobs, cups, recesses and levers, on a panel whose face is at y = 0."""

from dataclasses import dataclass

from articulation_perception.scenes import materials
from articulation_perception.scenes.links import Grip, Link, Primitive, Span, X, Y, Z, about
from articulation_perception.scenes.materials import Dice, Material


@dataclass(frozen=True)
class HandleStyle:
    kind: str
    material: Material
    length: float
    radius: float
    standoff: float
    overhang: float = 0.0
    """How far a bar runs past its posts."""


def handle_style(dice: Dice, front: Material) -> HandleStyle:
    kind = dice.weighted({"bar": 4, "strap": 2.5, "knob": 4, "cup": 1, "recess": 1, "none": 1.2})
    material = front.shaded(0.85) if dice.chance(0.12) else materials.hardware(dice)
    size = dice.uniform(0.08, 0.15) if dice.chance(0.75) else dice.uniform(0.15, 0.45)
    if kind in ("knob", "cup"):
        size = dice.uniform(0.024, 0.045) if kind == "knob" else dice.uniform(0.07, 0.1)
    radius, standoff = dice.uniform(0.004, 0.008), dice.uniform(0.02, 0.038)
    return HandleStyle(kind, material, size, radius, standoff, dice.choice([0.0, 0.018]))


def appliance_handle(dice: Dice, body: Material, size: float) -> HandleStyle:
    material = dice.choice([body.shaded(0.92), materials.CHROME, materials.BLACK])
    radius, standoff = dice.uniform(0.008, 0.014), dice.uniform(0.035, 0.055)
    kind = dice.choice(["bar", "strap"])
    return HandleStyle(kind, material, size, radius, standoff, dice.choice([0.0, 0.03]))


def add_handle(
    link: Link, style: HandleStyle, at: Span, upright: bool, room: float = 10.0
) -> list[Grip]:
    """Add a handle centred at (x, z), no longer than `room`. The list is empty for none."""
    (x, z), material, radius, standoff = at, style.material, style.radius, style.standoff
    half = min(style.length, room) / 2
    if style.kind == "none":
        return []
    if style.kind == "knob":
        link.rod(Y, (-standoff, 0.008), at, 0.4 * half, material)
        shape = Primitive.CYLINDER if style.overhang else Primitive.ELLIPSOID
        link.add(shape, about(x, half), about(-standoff, half / 2), about(z, half), material, Y)
        return [Grip((x - half, z), (x + half, z), standoff)]

    def bounds(along: Span, y: Span, across: float) -> tuple[Span, Span, Span]:
        if upright:
            return about(x, across), y, (z + along[0], z + along[1])
        return (x + along[0], x + along[1]), y, about(z, across)

    whole = (-half, half)
    if style.kind == "recess":
        standoff = 0.0
        link.box(*bounds(whole, (-0.001, 0.008), 0.017), material)
        link.box(*bounds(about(0, half - 0.005), (-0.002, 0.008), 0.011), material.shaded(0.3))
    elif style.kind == "cup":
        standoff = 0.018
        link.add(Primitive.ELLIPSOID, *bounds(whole, (-0.024, 0.012), 0.018), material)
    else:
        out = about(-standoff, radius)
        if style.kind == "bar":
            link.add(Primitive.CYLINDER, *bounds(whole, out, radius), material, Z if upright else X)
        else:
            link.box(*bounds(whole, about(-standoff, radius / 2), 1.3 * radius), material)
        for side in (-1, 1):
            post = about(side * (half - radius - min(style.overhang, half / 3)), 0.8 * radius)
            link.box(*bounds(post, (-standoff, 0.008), 0.8 * radius), material.shaded(0.8))
    dx, dz = (0.0, half) if upright else (half, 0.0)
    return [Grip((x - dx, z - dz), (x + dx, z + dz), standoff)]


def add_door_handles(
    link: Link, dice: Dice, at: Span, to_hinge: int, thickness: float
) -> list[Grip]:
    """Add a lever or a knob to both faces of a room door; `to_hinge` is its way along x."""
    (x, z), material = at, materials.hardware(dice)
    lever, plate, standoff = dice.chance(0.55), dice.chance(0.3), dice.uniform(0.045, 0.06)
    reach, radius = to_hinge * dice.uniform(0.1, 0.14), dice.uniform(0.024, 0.031)
    link.rod(Y, (-standoff, thickness + standoff), at, 0.01, material)
    through = (-0.007, thickness + 0.007)
    if plate:
        link.box(about(x, 0.022), through, (z - 0.13, z + 0.06), material)
    else:
        link.rod(Y, through, at, 0.028, material)
    if dice.chance(0.25):
        link.rod(Y, through, (x, z + dice.uniform(0.1, 0.2)), 0.025, material)
    for y in (-standoff, thickness + standoff):
        if lever:
            link.rod(X, (x - 0.08 * reach, x + reach), (y, z), 0.009, material)
        else:
            link.add(
                Primitive.ELLIPSOID, about(x, radius), about(y, 0.02), about(z, radius), material
            )
    left, right = sorted((x, x + reach)) if lever else about(x, radius)
    return [Grip((left, z), (right, z), standoff)]
