"""The tracker, before a simulated wall of doors and drawers."""

import json
import math
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from articulation_perception.contract import Opens
from articulation_perception.errors import InputError
from articulation_perception.evaluation.consistency import Consistency
from articulation_perception.evaluation.wall import Front, Wall, cabinets, facing
from articulation_perception.io.report import graph_record
from articulation_perception.joint import Doubt, JointType
from articulation_perception.part import Box
from articulation_perception.segmentation import Segmentation
from articulation_perception.streams.axes import rotated
from articulation_perception.tracking import part_map
from articulation_perception.tracking.tracker import Tracker

HOME = facing(0.25, 0, 1.7)
TENTH_NS = 100_000_000


class Robot:
    """It believes itself to be `T_believed_world` away from where it is."""

    def __init__(self, fronts, fixed_frame="odom", T_believed_world=None):
        self.wall, self.tracker = Wall(fronts), Tracker(fixed_frame)
        self.T_believed_world = np.eye(4) if T_believed_world is None else T_believed_world
        self.time_ns = 100 * TENTH_NS

    def look(self, frames=1, pose=HOME, believed=None, edit=lambda found: found):
        believed = self.T_believed_world @ (pose if believed is None else believed)
        for _ in range(frames):
            self.time_ns += TENTH_NS
            self.found, self.frame = self.wall.look(pose)
            self.graph = self.tracker.update(
                edit(self.found),
                self.frame,
                self.time_ns,
                believed if self.tracker.fixed_frame else None,
            )
        return self.graph

    def of(self, front):
        """The part nearest to where the front stands, and its joint."""
        true_m = self.T_believed_world[:3] @ (*front.box().center_m, 1)
        pairs = zip(self.graph.parts, self.graph.joints, strict=True)
        return min(pairs, key=lambda pair: math.dist(pair[0].box.center_m, true_m))

    def ids(self):
        return [self.of(front)[0].id for front in self.wall.fronts]

    def opening(self):
        return [j.child for j in self.graph.joints if j.position > 0 or j.motion_seen]


def door(opens=Opens.LEFT, looks=None):
    return Front((0.25, 0), (0.45, 0.5), opens, looks=looks)


def edited(**changes):
    return lambda found: replace(found, joints=tuple(replace(j, **changes) for j in found.joints))


def anywhere(seed):
    rng, pose = np.random.default_rng(seed), np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(rng.normal(size=3))[0], rng.normal(size=3) * 1e5
    return pose


def test_ids_outlast_hiding_and_looking_away_and_parts_share_their_body():
    robot = Robot(cabinets(8))
    robot.look(3)
    ids = robot.ids()
    assert len({*ids, *(body.id for body in robot.graph.bodies)}) == 9
    assert len(robot.look(40, facing(0.25, 0, 1.7, yaw_rad=1.5)).parts) == 8
    robot.wall.obstacles = [Box(np.array([0.25, 0, 0.5]), np.eye(3), np.array([2, 2, 0.02]))]
    assert len(robot.look(40, edit=lambda found: type(found)()).parts) == 8
    assert robot.graph.parts[0].last_seen_ns == 103 * TENTH_NS
    robot.wall.obstacles = []
    robot.look(1, facing(0.5, 0.1, 2.2, yaw_rad=0.1))
    assert robot.ids() == ids
    assert {part.last_seen_ns for part in robot.graph.parts} == {robot.time_ns}
    np.testing.assert_allclose(robot.graph.bodies[0].box.size_m[:2], (0.96, 1.05), atol=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_fusing_beats_single_views_in_any_fixed_frame(seed):
    robot, errors_m = Robot(cabinets(8), T_believed_world=anywhere(seed)), []
    true_m = np.array([front.box().center_m for front in robot.wall.fronts])
    for x_m in np.linspace(0, 0.5, 25):
        pose = facing(x_m, 0, 1.8)
        robot.look(1, pose)
        single = rotated(robot.found, pose[:3, :3], pose[:3, 3])
        errors_m.append([part.box.center_m for part in single.parts] - true_m)
    back = np.linalg.inv(robot.T_believed_world)[:3]
    fused_m = [back @ (*robot.of(front)[0].box.center_m, 1) for front in robot.wall.fronts]
    assert np.std(fused_m - true_m) < 0.4 * np.std(errors_m)
    assert all(joint.actionable for joint in robot.graph.joints)


def test_a_part_that_was_first_taken_for_half_its_size_keeps_its_id():
    robot = Robot([Front((0.25, 0.125), (0.45, 0.25), Opens.LEFT)])
    (half,) = robot.look(6).parts
    robot.wall.fronts = [door()]
    assert {part.id for _ in range(12) for part in robot.look().parts} == {half.id}
    assert robot.graph.parts[0].box.size_m[1] == pytest.approx(0.5, abs=0.01)


def test_a_precise_view_outweighs_rough_ones():
    robot = Robot([door()])
    robot.look(6, believed=facing(0.28, 0, 1.7), edit=edited(origin_error_m=0.09))
    robot.look(2)
    assert robot.graph.parts[0].box.center_m[0] == pytest.approx(0.25, abs=0.008)


def test_a_false_detection_never_appears_and_a_part_that_is_gone_is_dropped_but_keeps_its_id():
    robot = Robot([real := door(), ghost := Front((0.8, 0.3), (0.3, 0.2), Opens.OUT)])
    for index in range(40):
        ghost.detected = index % 8 == 0
        assert len(robot.look().parts) == (index >= 2)
    number = robot.graph.parts[0].id
    real.detected, real.opens, real.position = False, Opens.SLIDE, 5.0
    assert robot.look(4).parts
    assert not robot.look(4).parts
    assert not robot.graph.bodies
    real.detected, real.opens, real.position = True, Opens.LEFT, 0.0
    assert [part.id for part in robot.look(3).parts] == [number]


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("axis", range(3))
def test_an_odometry_jump_opens_nothing_and_the_map_follows_it(count, axis):
    robot = Robot(cabinets(9)[1 : count + 1])
    robot.look(10)
    ids = robot.ids()
    robot.T_believed_world[axis, 3] = 0.05
    for _ in range(14):
        robot.look()
        assert not robot.opening()
    assert robot.ids() == ids
    part, _ = robot.of(front := robot.wall.fronts[0])
    moved_m = part.box.center_m - front.box().center_m
    np.testing.assert_allclose(moved_m, robot.T_believed_world[:3, 3], atol=0.012)


def test_late_poses_open_nothing():
    def pose(time_s):
        return facing(0.25, 0, 1.9 + 0.2 * math.sin(4 * time_s), 0.2 * math.sin(7 * time_s))

    robot = Robot(cabinets(8))
    for time_s in np.arange(0, 4, 0.1):
        robot.look(1, pose(time_s), believed=pose(time_s - 0.03))
        assert not robot.opening()
    assert len(robot.graph.parts) == 8


@pytest.mark.parametrize("side", [-1, 1])
def test_an_arm_over_half_a_door_neither_opens_it_nor_moves_its_hinge(side):
    robot = Robot([door()])
    before = robot.look(5).joints[0]
    arm_m = np.array([0.25 + 0.11 * side, 0, 0.15])
    robot.wall.obstacles = [Box(arm_m, np.eye(3), np.array([0.2, 0.9, 0.02]))]
    robot.wall.fronts = [Front((0.25 - 0.1125 * side, 0), (0.225, 0.5), Opens.LEFT)]
    (after,) = robot.look(30).joints
    assert not robot.opening()
    assert after.child == before.child
    np.testing.assert_allclose(after.origin_m, before.origin_m, atol=0.01)


@pytest.mark.parametrize(
    ("opens", "looks"),
    [
        (Opens.LEFT, None),
        (Opens.BOTTOM, None),
        (Opens.OUT, None),
        (Opens.LEFT, Opens.RIGHT),
        (Opens.TOP, Opens.OUT),
        (Opens.OUT, Opens.BOTTOM),
    ],
)
def test_motion_is_followed_there_and_back_and_overrules_looks(opens, looks):
    hinged = opens < Opens.OUT
    step, within = (math.radians(4), math.radians(3)) if hinged else (0.015, 0.01)
    robot = Robot([front := door(opens, looks)], T_believed_world=anywhere(opens))
    number = robot.look(5, pose := facing(0.45, 0.1, 1.7)).parts[0].id
    true = rotated(*Wall([door(opens)]).look(pose)[:1], (robot.T_believed_world @ pose)[:3, :3])
    for index, steps in enumerate([*range(1, 13), *range(11, -1, -1)]):
        front.position = steps * step
        (joint,) = robot.look(1, pose).joints
        assert joint.child == number
        if looks is None or index >= 4:
            assert joint.position == pytest.approx(front.position, abs=within)
        if index >= 4:
            assert (joint.motion_seen, joint.actionable) == (True, True)
            assert joint.type is (JointType.REVOLUTE if hinged else JointType.PRISMATIC)
            assert joint.axis @ true.joints[0].axis > math.cos(within if hinged else 0.05)
    assert (robot.graph.parts[0].class_name == "drawer") == (not hinged)


@pytest.mark.parametrize(("opens", "step"), [(Opens.LEFT, 0.06), (Opens.OUT, 0.015)])
def test_a_part_under_way_is_followed_by_depth_while_the_detector_misses_it(opens, step):
    robot = Robot([front := door(opens)])
    robot.look(5)
    for steps in range(1, 13):
        front.position, front.detected = steps * step, steps < 4
        (joint,) = robot.look().joints
        assert joint.position == pytest.approx(front.position, abs=0.6 * step)


@pytest.mark.parametrize("looks", [Opens.BOTTOM, Opens.LEFT, Opens.OUT])
def test_one_sighting_and_depth_settle_the_joint_of_a_flap_that_the_detector_then_loses(looks):
    robot = Robot([front := door(Opens.BOTTOM, looks)])
    robot.look(5)
    for steps in range(1, 6):
        front.position, front.detected = 0.14 * steps, steps == 1
        (joint,) = robot.look().joints
    assert (joint.motion_seen, joint.actionable) == (True, True)
    assert joint.axis[0] > 0.99
    assert joint.position == pytest.approx(front.position, abs=0.03)


def test_depth_does_not_follow_an_undetected_door_past_where_it_is_edge_on():
    robot = Robot([front := door()])
    robot.look(5, pose := facing(0.3, 0, 1.2))
    for steps in range(1, 15):
        front.position, front.detected = 0.1 * steps, steps < 6
        (joint,) = robot.look(1, pose).joints
        assert joint.position < front.position + 0.05


def test_a_door_under_way_is_not_taken_for_its_closed_twin_across_the_hinge():
    twin = Front((-0.2, 0), (0.45, 0.5), Opens.RIGHT, detected=False)
    robot = Robot([front := door(), twin])
    robot.look(5)
    for front.position in 0.1 * np.arange(1, 9):
        (before,) = robot.look().joints
    front.position, front.detected, twin.detected = 1.45, False, True
    for _ in range(4):
        assert max(joint.position for joint in robot.look().joints) < 1.6
    assert robot.of(twin)[0].id != before.child


def test_a_hinge_against_the_looks_is_doubted_until_the_door_is_seen_to_go_on():
    robot = Robot([front := door(Opens.LEFT, looks=Opens.RIGHT)])
    robot.look(5)
    front.position = 0.5
    (joint,) = robot.look(4).joints
    assert (joint.motion_seen, joint.actionable) == (False, False)
    front.position = 0.6
    (joint,) = robot.look().joints
    assert (joint.motion_seen, joint.actionable) == (True, True)


def test_the_first_degrees_are_measured_on_depth_however_rough_the_detection():
    robot, rough = Robot([front := door()]), edited(axis_error_rad=math.radians(8))
    robot.look(8, edit=rough)
    front.position = math.radians(3.5)
    assert robot.look(edit=rough).joints[0].position == pytest.approx(front.position, abs=0.015)


@pytest.mark.parametrize(
    ("opens", "looks", "step"),
    [(Opens.LEFT, None, 0.06), (Opens.LEFT, Opens.RIGHT, 0.1), (Opens.OUT, None, 0.015)],
)
def test_a_motion_that_is_never_detected_is_doubted_and_then_followed(opens, looks, step):
    robot = Robot([front := door(opens, looks)])
    robot.look(8)
    front.detected = False
    for front.position in step * np.arange(1, 11):
        (joint,) = robot.look().joints
        if front.position > step:
            assert not joint.actionable or joint.position == pytest.approx(front.position, abs=0.02)
    assert joint.motion_seen and joint.actionable


def test_a_board_that_comes_up_to_a_drawer_and_hides_it_opens_nothing():
    robot = Robot([front := door(Opens.OUT)])
    robot.look(8)
    front.detected = False
    for before_m in (0.12, 0.1, 0.08, 0.06, 0.04, *[0.04] * 8):
        robot.wall.obstacles = [replace(front, position=before_m).box()]
        robot.look()
        assert not robot.opening()
    front.detected, robot.wall.obstacles = True, []
    assert robot.look().joints[0].actionable and not robot.opening()


def test_the_position_of_a_part_that_is_hidden_on_its_way_grows_vague():
    robot = Robot([front := door(Opens.OUT)])
    robot.look(8)
    for front.position in (0.03, 0.06, 0.09):
        (before,) = robot.look().joints
    front.detected, robot.wall.obstacles = False, [replace(front, position=0.6).box()]
    (hidden,) = robot.look(4).joints
    assert hidden.position_error > before.position_error + 0.03 and not hidden.actionable
    front.detected, robot.wall.obstacles = True, []
    (after,) = robot.look().joints
    assert after.actionable and after.position_error == pytest.approx(before.position_error, 0.2)


def test_a_joint_that_the_part_has_left_is_doubted():
    robot = Robot([front := door(Opens.OUT)])
    robot.look(8)
    for front.position in (0.03, 0.06, 0.09):
        (joint,) = robot.look().joints
    assert joint.motion_seen and joint.actionable
    front.opens, front.looks, front.position = Opens.LEFT, Opens.OUT, 0.4
    assert not robot.look(4).joints[0].actionable


def test_a_door_that_seems_to_sink_does_not_become_a_drawer():
    robot = Robot([front := door(Opens.OUT, looks=Opens.LEFT)])
    robot.look(8)
    for front.position in (-0.025, -0.05, -0.075):
        (joint,) = robot.look().joints
    assert (joint.type, joint.motion_seen, joint.actionable) == (JointType.REVOLUTE, False, False)


def test_the_position_error_spans_open_and_closed_while_views_disagree():
    robot = Robot([door(Opens.OUT)])
    robot.look(3)
    (joint,) = robot.look(2, edit=edited(position=0.17, position_error=0.025)).joints
    assert (joint.position, joint.position_error) == pytest.approx((0, 0.17), abs=0.005)
    assert robot.look(12).joints[0].position_error < 0.02


def test_a_slight_start_is_doubted_until_it_is_seen_again():
    robot = Robot([front := door(Opens.OUT)])
    robot.look(8)
    front.position = 0.013
    (joint,) = robot.look().joints
    assert (joint.position, joint.actionable) == (0, False)
    assert joint.position_error > 0.02
    (joint,) = robot.look().joints
    assert joint.actionable and joint.position == pytest.approx(front.position, abs=0.003)


def test_a_closed_drawer_that_seems_to_sink_for_a_frame_does_not_open():
    robot = Robot([front := door(Opens.OUT)])
    robot.look(8)
    for front.position in (-0.024, 0, 0):
        robot.look()
        assert not robot.opening()


def test_views_of_both_hinge_edges_never_turn_the_axis_round():
    robot = Robot([front := door(Opens.RIGHT, looks=Opens.LEFT)])
    robot.look(6)
    front.looks = None
    for _ in range(12):
        (joint,) = robot.look(edit=edited(swing_known=False)).joints
        free_edge_m = robot.graph.parts[0].box.face_center_m - joint.origin_m
        assert np.cross(joint.axis, free_edge_m)[2] > 0


@pytest.mark.parametrize("before_m", [0.1, 0.25])
def test_a_door_measured_on_an_arm_stays_in_its_place_and_gets_no_twin(before_m):
    def on_the_arm(found):
        (part,), (joint,) = found.parts, found.joints
        nearer = 1 - before_m / part.box.center_m[2]
        box = Box(nearer * part.box.center_m, part.box.rotation, nearer * part.box.size_m)
        joint = replace(joint, origin_m=nearer * joint.origin_m)
        return replace(found, parts=(replace(part, box=box),), joints=(joint,))

    robot = Robot([door()])
    (before,) = robot.look(5).joints
    arm_m = np.array([0.36, 0, before_m])
    robot.wall.obstacles = [Box(arm_m, np.eye(3), np.array([0.18, 0.9, 0.02]))]
    (after,) = robot.look(15, edit=on_the_arm).joints
    assert (after.child, after.position) == (before.child, 0)
    np.testing.assert_allclose(after.origin_m, before.origin_m, atol=0.01)


@pytest.mark.parametrize(
    ("row", "true", "guess"), [(2, 0, 0.13), (2, 0.2, 0.1), (0, 0, 0.6), (0, 0.7, 0.4)]
)
def test_closed_neighbours_correct_the_position_that_a_part_was_found_in(row, true, guess):
    def guessed(found):
        joints = list(found.joints)
        joints[row] = replace(joints[row], position=guess, position_error=guess / 2)
        return replace(found, joints=tuple(joints))

    robot = Robot(cabinets(8))
    robot.wall.fronts[row].position = true
    robot.look(6, edit=guessed)
    _, joint = robot.of(robot.wall.fronts[row])
    assert joint.position == pytest.approx(true, rel=0.05)


def test_a_drawer_that_stands_out_by_its_own_thickness_is_closed():
    (joint,) = Robot([door(Opens.OUT)]).look(4, edit=edited(position=0.025)).joints
    assert joint.position == 0


def test_a_hinge_is_doubted_again_once_the_door_is_seen_to_go_on_beyond_it():
    robot = Robot([Front((0.3, 0), (0.35, 0.5), Opens.LEFT)])
    robot.look()
    robot.wall.fronts = [door()]
    (joint,) = robot.look(4, edit=edited(doubts=(Doubt.HINGE_OUT_OF_VIEW,))).joints
    assert joint.doubts == (Doubt.HINGE_OUT_OF_VIEW,)


def test_a_settled_part_is_stamped_at_once_and_its_motion_does_not_wait():
    robot = Robot([front := door(Opens.OUT)])
    for index in range(25):
        graph = robot.look()
        stamps = {node.last_seen_ns for node in (*graph.parts, *graph.bodies)}
        assert index < 2 or stamps == {robot.time_ns}
    for front.position in (0.03, 0.05, 0.07):
        assert robot.look().joints[0].position == pytest.approx(front.position, abs=0.005)


def test_a_door_that_was_seen_to_open_keeps_its_direction_whatever_later_views_say():
    robot = Robot([front := door()])
    robot.look(3, edit=edited(swing_known=False))
    for front.position in (0.1, 0.2, 0.3):
        (before,) = robot.look(edit=edited(swing_known=False)).joints
    (after,) = robot.look(8, edit=edited(axis=-robot.found.joints[0].axis)).joints
    assert after.axis @ before.axis > 0.99
    assert after.position > 0.25


@pytest.mark.parametrize("proof", ["clear views", "motion"])
def test_a_faint_part_is_doubted_until_it_is_proven(proof):
    def faint(found):
        return replace(found, parts=tuple(replace(part, score=0.6) for part in found.parts))

    robot = Robot([front := door()])
    assert robot.look(12, edit=faint).joints[0].doubts == (Doubt.PART_UNCLEAR,)
    if proof == "motion":
        for front.position in (0.1, 0.2, 0.3):
            robot.look(edit=faint)
    else:
        robot.look(12)
    assert robot.graph.joints[0].actionable


def test_a_door_that_opens_away_turns_its_axis_round():
    robot = Robot([front := door()])
    before = robot.look(4, edit=edited(swing_known=False)).joints[0]
    for front.position in np.radians(-np.arange(4, 37, 4)):
        (after,) = robot.look(edit=edited(swing_known=False)).joints
    assert (before.swing_known, after.swing_known) == (False, True)
    assert after.axis @ before.axis < -0.99
    assert after.position == pytest.approx(math.radians(36), abs=0.05)


@pytest.mark.parametrize("step_m", [0.02, -0.02])
def test_a_sliding_door_is_followed_whichever_way_it_goes(step_m):
    robot = Robot([front := door(Opens.SLIDE)])
    robot.look(4)
    for front.position in step_m * np.arange(1, 13):
        (joint,) = robot.look().joints
    assert joint.motion_seen
    np.testing.assert_allclose(joint.position * joint.axis, (front.position, 0, 0), atol=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fixed_frame", ["", "odom"])
def test_wild_detections_give_a_finite_forest_that_can_be_saved(fixed_frame, tmp_path):
    robot, rng = Robot(cabinets(8), fixed_frame), np.random.default_rng(0)
    for _ in range(60):
        for front in robot.wall.fronts:
            front.looks, front.detected = Opens(rng.integers(6)), rng.random() < 0.8
            front.body = rng.integers(4)
        front = robot.wall.fronts[rng.integers(8)]
        front.position, front.size_m = rng.uniform(-1, 2) ** 3 / 4, rng.uniform(0.01, 0.6, 2)
        pose = facing(*rng.normal((0.25, 0, 1.7), 0.2), rng.normal(0, 0.2))
        changes = edited(position=rng.choice([0, 0.5]), side_probability=rng.choice([0.25, 1]))
        graph = robot.look(
            1, pose, facing(*rng.normal(0, 0.03, 3)) @ facing(0, 0, 0) @ pose, changes
        )
        json.dumps(graph_record(graph), allow_nan=False)
        ids = [node.id for node in (*graph.parts, *graph.bodies)]
        assert len(set(ids)) == len(ids)
        assert {joint.parent for joint in graph.joints} == {body.id for body in graph.bodies}
    if fixed_frame:
        robot.tracker.save(tmp_path / "map.json")
        robot.tracker.load(tmp_path / "map.json")
        assert len(robot.tracker.map.parts) == len(graph.parts) > 0


def test_a_drawer_that_creeps_is_noticed_and_its_neighbours_stay_shut():
    robot = Robot(cabinets(8))
    robot.look(5)
    for robot.wall.fronts[2].position in np.arange(0.001, 0.06, 0.001):
        robot.look()
    part, joint = robot.of(robot.wall.fronts[2])
    assert robot.opening() == [part.id]
    assert joint.position == pytest.approx(0.059, abs=0.01)


@pytest.mark.parametrize(("opens", "position"), [(Opens.RIGHT, 1.0), (Opens.OUT, 0.3)])
def test_a_saved_map_knows_a_part_that_was_opened_meanwhile(opens, position, tmp_path):
    first = Robot([front := door(opens), Front((-0.3, 0), (0.4, 0.5), Opens.LEFT)])
    first.look(5)
    first.tracker.save(tmp_path / "map.json")
    second = Robot(first.wall.fronts)
    second.tracker.load(tmp_path / "map.json")
    assert graph_record(second.tracker.map) == graph_record(first.graph)
    ids, front.position = first.ids(), position
    assert sorted(joint.actionable for joint in second.look().joints) == [False, True]
    assert len(second.look(3).parts) == 2
    assert second.ids() == ids
    assert second.of(front)[1].position == pytest.approx(position, rel=0.04)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format=2), "format 2; this version reads format 1"),
        (lambda saved: saved.update(fixed_frame="map"), "in the frame 'map', not in 'odom'"),
        (lambda saved: saved.pop("kind"), "not a map"),
        (lambda saved: saved["parts"].append(saved["parts"][0]), "an id of its own"),
        (lambda saved: saved["parts"][0].pop("anchor"), "lacks 'anchor'"),
        (lambda saved: saved["parts"][0]["motions"].update(kind=9), "kind must be from 0 to 6"),
        (lambda saved: saved["parts"][0]["face"].update(half_m=[1, math.nan]), "half_m must be"),
        (lambda saved: saved["parts"][0]["face"].update(rotation=[0] * 9), "rotation is not one"),
    ],
)
def test_a_bad_map_is_named_and_changes_nothing(damage, message, tmp_path):
    robot, file = Robot([door()]), tmp_path / "map.json"
    robot.look(3)
    robot.tracker.save(file)
    damage(saved := json.loads(file.read_text()))
    file.write_text(json.dumps(saved))
    with pytest.raises(InputError, match=f"map.json: .*{message}"):
        robot.tracker.load(file)
    assert robot.tracker.map.parts == robot.graph.parts


def test_a_map_of_the_first_format_opens_whole():
    tracker = Tracker("odom")
    tracker.load(__file__.replace("test_tracking.py", "map_format_1.json"))
    (part,), (joint,) = tracker.map.parts, tracker.map.joints
    assert (part.id, joint.parent, joint.actionable, joint.motion_seen) == (1, 2, True, True)
    assert joint.position == pytest.approx(0.4, abs=0.02)
    np.testing.assert_allclose(joint.origin_m, (0.025, 0, 0), atol=0.01)
    assert part.handle.length_m == pytest.approx(0.1)


def test_when_time_jumps_back_the_map_stays_and_only_what_is_seen_again_is_fresh():
    robot = Robot([door(), Front((-0.3, 0), (0.4, 0.5), Opens.LEFT)])
    robot.look(10)
    ids = robot.ids()
    robot.wall.fronts[0].detected = False
    robot.look(9)
    # That is still after the first door was last seen.
    robot.time_ns -= 8 * TENTH_NS
    robot.look()
    assert robot.ids() == ids
    assert [robot.of(front)[0].last_seen_ns for front in robot.wall.fronts] == [0, robot.time_ns]


@pytest.mark.parametrize(("opens", "step"), [(Opens.LEFT, math.radians(5)), (Opens.OUT, 0.02)])
def test_a_looping_bag_of_a_part_that_opens_gives_one_part_that_is_followed_each_time(opens, step):
    robot, numbers = Robot([front := door(opens)]), set()
    for _ in range(3):
        robot.time_ns, front.position = 100 * TENTH_NS, 0.0
        assert robot.look(5).joints[0].position == pytest.approx(0, abs=step / 2)
        for _ in range(12):
            front.position += step
            (joint,) = robot.look().joints
            numbers.add(joint.child)
        assert joint.position == pytest.approx(front.position, abs=step / 2)
    assert len(numbers) == 1


def test_views_that_disagree_leave_a_doubt_and_sure_ones_lift_it():
    robot = Robot([front := door()])
    unsure = edited(side_probability=0.6, doubts=(Doubt.SIDE_UNCLEAR,))
    assert robot.look(10, edit=unsure).joints[0].doubts == (Doubt.SIDE_UNCLEAR,)
    assert robot.look(4).joints[0].actionable
    front.looks = Opens.RIGHT
    assert robot.look(4).joints[0].doubts == (Doubt.SIDE_UNCLEAR,)


def test_fusing_does_not_lift_a_doubt_of_the_scale():
    (joint,) = Robot([door()]).look(9, edit=edited(doubts=(Doubt.IMPRECISE,))).joints
    assert joint.doubts == (Doubt.IMPRECISE,)


def test_nor_does_it_when_the_views_are_loose_as_well():
    robot = Robot([Front((0.25, 0), (0.12, 0.12), Opens.OUT)])
    loose = edited(doubts=(Doubt.IMPRECISE,), axis_error_rad=math.radians(16))
    (joint,) = robot.look(30, facing(0.25, 0, 0.5), edit=loose).joints
    assert joint.axis_error_rad < math.radians(15) and joint.doubts == (Doubt.IMPRECISE,)


@pytest.mark.parametrize("position", [0.0, 0.1])
def test_a_position_that_every_view_only_guesses_stays_vague(position):
    guessed = edited(position=position, position_error=0.16)
    (joint,) = Robot([door(Opens.OUT)]).look(30, edit=guessed).joints
    assert joint.position_error > 0.12
    assert Robot([door(Opens.OUT)]).look(3).joints[0].position_error == pytest.approx(0.01)


def test_a_hinge_that_no_view_shows_stays_in_doubt_until_one_does():
    robot, doubts = Robot([door()]), (Doubt.HINGE_OUT_OF_VIEW,)
    assert robot.look(9, edit=edited(doubts=doubts)).joints[0].doubts == doubts
    assert robot.look().joints[0].actionable


def test_of_two_handles_one_is_kept_and_never_their_mean():
    def other_handle(found):
        (part,) = found.parts
        handle = replace(part.handle, position_m=part.handle.position_m + np.array([0, 0.15, 0]))
        return replace(found, parts=(replace(part, handle=handle),))

    robot = Robot([door()])
    robot.look(1, edit=other_handle)
    for _ in range(4):
        robot.look(2)
        (part,) = robot.look(1, edit=other_handle).parts
    np.testing.assert_allclose(part.handle.position_m, (0.43, 0, 0.03), atol=0.01)


def test_the_picture_may_be_turned_between_views():
    def from_another_corner(found):
        (part,) = found.parts
        rotation = part.box.rotation[:, [1, 0, 2]] * (1, -1, 1)
        box = Box(part.box.center_m, rotation, part.box.size_m[[1, 0, 2]])
        return replace(found, parts=(replace(part, box=box),))

    robot = Robot([Front((0.25, 0), (0.3, 0.7), Opens.LEFT)])
    before = robot.look(3).joints[0]
    (after,) = robot.look(20, edit=from_another_corner).joints
    assert (after.child, after.actionable) == (before.child, True)
    np.testing.assert_allclose(after.origin_m, (0.1, 0, 0), atol=0.01)


def test_the_map_and_its_memory_are_bounded(monkeypatch):
    monkeypatch.setattr(part_map, "MAX_PARTS", 30)
    robot, sizes = Robot(cabinets(160)), []
    for x_m in np.arange(0, 20, 0.2):
        robot.look(1, facing(x_m, 0, 1.7))
        sizes.append(len(pickle.dumps(robot.tracker)))
    assert 20 <= len(robot.graph.parts) <= 30
    assert min(part.box.center_m[0] for part in robot.graph.parts) > 15
    assert max(sizes[60:]) < 1.1 * max(sizes[:60])


def test_without_a_fixed_frame_ids_carry_over_and_numbers_stay_as_found():
    robot, names = Robot(cabinets(8), fixed_frame=""), set()
    for step in range(12):
        robot.wall.fronts[3].detected = step not in (4, 5)
        graph = robot.look(1, facing(0.08 * step - 0.2, 0.02 * step - 0.1, 2.2))
        assert [part.box for part in graph.parts] == [part.box for part in robot.found.parts]
        if len(graph.parts) == 8:
            names.add(tuple(node.id for node in (*graph.parts, *graph.bodies)))
    assert len(names) == 1


def test_without_a_fixed_frame_a_quick_turn_does_not_pass_ids_to_neighbours():
    robot, ids = Robot(cabinets(12), fixed_frame=""), {}
    for yaw_rad in (0, 0.1, 0.25, 0.1, -0.1, -0.25, 0):
        graph = robot.look(1, pose := facing(0.5, 0, 2.0, yaw_rad))
        robot.graph = rotated(graph, pose[:3, :3], pose[:3, 3])
        for front in robot.wall.fronts:
            part, _ = robot.of(front)
            if math.dist(part.box.center_m, front.box().center_m) < 0.05:
                assert ids.setdefault(front, part.id) == part.id
    assert len(set(ids.values())) == 12


@pytest.mark.parametrize("fixed_frame", ["", "odom"])
def test_a_segmented_frame_keeps_its_ids_and_tracked_ones_keep_clear_of_them(fixed_frame):
    robot = Robot([door()], fixed_frame)
    (part,) = robot.look(3).parts
    given = replace(robot.found, parts=(replace(robot.found.parts[0], label=part.id),))
    frame = replace(robot.frame, segmentation=Segmentation(np.ones((4, 4), int)))
    (kept,) = robot.tracker.update(given, frame, 0, HOME if fixed_frame else None).parts
    assert (kept.id, kept.last_seen_ns) == (part.id, None)
    np.testing.assert_allclose(kept.box.center_m, part.box.center_m, atol=0.02)
    assert len(robot.tracker.map.parts) == bool(fixed_frame)
    assert robot.look().parts[0].id > part.id


@pytest.mark.parametrize(
    "pose", [None, np.eye(3), np.full((4, 4), np.inf), 2 * np.eye(4), np.diag([1, 1, -1, 1])]
)
def test_a_missing_or_impossible_pose_is_refused(pose, graph, frame):
    with pytest.raises(InputError, match="camera's pose"):
        Tracker("odom").update(graph, frame, 0, pose)


@pytest.mark.parametrize("scale", [0.99, 1.01])
def test_a_pose_that_is_nearly_rigid_is_made_so(scale):
    robot = Robot([door()])
    (part,) = robot.look(3, believed=HOME @ np.diag([scale, scale, scale, 1])).parts
    np.testing.assert_allclose(part.box.center_m, door().box().center_m, atol=0.008)


def test_consistency_notices_poses_that_differ_between_odd_and_even_frames():
    wall, judged = Wall(cabinets(4)), {0: Consistency("w"), 0.04: Consistency("w")}
    for index in range(20):
        for error_m, consistency in judged.items():
            consistency.add(*wall.look(HOME), index, facing(0.25 + error_m * (index % 2), 0, 1.7))
    good, bad = (consistency.figures() for consistency in judged.values())
    assert (good["parts"], good["parts_with_two_ids"], good["ids_that_change_part"]) == (4, 0, 0)
    for worst in ("max", "max_actionable"):
        assert good["even_to_odd_center_cm"][worst] < 1 < 3 < bad["even_to_odd_center_cm"][worst]


def test_consistency_counts_the_parts_that_open():
    wall, consistency = Wall(cabinets(4)), Consistency("w")
    for index, wall.fronts[2].position in enumerate([0, 0, 0, 0, 0, 0.03, 0.05, 0.07]):
        assert consistency.figures()["reported_as_opening"] == (index > 5)
        consistency.add(*wall.look(HOME), index, HOME)
    assert consistency.figures()["seen_to_move"] == 1


@pytest.mark.parametrize(("bound_deg", "left_deg"), [(10, 0), (1, 4)])
def test_plumb_neighbours_right_a_tilted_part_unless_it_was_measured_well(bound_deg, left_deg):
    tilted = Front((0.0, 0), (0.3, 0.5), Opens.LEFT)
    robot = Robot(
        [tilted, Front((0.35, 0), (0.3, 0.5), Opens.LEFT), Front((0.7, 0), (0.3, 0.5), Opens.LEFT)]
    )
    turn = cv2.Rodrigues(np.radians([0, 0, 4.0]))[0]

    def tilt(found):
        part, joint = found.parts[0], found.joints[0]
        part = replace(part, box=replace(part.box, rotation=turn @ part.box.rotation))
        joint = replace(joint, axis=turn @ joint.axis, axis_error_rad=math.radians(bound_deg))
        return replace(found, parts=(part, *found.parts[1:]), joints=(joint, *found.joints[1:]))

    robot.look(12, edit=tilt)
    tilt_deg = math.degrees(math.acos(abs(robot.of(tilted)[1].axis[1])))
    assert tilt_deg == pytest.approx(left_deg, abs=0.8)


def test_a_drawer_that_is_measured_askew_is_drawn_into_the_front_of_its_neighbours():
    turn = cv2.Rodrigues(np.radians([0, 12.0, 0]))[0]

    def askew(found):
        part, joint = found.parts[-1], found.joints[-1]
        part = replace(part, box=replace(part.box, rotation=turn @ part.box.rotation))
        joint = replace(joint, axis=turn @ joint.axis, axis_error_rad=math.radians(12))
        return replace(found, parts=(*found.parts[:-1], part), joints=(*found.joints[:-1], joint))

    robot = Robot(cabinets(4))
    robot.look(6, edit=askew)
    assert robot.of(robot.wall.fronts[-1])[1].axis[2] > math.cos(math.radians(1.5))


@pytest.mark.parametrize("position", [0, 0.8])
def test_a_flaps_hinge_is_levelled_however_far_it_stands_open(position):
    def askew(found):
        part, joint = found.parts[0], found.joints[0]
        turn = cv2.Rodrigues(np.radians([0, 8.0, 8.0]))[0]
        part = replace(part, box=replace(part.box, rotation=turn @ part.box.rotation))
        joint = replace(joint, axis=turn @ joint.axis, axis_error_rad=0.2, position=position)
        return replace(found, parts=(part, *found.parts[1:]), joints=(joint, *found.joints[1:]))

    robot = Robot([flap := Front((0.5, 0.2), (0.4, 0.2), Opens.TOP, position), *cabinets(4)])
    robot.look(6, edit=askew)
    assert abs(robot.of(flap)[1].axis[0]) > math.cos(math.radians(1.5))
