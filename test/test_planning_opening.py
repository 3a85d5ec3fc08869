from dataclasses import replace
from itertools import permutations, product

import cv2
import numpy as np
import pytest
from furniture import BODY, DOOR, DOOR_GRIP_M, DRAWER, DRAWER_GRIP_M, changed, cupboard_graph

from articulation_perception.errors import InputError
from articulation_perception.joint import Doubt, JointType
from articulation_perception.planning.opening import (
    STEP_M,
    STEP_RAD,
    Effort,
    Reason,
    Refusal,
    plan_opening,
    plan_probe,
)
from articulation_perception.planning.poses import rigid
from articulation_perception.planning.tool import AXES, Tool
from articulation_perception.streams.axes import rotated

GRAPH = cupboard_graph()
ROOM_DOOR = changed(GRAPH, DOOR, {"room_door": True}, {"swing_known": False})


def test_a_door_is_pulled_along_its_arc_and_the_gripper_turns_with_it():
    opening = plan_opening(GRAPH, DOOR, np.pi / 2)
    assert opening.effort is Effort.PULL and opening.past_limit and not opening.may_be_latched
    np.testing.assert_allclose(opening.grasp[:3, 3], DOOR_GRIP_M)
    np.testing.assert_allclose(opening.pregrasp[:3, 3], (0.45, -0.13, 0.4))
    np.testing.assert_allclose(opening.waypoints[-1, :3, 3], (-0.03, -0.45, 0.4))
    np.testing.assert_allclose(opening.retreat[:3, 3], (-0.13, -0.45, 0.4))
    np.testing.assert_allclose(opening.waypoints[-1, :3, 2], (1, 0, 0), atol=1e-9)


def test_a_drawer_goes_straight_to_its_limit_by_default_and_is_pushed_shut():
    opening = plan_opening(GRAPH, DRAWER)
    np.testing.assert_allclose(opening.waypoints[-1, :3, 3] - DRAWER_GRIP_M, (0, -0.3, 0))
    assert (opening.waypoints[:, :3, :3] == opening.grasp[:3, :3]).all() and not opening.past_limit
    closing = plan_opening(changed(GRAPH, DRAWER, joint={"position": 0.2}), DRAWER, 0.0)
    assert closing.effort is Effort.PUSH
    assert closing.positions[[0, -1]].tolist() == [0.2, 0.0]
    np.testing.assert_allclose(closing.waypoints[-1, :3, 3] - DRAWER_GRIP_M, (0, 0.2, 0))


def test_a_sliding_door_is_neither_pulled_nor_pushed():
    sliding = changed(GRAPH, DRAWER, joint={"axis": np.array([1.0, 0, 0])})
    assert plan_opening(sliding, DRAWER).effort is Effort.SLIDE


def test_a_part_that_is_at_its_target_has_one_waypoint():
    assert len(plan_opening(GRAPH, DOOR, 0.0).waypoints) == 1


@pytest.mark.parametrize("seed", range(10))
def test_paths_are_dense_rigid_within_the_swept_box_and_the_same_in_any_frame(seed):
    rng = np.random.default_rng(seed)
    rotation, shift_m = cv2.Rodrigues(rng.normal(size=3))[0], rng.normal(size=3)
    graph, tool = rotated(GRAPH, rotation, shift_m), Tool(offset_m=rng.uniform(0, 0.3))
    for part, most in zip(graph.parts, (3.1, 1.0), strict=True):
        target = rng.uniform(0.1, most)
        opening = plan_opening(graph, part.id, target, tool)
        poses = opening.waypoints
        plain = plan_opening(GRAPH, part.id, target, tool).waypoints
        np.testing.assert_allclose(poses, rigid(rotation, shift_m) @ plain, atol=1e-9)
        steps = np.linalg.inv(poses[:-1]) @ poses[1:]
        assert np.linalg.norm(steps[:, :3, 3], axis=1).max() <= STEP_M + 1e-9
        assert np.linalg.norm(cv2.Rodrigues(steps[0, :3, :3].copy())[0]) <= STEP_RAD + 1e-9
        np.testing.assert_allclose(np.linalg.det(poses), 1)

        held_m = np.c_[np.vstack([part.box.face_corners_m, part.handle.position_m]), np.ones(5)]
        carried_m = (poses @ np.linalg.inv(poses[0]) @ held_m.T)[:, :3].transpose(0, 2, 1)
        within_m = np.abs((carried_m - opening.swept.center_m) @ opening.swept.rotation)
        spare_m = opening.swept.size_m / 2 - within_m.max(axis=(0, 1))
        assert spare_m.min() > 0 and spare_m.max() < 0.05


@pytest.mark.parametrize("part", GRAPH.parts, ids=["upright", "level"])
def test_every_tool_points_at_the_face_and_closes_across_the_grip(part):
    for (approach, closing), sign in product(permutations("xyz", 2), ("", "-")):
        tool = Tool(sign + approach, closing, offset_m=0.15)
        grasp, flipped = (plan_opening(GRAPH, part.id, None, tool, flip=f).grasp for f in (0, 1))
        rotation, fingers = grasp[:3, :3], AXES[closing]
        np.testing.assert_allclose(rotation @ AXES[tool.approach_axis], (0, 1, 0), atol=1e-9)
        np.testing.assert_allclose(grasp[:3, 3] + (0, 0.15, 0), part.handle.position_m)
        assert rotation @ fingers @ part.handle.direction == pytest.approx(0)
        np.testing.assert_allclose(flipped[:3, :3] @ fingers, -rotation @ fingers)
        assert np.linalg.det(rotation) == np.linalg.det(flipped) == pytest.approx(1)


def test_the_sign_of_a_handles_direction_does_not_roll_the_gripper():
    handle = GRAPH.parts[0].handle
    other = changed(GRAPH, DOOR, {"handle": replace(handle, direction=-handle.direction)})
    np.testing.assert_allclose(plan_opening(other, DOOR).grasp, plan_opening(GRAPH, DOOR).grasp)


def test_a_handle_behind_the_seen_face_is_approached_from_behind():
    box = GRAPH.parts[0].box
    turned = changed(GRAPH, DOOR, {"box": replace(box, rotation=box.rotation * (-1, 1, -1))})
    np.testing.assert_allclose(plan_opening(turned, DOOR).pregrasp[:3, 3], (0.45, -0.13, 0.4))


@pytest.mark.parametrize(("swing", "y_m"), [(Effort.PULL, -0.45), (Effort.PUSH, 0.45)])
def test_a_room_door_is_planned_once_its_swing_is_given(swing, y_m):
    opening = plan_opening(ROOM_DOOR, DOOR, np.pi / 2, swing=swing)
    assert opening.effort is swing and opening.may_be_latched
    assert opening.waypoints[-1, 1, 3] == pytest.approx(y_m)
    assert plan_opening(GRAPH, DOOR, swing=swing).effort is Effort.PULL


def test_a_probe_pulls_straight_out_whatever_the_joint_but_needs_a_measured_face():
    doubts = Doubt.SIDE_UNCLEAR, Doubt.TYPE_UNCLEAR, Doubt.PART_UNCLEAR
    unsure = {"doubts": doubts, "axis": np.array([1.0, 0, 0])}
    probe = plan_probe(changed(GRAPH, DOOR, joint=unsure), DOOR)
    np.testing.assert_allclose(probe.grasp, plan_opening(GRAPH, DOOR).grasp)
    np.testing.assert_allclose(probe.waypoints[-1, :3, 3] - DOOR_GRIP_M, (0, -0.19, 0), atol=0.005)
    assert probe.effort is Effort.PULL and not probe.past_limit
    with pytest.raises(Refusal, match=r"actionable: no_depth$"):
        plan_probe(
            changed(GRAPH, DOOR, joint={"doubts": (Doubt.SIDE_UNCLEAR, Doubt.NO_DEPTH)}), DOOR
        )


def test_a_probe_pulls_a_handle_that_lies_beside_a_doubted_hinge():
    wrong_edge = {"doubts": (Doubt.SIDE_UNCLEAR,), "origin_m": np.array([0.46, 0, 0.3])}
    probe = plan_probe(changed(GRAPH, DOOR, joint=wrong_edge), DOOR)
    np.testing.assert_allclose(probe.waypoints, plan_probe(GRAPH, DOOR).waypoints)


def test_a_probe_never_pulls_what_is_known_or_likely_not_to_come():
    for part_id, axis, text in ((DRAWER, (1.0, 0, 0), "a slide"), (DOOR, (0, 0, 1.0), "a push")):
        for doubts in ((), (Doubt.PART_UNCLEAR,)):
            joint = {"axis": np.array(axis), "doubts": doubts}
            with pytest.raises(Refusal, match=text):
                plan_probe(changed(GRAPH, part_id, joint=joint), part_id)
    for swing in (None, Effort.PUSH):
        with pytest.raises(Refusal, match="either way; a probe needs the swing pull"):
            plan_probe(ROOM_DOOR, DOOR, swing=swing)
    assert plan_probe(ROOM_DOOR, DOOR, swing=Effort.PULL).may_be_latched
    assert plan_probe(changed(GRAPH, DRAWER, joint={"position": 0.3}), DRAWER).past_limit


@pytest.mark.parametrize(
    ("graph", "request_", "reason", "text"),
    [
        (GRAPH, {"part_id": BODY}, Reason.UNKNOWN_PART, "id 3"),
        (
            changed(GRAPH, DOOR, joint={"doubts": (Doubt.SIDE_UNCLEAR,)}),
            {},
            Reason.NOT_ACTIONABLE,
            "side_unclear",
        ),
        (changed(GRAPH, DOOR, joint={"type": JointType.FIXED}), {}, Reason.NOT_ACTIONABLE, "fixed"),
        (changed(GRAPH, DOOR, {"handle": None}), {}, Reason.NO_HANDLE, "no handle"),
        (ROOM_DOOR, {}, Reason.SWING_UNKNOWN, "either way; give the swing"),
        (
            changed(ROOM_DOOR, DOOR, joint={"position": 0.5}),
            {"swing": Effort.PUSH},
            Reason.SWING_UNKNOWN,
            "either way, and a push does not fit how it stands",
        ),
        (GRAPH, {"target": 90.0}, Reason.BAD_REQUEST, "radians, not 90"),
        (GRAPH, {"target": -0.1}, Reason.BAD_REQUEST, "not -0.1"),
        (GRAPH, {"target": np.nan}, Reason.BAD_REQUEST, "not nan"),
    ],
)
def test_refusals_give_their_reason(graph, request_, reason, text):
    with pytest.raises(Refusal, match=text) as refusal:
        plan_opening(graph, **{"part_id": DOOR} | request_)
    assert refusal.value.reason is reason


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"approach_axis": "w"}, "one of x, -x"),
        ({"approach_axis": "-y"}, "both lie along y"),
        ({"offset_m": 150}, "offset_m must be from 0 to 1 m"),
    ],
)
def test_an_impossible_tool_is_refused(settings, text):
    with pytest.raises(InputError, match=text):
        Tool(**settings)
