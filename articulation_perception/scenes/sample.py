"""Draw the package's sample frame: python -m articulation_perception.scenes.sample FOLDER"""

import argparse
from pathlib import Path

import numpy as np

from articulation_perception.scenes.gl import choose_gl
from articulation_perception.scenes.links import flatten
from articulation_perception.scenes.materials import Dice
from articulation_perception.scenes.rooms import build_room
from articulation_perception.scenes.scene import Lighting, Scene, centred_camera, look_at

SEED = 1269
AJAR_RAD = 0.5


def sample_scene(seed: int = SEED) -> Scene:
    """A kitchen's base units from 2 m, in even light, with the door nearest the middle ajar."""
    room = build_room(Dice(seed), "kitchen", with_lid=False)
    width, depth, height = room.size
    target = np.array([width / 2, depth - 0.6, 0.72])
    eye = target + np.array([0.45, -1.9, 0.6])
    doors = [part for part in flatten(room.root).parts if part.face.opens == "left"]
    min(doors, key=lambda door: np.linalg.norm(door.centre() - target)).motion.position = AJAR_RAD
    lamps = np.array([[eye[0] - 0.8, eye[1], height - 0.2], eye, [0.8, eye[1], 1.2]])
    colours = np.outer([0.35, 0.22, 0.15], [1.03, 1, 0.95])
    lighting = Lighting(lamps, colours, target, ambient=np.full(3, 0.35), brightness=0.6)
    return Scene(room.root, centred_camera(64), look_at(eye, target), lighting, stereo=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    choose_gl()
    from articulation_perception.scenes.frames import write_frame
    from articulation_perception.scenes.renderer import Renderer

    write_frame(folder, Renderer(), sample_scene(), SEED, {"sample": SEED})


if __name__ == "__main__":
    main()
