"""Short films of one room: a walk past it, an arm before a door, and a part being opened."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.scenes.frames import sensed
from articulation_perception.scenes.labels import label_parts
from articulation_perception.scenes.links import Link, PlacedPart, flatten, rotation, transform
from articulation_perception.scenes.materials import Dice, plastic
from articulation_perception.scenes.renderer import Renderer
from articulation_perception.scenes.scene import Scene, compose, look_at

PERIOD_S = 0.2
FRAME_COUNTS = {"walk": 30, "arm": 20, "door": 24, "drawer": 24}
QUIET_FRAMES = 6
"""Before the arm comes, or the part starts to move."""
STEP_RAD, STEP_M = math.radians(3.5), 0.015

_SUBJECT_RANGE_M = (0.7, 2.0)
_UP = (0, 0, 1)


@dataclass(frozen=True, eq=False)
class Film:
    story: str
    """A key of FRAME_COUNTS."""
    scene: Scene
    subject: int
    """Among the scene's parts."""
    aim_m: Floats
    seed: int

    def T_world_camera(self, time_s: float) -> Floats:
        """The camera sways. On a walk it goes further, and turns away once, at up to 2 rad/s."""
        share = time_s / (PERIOD_S * FRAME_COUNTS[self.story])
        reach = 1.0 if self.story == "walk" else 0.25
        right, _, forward, eye_m = self.scene.T_world_camera[:3].T
        sideways, onward = math.sin(2 * math.pi * share), math.sin(math.pi * share)
        eye_m = eye_m + reach * (0.25 * sideways * right + 0.15 * onward * forward)
        yaw_rad = reach * 0.2 * math.sin(6 * math.pi * share)
        if self.story == "walk":
            yaw_rad += 1.1 * math.exp(-(((share - 0.55) / 0.08) ** 2))
        return look_at(eye_m, eye_m + rotation(_UP, yaw_rad) @ (self.aim_m - eye_m))

    def frames(self, renderer: Renderer) -> Iterator[tuple[Frame, list[PlacedPart]]]:
        """Each frame, and the room's parts as they then stand."""
        room = self.scene.root
        motion = flatten(room).parts[self.subject].motion
        for index in range(FRAME_COUNTS[self.story]):
            steps = max(0, index + 1 - QUIET_FRAMES)
            step = {"door": STEP_RAD, "drawer": STEP_M}.get(self.story, 0.0)
            motion.position = min(steps * step, motion.limit)
            subject, root = flatten(room).parts[self.subject], Link(children=[room])
            if steps and self.story != "walk":
                root.children.append(self._arm(subject))
            scene = replace(
                self.scene, root=root, T_world_camera=self.T_world_camera(index * PERIOD_S)
            )
            solids, rng = flatten(root), np.random.default_rng([self.seed, index])
            images = sensed(rng, scene, solids, renderer.render(scene, solids))
            color_rgb = np.ascontiguousarray(images["color.jpg"][..., ::-1])
            frame = Frame(color_rgb, images["depth.png"] / np.float32(1000), scene.camera)
            yield frame, [replace(part, motion=replace(part.motion)) for part in solids.parts]
        motion.position = 0.0

    def _arm(self, subject: PlacedPart) -> Link:
        """It hides the left or right half of a still door, and holds a moving part by its grip."""
        face, dice, arm = subject.face, Dice(self.seed), Link(subject.T_world_link)
        if self.story == "arm":
            eye_m = transform(np.linalg.inv(subject.T_world_link), self.scene.T_world_camera[:3, 3])
            gap_m = dice.uniform(0.08, 0.25)
            left_m = face.width / 2 * (self.seed % 2)
            half_m = np.array([[left_m, 0, 0], [left_m + face.width / 2, 0, face.height]])
            low_m, high_m = half_m + (eye_m - half_m) * gap_m / -eye_m[1]
            spans = (low_m[0], high_m[0]), (-gap_m, 0.04 - gap_m), (low_m[2] - 0.2, high_m[2])
            arm.box(*spans, plastic(dice))
        elif face.outer_grips:
            x, z = np.mean([face.outer_grips[0].start, face.outer_grips[0].end], axis=0)
            arm.rod(1, (-0.2, -0.03), (x, z), 0.03, plastic(dice))
            arm.rod(2, (z - 0.6, z + 0.04), (x, -0.2), 0.04, plastic(dice))
        return arm


def make_film(renderer: Renderer, story: str, seed: int) -> Film:
    """Makes up rooms until one shows the whole of a closed door or drawer, within reach."""
    wanted = ("out",) if story == "drawer" else ("left", "right")
    for attempt in count():
        scene = compose(Dice(f"{story}/{seed}/{attempt}"), "mixed")
        solids, camera = flatten(scene.root), scene.camera
        render = renderer.render(scene, solids, with_color=False)
        labels = label_parts(solids, render.shapes, render.depth_m, camera, scene.T_world_camera)
        for part, label in zip(labels.parts, labels.label["parts"], strict=True):
            sight_m = part.centre() - scene.T_world_camera[:3, 3]
            distance_m = np.linalg.norm(sight_m)
            if (
                part.face.opens in wanted
                and not label["open"]
                and label["handle"]
                and _SUBJECT_RANGE_M[0] < distance_m < _SUBJECT_RANGE_M[1]
                and max(part.face.width, part.face.height) < distance_m * camera.cy / camera.fy
                and sight_m @ part.T_world_link[:3, 1] > 0.7 * distance_m
            ):
                return Film(story, scene, solids.parts.index(part), part.centre(), seed)
    raise AssertionError("unreachable")
