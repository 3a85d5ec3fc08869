"""Handles, which are fixed, and levers, dials and buttons, which move. The face is y = 0."""

import math
from dataclasses import dataclass

from articulation_perception.scenes.links import (
    Link,
    Primitive,
    Span,
    X,
    Y,
    Z,
    about,
    inset,
    length,
    middle,
    split,
)
from articulation_perception.scenes.materials import BLACK_GLASS, Dice, Material
from articulation_perception.scenes.objects.mounts import (
    fixed,
    log_uniform,
    rolled,
    sliding,
    tube,
    turning,
)

PULLS = {"bar": 4, "bow": 3, "knob": 3.5, "block": 1.5, "plate": 0.8, "ring": 0.6, "none": 2}
LONG_PULLS = {"bar": 4, "bow": 3, "block": 2, "plate": 0.6, "none": 1.5}


@dataclass(frozen=True)
class Pull:
    """The look of the handles of one object."""

    kind: str
    material: Material
    length: float
    radius: float
    standoff: float
    round_: bool
    variant: float


def pull(dice: Dice, material: Material, long: bool = False) -> Pull:
    kind = dice.weighted(LONG_PULLS if long else PULLS)
    size = dice.uniform(0.2, 0.9) if long else log_uniform(dice, 0.06, 0.45)
    if kind in ("knob", "ring"):
        size = dice.uniform(0.02, 0.06) * (1 + 0.6 * (kind == "ring"))
    radius = dice.uniform(0.004, 0.012) * (1 + 0.6 * long)
    standoff = dice.uniform(0.015, 0.045) * (1 + 0.5 * long)
    return Pull(kind, material, size, radius, standoff, dice.chance(0.55), dice.random())


def add_pull(panel: Link, style: Pull, at: Span, upright: bool, room: float) -> None:
    """Add a handle centred at (x, z), no longer than `room`."""
    if style.kind == "none":
        return
    link = rolled(fixed(panel), at, 0 if upright else math.pi / 2)
    half, radius, out = min(style.length, room) / 2, style.radius, -style.standoff
    material, section = style.material, (radius * (1 if style.round_ else 1.5), radius)
    if style.kind == "knob":
        link.rod(Y, (out, 0), (0, 0), half * (0.3 + 0.7 * style.variant**3), material)
        shapes = (Primitive.ELLIPSOID, Primitive.CYLINDER, Primitive.CUSHION)
        head = about(out, half * (0.3 + 0.6 * style.variant))
        shape = shapes[0 if style.round_ else 1 + (style.variant > 0.7)]
        link.add(shape, about(0, half), head, about(0, half), material, Y)
    elif style.kind == "bar":
        post = half * min(1.0, 0.6 + 0.6 * style.variant)
        tube(link, [(0, out, -half), (0, out, half)], section, material, style.round_)
        for z in (-post + radius, post - radius):
            tube(link, [(0, out, z), (0, 0, z)], (0.9 * radius,) * 2, material, style.round_)
    elif style.kind == "bow":
        angles = [math.pi * step / 8 for step in range(9)]
        bulge = 0.3 + 0.7 * style.variant
        points = [(0, out * abs(math.sin(a)) ** bulge, half * math.cos(a)) for a in angles]
        tube(link, points, section, material, style.round_)
    elif style.kind == "ring":
        ring = link.child(y=-0.008, yaw=math.pi / 2)
        angles = [math.pi * step / 5 for step in range(11)]
        points = [(0, half * math.sin(a), half * math.cos(a)) for a in angles]
        tube(ring, points, (0.004, 0.004), material)
        link.rod(Y, (-0.014, 0), (half, 0), 0.01, material)
    elif style.kind == "block":
        shape = Primitive.CUSHION if style.round_ else Primitive.BOX
        wide = radius * (0.7 + 2 * style.variant)
        link.add(shape, about(0, wide), (0.8 * out, 0.005), (-half, half), material)
    else:
        link.box(about(0, 0.01 + 1.5 * radius), (-0.003, 0), (-half, half), material)


def add_lever(panel: Link, dice: Dice, at: Span, toward: int, material: Material) -> None:
    """A door's lever or knob, pointing along x `toward` the hinge. Some turn, and some do not."""
    turns, knob = dice.chance(0.55), dice.chance(0.3)
    link = turning(panel, dice, (0, 1, 0), (at[0], 0, at[1]), 0.9) if turns else fixed(panel)
    (x, z), out, radius = at, -dice.uniform(0.04, 0.075), dice.uniform(0.007, 0.014)
    holder = panel if turns and dice.chance(0.6) else link
    if dice.chance(0.4):
        plate_z = (z - dice.uniform(0.05, 0.18), z + dice.uniform(0.04, 0.1))
        holder.box(about(x, dice.uniform(0.02, 0.04)), (-0.007, 0), plate_z, material)
    elif dice.chance(0.8):
        holder.rod(Y, (-0.009, 0), at, dice.uniform(0.022, 0.036), material)
    link.rod(Y, (out, 0), at, radius, material)
    if knob:
        half = dice.uniform(0.022, 0.04)
        link.add(Primitive.ELLIPSOID, about(x, half), about(out, 0.022), about(z, half), material)
    else:
        shape = dice.choice([Primitive.CYLINDER, Primitive.BOX, Primitive.CUSHION])
        reach = (x - toward * radius, x + toward * dice.uniform(0.09, 0.18))
        link.add(shape, reach, about(out, radius), about(z, 1.2 * radius), material, X)


def add_dial(
    panel: Link, dice: Dice, at: Span, radius: float, material: Material, form: float
) -> None:
    """A knob that turns about the face's normal. One `form`, from 0 to 1, gives one look."""
    link = rolled(turning(panel, dice, (0, 1, 0), (at[0], 0, at[1]), 3.1), at, 0)
    high = radius * (0.4 + 7 * form % 1)
    link.rod(Y, (-high, 0), (0, 0), radius, material)
    if form < 0.4:
        link.box(about(0, 0.2 * radius), (-high - 0.6 * radius, 0), about(0, radius), material)
    elif form < 0.65:
        link.rod(Y, (-1.7 * high, 0), (0, 0), 0.65 * radius, material.shaded(0.8))


def add_wheel(panel: Link, dice: Dice, at: Span, radius: float, material: Material) -> None:
    """Spokes on a hub: a safe's handle, or a tap's cross."""
    link = turning(panel, dice, (0, 1, 0), (at[0], 0, at[1]), 3.1)
    out, spokes = -radius * dice.uniform(0.5, 1.3), dice.choice([1, 2, 3, 4, 4, 5])
    link.rod(Y, (1.2 * out, 0), at, radius * dice.uniform(0.2, 0.4), material)
    thick = radius * dice.uniform(0.09, 0.2)
    for spoke in range(spokes):
        arm = rolled(link, at, 2 * math.pi * spoke / spokes)
        arm.rod(Z, (0, radius), (0, out), thick, material)


def add_button(panel: Link, x: Span, z: Span, high: float, round_: bool, look: Material) -> None:
    shape = Primitive.CYLINDER if round_ else Primitive.BOX
    sliding(panel, (0, 1, 0), 0.6 * high).add(shape, x, (-high, 0.002), z, look, Y)


def add_console(panel: Link, dice: Dice, x: Span, z: Span, material: Material) -> None:
    """Fill a strip, lying or standing, with dials, buttons and a display."""
    lying, form, round_ = length(x) > length(z), dice.random(), dice.chance(0.4)
    count, high = dice.randint(2, 7), dice.uniform(0.003, 0.012)
    dials, size = dice.choice([0, 0.4, 1, 1]), dice.uniform(0.5, 0.9)
    # Many objects have their controls moulded on, as part of the body.
    holder = panel if dice.chance(0.7) else Link()
    for slot in split(inset(x if lying else z, 0.015), count):
        slot_x, slot_z = (slot, z) if lying else (x, slot)
        at = (middle(slot_x), middle(slot_z))
        radius = size * min(length(slot_x) / 2, length(slot_z) / 2, 0.045)
        if dice.chance(0.2):
            panel.box(inset(slot_x, 0.005), (-0.002, 0), about(at[1], radius), BLACK_GLASS)
        elif dice.chance(dials):
            add_dial(holder, dice, at, radius, material, form)
        elif dice.chance(0.7):
            wide, tall = 0.7 * radius, 0.7 * radius * (1 if round_ else 0.4 + 0.6 * form)
            add_button(holder, about(at[0], wide), about(at[1], tall), high, round_, material)
    if holder is not panel:
        panel.children.append(welded(holder))


def welded(link: Link) -> Link:
    """The same shapes, with no joints and no segments of their own."""
    link.motion, link.segment = None, False
    for child in link.children:
        welded(child)
    return link
