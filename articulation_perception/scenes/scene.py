"""One scene: a room, the state of its parts, a camera and lights."""

import math
from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Camera
from articulation_perception.scenes.links import (
    Link,
    PlacedPart,
    Solids,
    flatten,
    rotation,
    transform,
)
from articulation_perception.scenes.materials import Dice
from articulation_perception.scenes.rooms import Room, build_room

WIDTH, HEIGHT = 640, 480
VIEWS = ("mixed", "near")
SUBJECTS = {"front": 51.0, "lid": 29.0, "room door": 12.0, "nothing": 8.0}
ROOMS: dict[str, dict[str, float]] = {
    "front": {"kitchen": 11, "bedroom": 4, "office": 2, "lounge": 2, "bathroom": 1, "utility": 1},
    "lid": {"kitchen": 1, "bedroom": 1.5, "office": 2, "lounge": 1, "bathroom": 3.5, "utility": 2},
    "room door": {"hall": 4, "bedroom": 2, "office": 1, "lounge": 1, "kitchen": 1, "bathroom": 1},
    "nothing": {"bare": 1},
}


@dataclass(frozen=True, eq=False)
class Lighting:
    """A lamp that casts shadows, two that do not, and ambient light. Rows are lamps."""

    positions: Floats
    colours: Floats
    aim: Floats
    """The point at which the first lamp shines."""
    ambient: Floats
    brightness: float
    """The mean grey, from 0 to 1, that the camera's exposure aims for."""


@dataclass(frozen=True, eq=False)
class Scene:
    root: Link
    camera: Camera
    T_world_camera: Floats
    lighting: Lighting
    stereo: bool
    """Whether depth comes from a stereo camera, or else from structured light."""


def compose(dice: Dice, views: str) -> Scene:
    """Make up rooms until one offers a clear view of the chosen kind of subject."""
    near = views == "near" or dice.chance(0.25)
    subject = dice.weighted(SUBJECTS | ({"nothing": 0} if views == "near" else {}))
    kind = dice.weighted(ROOMS[subject])
    camera = centred_camera(dice.triangular(50, 90, 58))
    while True:
        with_lid = subject == "lid" or (kind == "bathroom" and dice.chance(0.5))
        room = build_room(dice, kind, with_lid)
        parts = flatten(room.root).parts
        untidiness = dice.choice([0.0, 0.7, 1.4, 2.6])
        for part in parts:
            factor = untidiness if _subject(part) == "front" else 1
            _set_position(dice, part, factor * part.face.open_chance)
        appeal = {i: _appeal(part) for i, part in enumerate(parts) if _subject(part) == subject}
        for _ in range(4 if appeal or subject == "nothing" else 0):
            index = dice.weighted(appeal) if appeal else None
            if near and index is not None:
                _set_position(dice, parts[index], max(0.5, parts[index].face.open_chance))
            if view := _find_view(dice, room, flatten(room.root), index, near):
                lighting = _light(dice, room, *view)
                T_world_camera = look_at(*view, roll=dice.gauss(0, 0.04))
                return Scene(room.root, camera, T_world_camera, lighting, near or dice.chance(0.4))


def _subject(part: PlacedPart) -> str:
    if part.face.room_door:
        return "room door"
    return "lid" if part.face.kind == "lid" else "front"


def _appeal(part: PlacedPart) -> float:
    """Large parts and rare kinds draw the camera, or it would mostly look at drawers."""
    rare = part.face.opens in ("slide", "top", "bottom")
    return math.sqrt(part.face.width * part.face.height) * (2 if rare else 1)


def _set_position(dice: Dice, part: PlacedPart, open_chance: float) -> None:
    motion = part.motion
    motion.position = 0.0
    if dice.chance(open_chance):
        # Lids mostly rest fully open; doors and drawers are as often just ajar.
        resting = part.face.kind == "lid" and dice.chance(0.7)
        share = dice.uniform(0.8, 1) if resting else 0.06 + 0.94 * dice.random() ** 1.4
        motion.position = share * motion.limit


def centred_camera(horizontal_fov_deg: float) -> Camera:
    """The renderer's camera: square pixels, and the optical axis through the picture's middle."""
    focal = WIDTH / 2 / math.tan(math.radians(horizontal_fov_deg) / 2)
    return Camera(WIDTH, HEIGHT, focal, focal, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)


def look_at(eye: Floats, target: Floats, roll: float = 0.0) -> Floats:
    """The pose in the world of an optical frame."""
    forward = (target - eye) / np.linalg.norm(target - eye)
    right = np.array([forward[1], -forward[0], 0]) / math.hypot(*forward[:2])
    T_world_camera = np.eye(4)
    axes = np.column_stack([right, np.cross(forward, right), forward])
    T_world_camera[:3, :3], T_world_camera[:3, 3] = axes @ rotation((0, 0, 1), roll), eye
    return T_world_camera


def _find_view(
    dice: Dice, room: Room, solids: Solids, index: int | None, near: bool
) -> tuple[Floats, Floats] | None:
    """A free place for the camera with a clear line to a part, and the point to look at."""
    width, depth, _ = room.size
    centre = np.array([width * dice.random(), depth - 0.5, dice.uniform(0.3, 1.1)])
    facing, normal, nearest, farthest = -math.pi / 2, None, 0.7, 4.0
    if index is not None:
        part = solids.parts[index]
        centre, normal = part.centre(), part.T_world_link[:3, 1]
        # Where the part faces when it is closed; a lid's front edge does the same job.
        closed = part.T_world_link @ np.linalg.inv(part.motion.matrix())
        front = -closed[:3, 2 if part.face.kind == "lid" else 1]
        if part.face.room_door and front[:2] @ ((width / 2, depth / 2) - closed[:2, 3]) < 0:
            front = -front
        facing = math.atan2(front[1], front[0])
        size = math.sqrt(part.face.width * part.face.height)
        nearest = min(0.7, max(0.4, 1.1 * size)) if dice.chance(0.8) else 0.4
        if part.face.kind == "lid":
            farthest = min(3.2, 0.8 + 4 * size)
        if near and part.face.outer_grips and dice.chance(0.5):
            # A robot looks at what it will take hold of.
            x, z = part.face.outer_grips[0].start
            centre = (centre + transform(part.T_world_link, np.array([x, 0, z]))) / 2
    for _ in range(25):
        distance = (
            dice.uniform(nearest, 1.0) if near else dice.triangular(1.0, farthest, 0.8 * farthest)
        )
        height = centre[2] + distance * math.sin(dice.triangular(-0.25, 1.05, 0.55))
        if not near:
            height = dice.triangular(0.5, 1.8, 1.5)
        rise, heading = height - centre[2], facing + dice.triangular(-1.2, 1.2)
        if abs(rise) > 0.87 * distance or not 0.4 < height < 1.9:
            continue
        run = math.sqrt(distance**2 - rise**2)
        eye = centre + np.array([run * math.cos(heading), run * math.sin(heading), rise])
        if not (0.15 < eye[0] < width - 0.15 and 0.15 < eye[1] < depth - 0.15):
            continue
        if normal is not None and abs(normal @ (eye - centre)) < 0.3 * distance:
            continue
        if _is_clear(solids, eye, centre, index, 0.2 if near else 0.35):
            spread = distance * (0.14 if near else 0.2)
            target = centre + np.array([dice.around(spread) for _ in range(3)])
            if not near:
                target[2] += dice.uniform(0, 0.5) * (1.0 - centre[2])
            lowest = eye[2] - math.tan(math.radians(60)) * math.hypot(*(target - eye)[:2])
            target[2] = max(target[2], lowest)
            return eye, target
    return None


def _is_clear(solids: Solids, eye: Floats, goal: Floats, index: int | None, margin: float) -> bool:
    """Whether no shape's box is within `margin` of the eye, or hides the goal from it."""
    start = np.einsum("nij,ni->nj", solids.rotations, eye - solids.centres)
    if (np.abs(start) < solids.half_sizes + margin).all(axis=1).any():
        return False
    step = (goal - eye) @ solids.rotations
    step[np.abs(step) < 1e-9] = 1e-9
    ends = np.stack([(-solids.half_sizes - start) / step, (solids.half_sizes - start) / step])
    enter, leave = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    hit = (enter < leave) & (enter > 0) & (enter < (0.6 if index is None else 0.93))
    return not (hit & (solids.owners != index)).any()


def _light(dice: Dice, room: Room, eye: Floats, target: Floats) -> Lighting:
    width, depth, height = room.size
    positions = np.array(
        [
            [dice.uniform(0.7, width - 0.7), dice.uniform(0.5, depth - 1.0), dice.uniform(*z)]
            for z in ((height - 0.5, height - 0.1), (1.0, height - 0.2), (0.6, 2.0))
        ]
    )
    positions[0, :2] = (positions[0, :2] + eye[:2]) / 2
    warmth = np.array(
        [[1 + w, 1, 1 - 1.6 * w] for w in (dice.uniform(-0.06, 0.14) for _ in range(4))]
    )
    powers = [
        dice.uniform(0.15, 0.6),
        dice.uniform(0.1, 0.4),
        dice.uniform(0, 0.3),
        dice.uniform(0.18, 0.36),
    ]
    colours = warmth * np.array(powers)[:, None]
    return Lighting(positions, colours[:3], target, colours[3], dice.triangular(0.28, 0.7, 0.55))
