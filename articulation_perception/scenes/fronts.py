"""Doors, drawer fronts and lids: their joints, their panels and where their handles go."""

import math
from dataclasses import dataclass

from articulation_perception.scenes import materials
from articulation_perception.scenes.handles import HandleStyle, add_handle, handle_style
from articulation_perception.scenes.links import Face, Link, Motion, Span, Vector, Z, inset, length
from articulation_perception.scenes.materials import Dice, Material

THICKNESS = 0.018
PANELS = {"flat": 4.5, "shaker": 3, "raised": 2.5, "grooved": 0.5}


@dataclass(frozen=True)
class Style:
    """What the fronts of one kitchen or one piece of furniture have in common."""

    front: Material
    carcass: Material
    pane: Material
    panel: str
    border: float
    handle: HandleStyle
    gap: float
    """Half of the dark gap between two fronts."""
    reveal: float
    """How much of the carcass shows around a front."""
    flush: bool
    """Whether fronts sit inside the carcass, and not over it."""
    seam: Material
    hinges: bool
    handle_margin: float
    handle_place: str
    twin_handles: bool


def cabinet_style(dice: Dice, front: Material | None = None, plain: bool = False) -> Style:
    front = front or materials.furniture(dice)
    flush, framed = dice.chance(0.22), dice.chance(0.35)
    return Style(
        front=front,
        carcass=front.shaded(0.93) if dice.chance(0.82) else materials.furniture(dice),
        pane=materials.glass(dice),
        panel="flat" if plain else dice.weighted(PANELS),
        border=dice.uniform(0.04, 0.08),
        handle=handle_style(dice, front),
        gap=dice.uniform(0.001, 0.003),
        reveal=dice.uniform(0.012, 0.03) if flush or framed else 0.0,
        flush=flush,
        seam=Material(front.rgb).shaded(dice.uniform(0.05, 0.18 if front.texture else 0.45)),
        hinges=(flush or framed) and dice.chance(0.45),
        handle_margin=dice.uniform(0.025, 0.05),
        handle_place=dice.weighted({"corner": 7, "lying": 1.5, "middle": 1, "centred": 0.5}),
        twin_handles=dice.chance(0.45),
    )


def add_part(
    parent: Link, kind: str, opens: str, x: Span, z: Span, thickness: float, limit: float
) -> tuple[Link, Face]:
    """Add an empty link that opens towards -y. A sliding door's `limit` is signed along x."""
    width, height = length(x), length(z)
    joints: dict[str, tuple[Vector, Vector]] = {
        "left": ((0, 0, -1), (0, 0, height / 2)),
        "right": ((0, 0, 1), (width, 0, height / 2)),
        "top": ((-1, 0, 0), (width / 2, 0, height)),
        "bottom": ((1, 0, 0), (width / 2, 0, 0)),
        "out": ((0, -1, 0), (0, 0, 0)),
        "slide": ((math.copysign(1, limit), 0, 0), (0, 0, 0)),
    }
    link = parent.child(x[0], 0, z[0])
    joint_type = "prismatic" if opens in ("out", "slide") else "revolute"
    link.motion = Motion(joint_type, *joints[opens], abs(limit))
    link.face = Face(kind, opens, width, height, thickness)
    return link, link.face


def add_seam(link: Link, face: Face, gap: float, material: Material, y: float = 0.003) -> None:
    """Darken the gap around a closed front: the renderer's ambient light would fill it."""
    seam = link.child()
    seam.only_when_closed = True
    x, z = (-gap, face.width + gap), (-gap, face.height + gap)
    seam.frame(x, (y, y + 0.002), z, gap + 0.002, material)


def add_panel(link: Link, x: Span, z: Span, thickness: float, panel: str, style: Style) -> None:
    """Fill these bounds with a flat, shaker, raised, grooved or glass panel."""
    border, front = min(style.border, 0.24 * min(length(x), length(z))), style.front
    if panel == "flat" or border < 0.03:
        link.box(x, (0, thickness), z, front)
        return
    link.frame(x, (0, thickness), z, border, front)
    x, z = inset(x, border), inset(z, border)
    if panel == "glass":
        link.box(x, (0.006, 0.01), z, style.pane)
        return
    # The darker floor shows as the line of shadow that real mouldings have.
    link.box(x, (0.007, thickness - 0.005), z, front.shaded(0.72))
    if panel == "raised":
        link.box(inset(x, 0.005), (0.005, thickness - 0.004), inset(z, 0.005), front.shaded(0.93))
        link.box(inset(x, 0.022), (0.001, thickness - 0.002), inset(z, 0.022), front)
        return
    boards = max(1, round(length(x) / 0.07)) if panel == "grooved" else 1
    for board in range(boards):
        left = x[0] + board * length(x) / boards
        span = (left + 0.002, left + length(x) / boards - 0.002)
        link.box(span, (0.006, thickness - 0.004), inset(z, 0.003), front.shaded(0.97))


def add_front(
    parent: Link, style: Style, opens: str, x: Span, z: Span, limit: float, glazed: bool = False
) -> Link:
    """Add a cabinet's door or drawer front, with its handle; `z` is measured from the floor."""
    x, z = inset(x, style.gap), inset(z, style.gap)
    link, face = add_part(
        parent, "drawer" if opens == "out" else "door", opens, x, z, THICKNESS, limit
    )
    panel = "glass" if glazed else style.panel
    add_panel(link, (0, face.width), (0, face.height), THICKNESS, panel, style)
    if style.flush:
        add_seam(link, face, style.gap, style.seam, 0.001)
    else:
        add_seam(link, face, style.gap * 1.3, style.seam, 0.015 if style.reveal else 0.003)
    if opens in ("left", "right", "slide"):
        at_right = opens == "left" or (opens == "slide" and limit < 0)
        _add_side_handle(link, face, style, at_right, z)
    else:
        _add_level_handles(link, face, style)
    if style.hinges and opens in ("left", "right"):
        for height in (0.09, face.height - 0.09):
            at = (0 if opens == "left" else face.width, -0.001)
            link.child().rod(Z, (height - 0.025, height + 0.025), at, 0.005, style.handle.material)
    return link


def _add_side_handle(link: Link, face: Face, style: Style, at_right: bool, z: Span) -> None:
    place = "middle" if face.opens == "slide" else style.handle_place
    upright = place in ("corner", "middle")
    room = 0.6 * (face.height if upright else face.width)
    half = min(style.handle.length, room) / 2
    across = style.handle_margin + (0 if upright else half)
    if place == "centred":
        across = face.width / 2
    # As near to a hand's height as the door allows.
    margin = min(style.handle_margin + (half + 0.01 if upright else 0), face.height / 2)
    height = min(max(1.05 - z[0], margin), face.height - margin)
    if place == "middle" and face.height < 1.2:
        height = face.height / 2
    at = (face.width - across if at_right else across, height)
    face.outer_grips = add_handle(link, style.handle, at, upright, room)


def _add_level_handles(link: Link, face: Face, style: Style) -> None:
    margin = min(style.handle_margin + 0.01, face.height / 2)
    height = margin if face.opens == "top" else face.height - margin
    if face.opens == "out" and (style.handle_place == "corner" or face.height < 0.17):
        height = face.height / 2
    twin = style.twin_handles and face.width > 0.55 and style.handle.length < 0.15
    for share in (0.22, 0.78) if twin else (0.5,):
        at = (share * face.width, height)
        face.outer_grips += add_handle(link, style.handle, at, False, 0.7 * face.width)
