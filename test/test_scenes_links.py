import math

import numpy as np
import pytest

from articulation_perception.scenes.fronts import add_part
from articulation_perception.scenes.links import Link, Motion, X, flatten, transform
from articulation_perception.scenes.materials import GREY, Dice
from articulation_perception.scenes.scene import compose


def test_a_shape_fills_the_bounds_it_was_given():
    root = Link()
    root.child(10, 0, 0, yaw=math.pi / 2).rod(X, (1, 3), (0.5, 2), 0.1, GREY)
    solids = flatten(root)
    assert solids.centres[0] == pytest.approx([9.5, 2, 2])
    assert np.abs(solids.rotations[0]) @ solids.half_sizes[0] == pytest.approx([0.1, 1, 0.1])
    assert np.linalg.det(solids.rotations[0]) == pytest.approx(1)


@pytest.mark.parametrize("opens", ["left", "right", "top", "bottom", "out"])
def test_positive_motion_brings_a_front_out_of_its_cabinet(opens):
    root = Link()
    link, _ = add_part(root, "door", opens, (1, 1.4), (0.2, 0.8), 0.02, 1.5)
    link.box((0, 0.4), (0, 0.02), (0, 0.6), GREY)
    link.motion.position = 0.3
    assert flatten(root).parts[0].centre()[1] < -0.05


def test_a_link_on_a_moving_link_moves_with_both_joints():
    root = Link()
    door, _ = add_part(root, "door", "left", (0, 1), (0, 1), 0.02, 2)
    bolt = door.child(0.5)
    bolt.motion = Motion("prismatic", (1, 0, 0), (0, 0, 0), 1, position=0.25)
    bolt.box((-0.1, 0.1), (-0.1, 0.1), (-0.1, 0.1), GREY)
    door.motion.position = math.pi / 2
    solids = flatten(root)
    assert solids.centres[0] == pytest.approx([0, -0.75, 0])
    assert solids.owners[0] == -1


def test_near_views_are_upright_cameras_within_reach_of_a_part():
    for seed in range(30):
        scene = compose(Dice(seed), "near")
        T_camera_world = np.linalg.inv(scene.T_world_camera)
        gaps = []
        for part in flatten(scene.root).parts:
            eye = np.linalg.inv(T_camera_world @ part.T_world_link)[:3, 3]
            nearest = np.clip(eye, 0, (part.face.width, 0, part.face.height))
            if transform(T_camera_world @ part.T_world_link, nearest)[2] > 0:
                gaps.append(np.linalg.norm(eye - nearest))
        assert min(gaps) <= 1.0
        assert scene.T_world_camera[2, 2] >= -math.sin(math.radians(60.01))
        assert scene.T_world_camera[2, 1] < 0
        assert scene.stereo
