"""Scenes with a segmentation: objects among things that touch them, or whole rooms."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Camera
from articulation_perception.scenes import furniture, lids, materials
from articulation_perception.scenes.links import Link, Primitive, about, flatten, pose
from articulation_perception.scenes.materials import Dice, Finish, Material
from articulation_perception.scenes.objects import cases, containers, faucets, machines, openings
from articulation_perception.scenes.objects.fittings import welded
from articulation_perception.scenes.objects.leaves import any_material
from articulation_perception.scenes.objects.mounts import fixed, log_uniform
from articulation_perception.scenes.scene import HEIGHT, WIDTH, Lighting, Scene, compose, look_at

Builder = Callable[[Link, Dice], object]
SEGMENTED, SEGMENTED_DEPTH = "segmented", "segmented-depth"
ROOM = "room"
# Each category's weight, and its builders: the first makes most, the rooms' own make the rest.
CATEGORIES: dict[str, tuple[float, list[Builder]]] = {
    "cabinet": (16, [cases.cabinet, furniture.sideboard, furniture.wardrobe, furniture.dresser]),
    "door": (9, [openings.door]),
    "window": (10, [openings.window]),
    "faucet": (10, [faucets.faucet]),
    "dishwasher": (5, [machines.dishwasher]),
    "fridge": (5, [machines.fridge]),
    "table": (5, [cases.table, furniture.desk]),
    "oven": (4, [machines.oven]),
    "microwave": (3, [machines.microwave]),
    "safe": (3, [machines.safe]),
    "washer": (3, [machines.washer, furniture.washer, lids.top_loader]),
    "box": (4, [containers.box, lids.chest]),
    "bin": (4, [containers.bin_, lids.pedal_bin, lids.wheelie_bin]),
    "toilet": (4, [containers.toilet, lids.toilet]),
    "laptop": (2, [containers.laptop, lids.laptop]),
}
ROOM_SHARE = 0.16


def compose_segmented(dice: Dice) -> tuple[Scene, str]:
    """A scene whose bodies are marked as segments, and its category."""
    if dice.chance(ROOM_SHARE):
        scene = compose(dice, "mixed")
        while not _moves(scene.root):
            scene = compose(dice, "mixed")
        for wall in list(scene.root.children):
            # Furniture only stands against its wall. A room door's body is the wall itself.
            for piece in [piece for piece in wall.children if piece.shapes and not piece.motion]:
                wall.children.remove(piece)
                piece.T_parent_link = wall.T_parent_link @ piece.T_parent_link
                scene.root.children.append(piece)
        for link in scene.root.children:
            link.segment = _moves(link)
        return scene, ROOM

    root = Link()
    category = dice.weighted({name: weight for name, (weight, _) in CATEGORIES.items()})
    low, high = _add_object(root, dice, category, None)
    size = float(np.linalg.norm(high - low))
    if dice.chance(0.12):
        _add_object(root, dice, category, (low, high))
    for _ in range(dice.choice([0, 1, 1, 1, 1, 2, 3])):
        _add_bystander(root, dice, low, high)
    _add_backdrop(root, dice, low, high)

    fov = math.radians(dice.triangular(40, 90, 58))
    focal = WIDTH / 2 / math.tan(fov / 2)
    camera = Camera(WIDTH, HEIGHT, focal, focal, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)
    distance = max(0.3, 0.5 * size + size * focal / HEIGHT * dice.triangular(0.15, 1.25, 0.45))
    heading, rise = dice.triangular(-1.35, 1.35), dice.triangular(-0.15, 1.1, 0.3)
    target = (low + high) / 2 + [dice.around(0.1 * size) for _ in range(3)]
    eye = target + distance * _direction(heading, rise)
    eye[2] = max(eye[2], 0.1)
    T_world_camera = look_at(eye, target, dice.choice([0, dice.gauss(0, 0.07)]))
    return Scene(root, camera, T_world_camera, _light(dice, target), dice.chance(0.4)), category


def _direction(heading: float, rise: float) -> Floats:
    run = math.cos(rise)
    return np.array([run * math.sin(heading), -run * math.cos(heading), math.sin(rise)])


def _walk(link: Link) -> Iterator[Link]:
    yield link
    for child in link.children:
        yield from _walk(child)


def _moves(link: Link) -> bool:
    return any(one.motion for one in _walk(link))


def _bounds(link: Link) -> tuple[Floats, Floats]:
    solids = flatten(link)
    reach = np.einsum("nij,nj->ni", np.abs(solids.rotations), solids.half_sizes)
    return (solids.centres - reach).min(0), (solids.centres + reach).max(0)


def _add_object(
    root: Link, dice: Dice, category: str, beside: tuple[Floats, Floats] | None
) -> tuple[Floats, Floats]:
    """Add an object, alone or against another's side, and return its bounds."""
    builders, body = CATEGORIES[category][1], Link()
    while not _moves(body):
        body = Link(segment=True)
        (builders[0] if dice.chance(0.75) else dice.choice(builders))(body, dice)
    if dice.chance(0.3):
        _add_ornaments(body, dice)
    if beside:
        low, high = _bounds(body)
        shift = beside[1][0] - low[0] if dice.chance(0.5) else beside[0][0] - high[0]
        body.T_parent_link = pose(shift, beside[1][1] - high[1])
    open_chance, handles_apart = dice.choice([0.15, 0.5, 0.7, 0.9, 1]), dice.chance(0.85)
    for link in _walk(body):
        if link.motion and not link.motion.position and dice.chance(open_chance):
            link.motion.position = link.motion.limit * dice.random() ** 1.2
        if link.segment and link is not body and not handles_apart:
            welded(link)
    root.children.append(body)
    return _bounds(body)


def _add_ornaments(body: Link, dice: Dice) -> None:
    """Add mouldings and lumps to a body and its leaves, so that no outline is taken for granted."""
    for link in [link for link in _walk(body) if link.shapes and (link is body or link.motion)]:
        for _ in range(dice.randint(1, 4) if link is body else dice.chance(0.3)):
            row = dice.randrange(len(link.shapes))
            bounds = np.sort(np.reshape(link.shapes[row][2:], (3, 2)))
            sizes = bounds[:, 1] - bounds[:, 0]
            bulge = float(np.median(sizes)) * dice.uniform(0.01, 0.06)
            starts = bounds[:, 0] + sizes * [dice.choice([0, dice.random()]) for _ in range(3)] / 2
            ends = bounds[:, 1] - sizes * [dice.choice([0, dice.random()]) for _ in range(3)] / 2
            x, y, z = zip((starts - bulge).tolist(), (ends + bulge).tolist(), strict=True)
            shape = dice.choice([Primitive.BOX, Primitive.CUSHION, Primitive.ELLIPSOID])
            link.add(shape, x, y, z, link.materials[row].shaded(dice.uniform(0.6, 1.1)))


def _add_bystander(root: Link, dice: Dice, low: Floats, high: Floats) -> None:
    """Add a thing that is joined to nothing: beside the object, before it or on top of it."""
    size = float((high - low).max())
    halves = [size * log_uniform(dice, 0.035, 0.2) for _ in range(3)]
    if dice.chance(0.4):
        halves = [halves[0] * dice.uniform(0.8, 1.25) for _ in range(3)]
    x, y, z = dice.uniform(low[0], high[0]), dice.uniform(low[1], high[1]), 0.0
    gap = dice.choice([0, size * dice.uniform(0, 0.3)])
    place = dice.weighted({"left": 3, "right": 3, "front": 3, "top": 1.2, "air": 0.7})
    if place == "top":
        z = high[2]
    elif place in ("front", "air"):
        x, y = x + dice.around(0.3 * size), low[1] - halves[1] - gap
        z = dice.uniform(0, high[2]) if place == "air" else 0.0
    else:
        x = low[0] - halves[0] - gap if place == "left" else high[0] + halves[0] + gap
        y -= dice.choice([0, dice.uniform(0, 0.4 * size)])
    holder = fixed(root) if dice.chance(0.9) else root
    thing = holder.child(x, y, z, yaw=dice.choice([0, dice.around(math.pi)]))
    shape = Primitive.BOX if dice.chance(0.7) else dice.choice(list(Primitive))
    thing.add(shape, about(0, halves[0]), about(0, halves[1]), (0, 2 * halves[2]), _any(dice))


def _any(dice: Dice) -> Material:
    kind = dice.choice(["floor", "tile", "wall", "fabric", "stone", "picture", None, None])
    return materials.textured(dice, kind, 1.0) if kind else any_material(dice)


def _add_backdrop(root: Link, dice: Dice, low: Floats, high: Floats) -> None:
    far = about(0, 9.0)
    if dice.chance(0.92):
        floor = min(0.0, low[2])
        root.box(far, far, (floor - 0.1, floor), _any(dice))
    if dice.chance(0.7):
        wall = high[1] + dice.choice([0.01, dice.uniform(0, 0.5), dice.uniform(0.5, 3)])
        root.box(far, (wall, wall + 0.1), (-1, 6), _any(dice))
    if dice.chance(0.75):
        sky = Material(materials.paint(dice).rgb, Finish.GLOW)
        root.frame(far, far, (-9, 9), 0.1, sky)
        root.box(far, (9, 9.1), (-9, 9), sky)


def _light(dice: Dice, target: Floats) -> Lighting:
    positions = [_direction(dice.around(1.6), dice.uniform(0.3, 1.3)) for _ in range(3)]
    powers = [dice.uniform(0.15, 0.7), dice.uniform(0.05, 0.4), dice.uniform(0, 0.3)]
    colours = np.array([[power * dice.uniform(0.9, 1.1) for _ in range(3)] for power in powers])
    ambient = np.full(3, dice.uniform(0.15, 0.45))
    brightness = dice.triangular(0.25, 0.7, 0.5)
    return Lighting(target + 3 * np.array(positions), colours, target, ambient, brightness)
