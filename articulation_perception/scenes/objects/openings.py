"""Doors and windows in their frames."""

import math
from dataclasses import replace

from articulation_perception.scenes.links import Link, Span, about, inset, length, middle, split
from articulation_perception.scenes.materials import Dice
from articulation_perception.scenes.objects import fittings
from articulation_perception.scenes.objects.leaves import (
    PANELS,
    Look,
    add_leaf,
    add_pull_opposite,
    look,
)
from articulation_perception.scenes.objects.mounts import (
    SIDES,
    fixed,
    hinged,
    log_uniform,
    rolled,
    sliding,
    swinging,
    uneven,
)


def _either_side(body: Link, dice: Dice, x: Span, chance: float) -> Link:
    """The body's frame or, by `chance`, the same seen from behind."""
    return body.child(x[0] + x[1], yaw=math.pi) if dice.chance(chance) else body


def door(body: Link, dice: Dice) -> None:
    style = look(dice, PANELS | {"glazed": 2.5, "raised": 3})
    count, height = dice.choice([1, 1, 2]), dice.uniform(1.8, 2.3)
    x, z = (0.0, count * dice.uniform(0.55, 1.05)), (0.005, height)
    edges = list(SIDES) if count == 2 else [dice.choice(SIDES)]
    y, casing = about(0, dice.uniform(0.015, 0.035)), log_uniform(dice, 0.02, 0.2)
    jamb = (y[0] - dice.choice([0, 0.02]), y[1] + dice.uniform(0, 0.14))
    mount = _either_side(body, dice, x, 0.4)
    posts_only, slides = dice.chance(0.12), dice.chance(0.1)
    for edge, post in zip(SIDES, ((-casing, 0.0), (x[1], x[1] + casing)), strict=True):
        if edge in edges or not posts_only:
            mount.box(post, jamb, (0, height), style.body)
    if not posts_only:
        head = casing if dice.chance(0.85) else dice.uniform(0.2, 0.5)
        mount.box(inset(x, -casing), jamb, (height, height + head), style.body)
        if dice.chance(0.3):
            mount.box(inset(x, -casing), jamb, (-min(casing, 0.06), 0.004), style.body)
    rows, columns = uneven(dice, z, dice.randint(1, 4)), dice.choice([1, 1, 2])
    grip, level = dice.weighted({"lever": 6, "pull": 3, "none": 0.6}), dice.uniform(0.42, 0.54)
    bar, seed = fittings.pull(dice, style.metal, long=True), dice.random()
    for index, (edge, span) in enumerate(zip(edges, split(x, count), strict=True)):
        span, toward = inset(span, 0.002), -1 if edge == "left" else 1
        if slides:
            y = (y[0] - index * length(y), y[1] - index * length(y))
            leaf = sliding(mount, (-toward if count == 2 else toward, 0, 0), 0.9 * length(span))
        else:
            leaf = swinging(mount, dice, edge, span, y, z)
        for row in rows:
            for column in split(span, columns):
                add_leaf(leaf, style, column, y, row)
        free = inset(span, style.margin + 0.03)[(edge == "left") != (slides and count == 2)]
        front, back = leaf.child(free, y[0]), leaf.child(free, y[1], yaw=math.pi)
        for face, way in ((front, toward), (back, -toward)):
            if grip == "lever" and not slides:
                fittings.add_lever(face, Dice(seed), (0, level * height), way, style.metal)
            elif grip != "none":
                fittings.add_pull(face, bar, (0, level * height), True, 1.0)


def _add_sash(link: Link, style: Look, bars: tuple[int, int], x: Span, y: Span, z: Span) -> None:
    add_leaf(link, style, x, y, z)
    thin = inset(y, 0.15 * length(y))
    for left, _ in split(x, bars[0])[1:]:
        link.box(about(left, 0.009), thin, z, style.front)
    for low, _ in split(z, bars[1])[1:]:
        link.box(x, thin, about(low, 0.009), style.front)


def window(body: Link, dice: Dice) -> None:
    style = replace(look(dice, {"glazed": 12, "flat": 1}), border=dice.uniform(0.015, 0.08))
    style = replace(style, margin=style.border / 2, height_share=0.5)
    if dice.chance(0.5):
        style = replace(style, pull=replace(style.pull, kind="none"))
    kind = dice.weighted({"across": 5, "up": 3, "casement": 3, "tilting": 1.2})
    width, height = dice.uniform(0.6, 1.8), dice.uniform(0.6, 1.5)
    if kind == "up":
        width = height * dice.uniform(0.45, 1.0)
    sill, casing = dice.choice([0, 0, dice.uniform(0, 0.9)]), dice.uniform(0.02, 0.1)
    x, z = (0.0, width), (sill + casing, sill + casing + height)
    mount = _either_side(body, dice, x, 0.35)
    jamb = (-dice.uniform(0, 0.05), 2 * style.thickness + dice.uniform(0.005, 0.1))
    mount.frame(inset(x, -casing), jamb, inset(z, -casing), casing, style.body)
    if dice.chance(0.25):
        ledge = (jamb[0] - 0.06, jamb[1])
        mount.box(inset(x, -casing - 0.03), ledge, (sill, sill + 0.03), style.body)
    bars = (dice.randint(1, 3), dice.randint(1, 4)) if dice.chance(0.35) else (1, 1)
    if kind != "up" and dice.chance(0.15):
        transom = (z[1] - 0.25 * height, z[1])
        _add_sash(mount, style, (bars[0], 1), x, (0, style.thickness), transom)
        z = (z[0], transom[0])
    if kind == "across":
        _add_sliding_sashes(mount, dice, style, bars, x, z, dice.choice([2, 2, 2, 3, 4]))
    elif kind == "up":
        # Hung sashes are sliding ones in a frame that is turned a quarter.
        for span in split(x, 1 + (width > 1 and dice.chance(0.4))):
            turned = rolled(mount, (0, 0), math.pi / 2)
            _add_sliding_sashes(turned, dice, style, bars, z, (-span[1], -span[0]), 2)
    else:
        _add_hinged_sashes(mount, dice, style, bars, x, z, kind == "tilting")


def _add_sliding_sashes(
    mount: Link, dice: Dice, style: Look, bars: tuple[int, int], x: Span, z: Span, count: int
) -> None:
    first, stuck = dice.randint(0, 1), dice.choice([-1, -1, dice.randrange(count), count - 1])
    for index, span in enumerate(split(x, count)):
        near = (index + first) % 2 * (style.thickness + 0.002)
        way = 1 if index < count / 2 else -1
        sash = sliding(mount, (way, 0, 0), 0.9 * length(span)) if index != stuck else mount
        span = (max(x[0], span[0] - style.border / 2), min(x[1], span[1] + style.border / 2))
        _add_sash(sash, style, bars, span, (near, near + style.thickness), z)
        if index != stuck:
            edge = SIDES[(way > 0) != (style.border > 0.065)]
            add_pull_opposite(sash, style, edge, span, near, z)


def _add_hinged_sashes(
    mount: Link, dice: Dice, style: Look, bars: tuple[int, int], x: Span, z: Span, tilting: bool
) -> None:
    count, y = dice.randint(1, min(3, 1 + int(length(x) / 0.6))), (0.0, style.thickness)
    level_edge, pivoted = dice.choice(["top", "top", "bottom"]), dice.chance(0.12)
    for index, span in enumerate(split(x, count)):
        edge = level_edge if tilting else SIDES[index > 0 if count > 1 else dice.chance(0.5)]
        if count == 3 and index == 1 and not tilting:
            _add_sash(fixed(mount) if dice.chance(0.1) else mount, style, bars, span, y, z)
            continue
        if pivoted:
            sash = hinged(mount, (tilting, 0, not tilting), (middle(span), 0, middle(z)), 1.4)
        else:
            sash = swinging(mount, dice, edge, span, y, z)
        _add_sash(sash, style, bars, inset(span, 0.002), y, z)
        add_pull_opposite(sash, style, edge, span, 0, z)
