"""The bridge and the example as programs, with real messages and TF and a stand-in move_group."""

# ruff: noqa: E402

import copy
import signal
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("moveit_msgs")
tf2_ros = pytest.importorskip("tf2_ros")

from articulation_perception.msg import KinematicGraph
from builtin_interfaces.msg import Time
from furniture import BODY, DOOR, DOOR_GRIP_M, DRAWER, cupboard_graph
from move_group import FINGER, FRAME, GROUP, LINK, MoveGroup, matrix
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
from packing import packed
from std_msgs.msg import Header

from articulation_perception.planning.obstacles import Obstacle, body_name, obstacles, part_name
from articulation_perception.ros.messages import GraphPacker, transform_message
from articulation_perception.ros.moveit.messages import collision_object
from articulation_perception.ros.opening import OpeningService
from articulation_perception.scenes.links import pose, transform

SCRIPTS = Path(__file__).parents[2] / "scripts"
GRAPH = cupboard_graph()
NAMES = {part_name(DOOR), part_name(DRAWER), body_name(BODY)}
T_BASE_CAMERA = pose(1, 0.5, 0.2, yaw=0.8)


class Robot:
    """The camera has moved on by a metre since the picture was taken."""

    def __init__(self, rig):
        self.rig, self.graph, self.moveit = rig, GRAPH, MoveGroup(rig.node)
        self.header = Header(frame_id="camera")
        self.header.stamp.sec = 100
        self.service = OpeningService(rig.node)
        self._graphs = rig.node.create_publisher(KinematicGraph, "camera/graph", 5)
        self._tf = tf2_ros.TransformBroadcaster(rig.node)

    def start(self, script, **parameters):
        self.rig.start((sys.executable, str(SCRIPTS / script)), perception="camera", **parameters)

    def until(self, condition):
        return self.rig.until(condition, self._publish)

    def open_part(self, **parameters):
        for name, obstacle in obstacles(GRAPH, T_BASE_CAMERA).items():
            self.moveit.objects[name] = collision_object(name, obstacle, FRAME)
        arm = {"group": GROUP, "link": LINK, "touch_links": FINGER}
        self.start("open_part", **arm | parameters)

    def status(self):
        self.until(lambda: self.rig.process.poll() is not None)
        return self.rig.process.returncode

    def _publish(self):
        for sec, moved in ((100, T_BASE_CAMERA), (101, pose(1) @ T_BASE_CAMERA)):
            header = Header(frame_id=FRAME)
            header.stamp.sec = sec
            self._tf.sendTransform(transform_message(moved[:3, 3], moved[:3, :3], header, "camera"))
        self.service.update(self.header, self.graph)
        self._graphs.publish(packed(GraphPacker(), self.graph, self.header))


@pytest.fixture
def robot(rig):
    return Robot(rig)


def test_the_bridge_keeps_the_scene_in_step(robot):
    scene = robot.moveit.objects
    scene |= {name: CollisionObject(id=name) for name in ("table", part_name(77))}
    robot.start("moveit_bridge", rate_hz=20)
    robot.until(lambda: scene.keys() == NAMES | {"table"})
    door = scene[part_name(DOOR)]
    assert door.subframe_names == ["handle", "hinge"]
    handle_m = (matrix(door.pose) @ matrix(door.subframe_poses[0]))[:3, 3]
    np.testing.assert_allclose(handle_m, transform(T_BASE_CAMERA, DOOR_GRIP_M))

    robot.graph = replace(GRAPH, parts=GRAPH.parts[:1], joints=GRAPH.joints[:1])
    robot.until(lambda: part_name(DRAWER) not in scene)
    assert [len(diff.world.collision_objects) for diff in robot.moveit.diffs] == [4, 1]

    # MoveIt starts anew, and a program has the door in its gripper.
    robot.moveit.attached = [AttachedCollisionObject(object=door)]
    robot.until(lambda: part_name(DOOR) not in scene)
    scene.clear()
    assert robot.until(lambda: list(scene)) == [body_name(BODY)]
    assert robot.rig.interrupt() == 0


def test_the_bridge_names_a_missing_transform_and_guesses_none(robot):
    robot.header.frame_id = "elsewhere"
    robot.start("moveit_bridge", rate_hz=20)
    robot.until(lambda: "no TF from 'elsewhere' to 'base'" in robot.rig.log)
    assert not robot.moveit.objects


def test_the_example_plans_only_and_restores_the_scene(robot):
    before = copy.deepcopy(robot.moveit.allowed)
    robot.open_part()
    assert robot.status() == 0
    assert "pull part 1" in robot.rig.log and "nothing was moved" in robot.rig.log
    assert robot.moveit.allowed == before and robot.moveit.objects.keys() == NAMES
    assert not robot.moveit.events


def test_the_example_waits_for_a_picture_that_its_tf_reaches_back_to(robot):
    fresh, robot.header = robot.header, Header(frame_id="camera", stamp=Time(sec=99))
    robot.open_part(timeout_s=600.0)
    robot.until(lambda: robot.rig.node.count_subscribers("camera/graph"))
    rounds = count()
    robot.until(lambda: next(rounds) > 40)
    robot.header = fresh
    assert robot.status() == 0


def test_a_door_that_would_hit_something_is_not_opened(robot):
    # It is in the way of the door's middle, and far from the gripper's arc.
    bin_ = Obstacle(T_BASE_CAMERA @ pose(0.17, -0.17, 0.3), [(np.eye(4), np.full(3, 0.06))])
    robot.moveit.objects["bin"] = collision_object("bin", bin_, FRAME)
    before = copy.deepcopy(robot.moveit.allowed)
    robot.open_part(part=DOOR, execute=True)
    assert robot.status() == 1 and "pull: only 4" in robot.rig.log
    assert robot.moveit.allowed == before and not robot.moveit.events


def test_only_the_named_links_may_touch_the_part(robot):
    robot.open_part(touch_links="palm")
    assert robot.status() == 1 and "approach: only 0%" in robot.rig.log


def test_the_example_executes_slowly_and_grips_at_the_handle(robot):
    robot.open_part(part=DRAWER, target=0.2, execute=True)
    assert robot.status() == 0
    reach, approach, close, pull = robot.moveit.events
    ends_m = transform(T_BASE_CAMERA, np.array([(0.25, y, 0.7) for y in (-0.13, -0.03, -0.23)]))
    np.testing.assert_allclose([end.positions for end in (reach, approach, pull)], ends_m)
    assert (close, pull.time_from_start.sec, pull.velocities[0]) == ("close", 10, 0.1)


def test_ctrl_c_stops_the_arm(robot):
    robot.moveit.arrives = False
    robot.open_part(part=DRAWER, execute=True)
    robot.until(lambda: robot.moveit.events)
    robot.rig.process.send_signal(signal.SIGINT)
    assert robot.status() == 1
    assert robot.moveit.events[1:] == ["stop"]
