from dataclasses import replace

import numpy as np
from furniture import BODY, DOOR, DOOR_GRIP_M, DRAWER, changed, cupboard_graph

from articulation_perception.joint import Doubt
from articulation_perception.planning.obstacles import (
    body_name,
    changes,
    neighbours,
    obstacles,
    part_name,
)
from articulation_perception.scenes.links import pose, transform

GRAPH = cupboard_graph()
NAMES = {part_name(DOOR), part_name(DRAWER), body_name(BODY)}


def holds(obstacle, point_m):
    return any(
        (np.abs(transform(np.linalg.inv(obstacle.pose @ box), np.array(point_m))) < size / 2).all()
        for box, size in obstacle.boxes
    )


def test_subframes_lie_on_handle_and_hinge_in_the_world():
    T_world_graph = pose(1, 2, 3, yaw=0.7, pitch=0.3)
    found = obstacles(GRAPH, T_world_graph)
    assert found.keys() == NAMES and not found[body_name(BODY)].subframes
    door = found[part_name(DOOR)]
    handle, hinge = (
        np.linalg.inv(T_world_graph) @ door.pose @ door.subframes[name]
        for name in ("handle", "hinge")
    )
    np.testing.assert_allclose(handle[:3, 2:].T, [(0, 1, 0), DOOR_GRIP_M], atol=1e-9)
    np.testing.assert_allclose(hinge[:3, 2:].T, [(0, 0, -1), (0, 0, 0.3)], atol=1e-9)


def test_a_doubtful_hinge_and_an_unseen_handle_have_no_subframe():
    graph = changed(GRAPH, DOOR, {"handle": None}, {"doubts": (Doubt.SIDE_UNCLEAR,)})
    assert not obstacles(graph, np.eye(4))[part_name(DOOR)].subframes


def test_the_handle_and_an_open_drawers_tray_are_solid():
    closed = obstacles(GRAPH, np.eye(4))
    assert holds(closed[part_name(DOOR)], DOOR_GRIP_M)
    assert not holds(closed[part_name(DOOR)], DOOR_GRIP_M - (0, 0.02, 0))
    opened = obstacles(changed(GRAPH, DRAWER, joint={"position": 0.2}), np.eye(4))
    assert holds(opened[part_name(DRAWER)], (0.25, 0.2, 0.7))
    assert not holds(closed[part_name(DRAWER)], (0.25, 0.2, 0.7))


def test_a_doorway_stays_free():
    graph = changed(GRAPH, DOOR, {"room_door": True})
    assert body_name(BODY) in obstacles(graph, np.eye(4))
    alone = replace(graph, parts=graph.parts[:1], joints=graph.joints[:1])
    assert list(obstacles(alone, np.eye(4))) == [part_name(DOOR)]


def test_only_what_has_moved_or_is_missing_is_sent():
    sent = obstacles(GRAPH, np.eye(4))
    assert changes(obstacles(GRAPH, pose(0.001)), sent, NAMES) == ({}, [])
    assert changes(obstacles(GRAPH, pose(0.005)), sent, NAMES)[0].keys() == NAMES
    assert list(changes(sent, sent, NAMES - {part_name(DOOR)})[0]) == [part_name(DOOR)]
    rehung = changed(GRAPH, DOOR, joint={"origin_m": np.array([0.5, 0, 0.3])})
    assert list(changes(obstacles(rehung, np.eye(4)), sent, NAMES)[0]) == [part_name(DOOR)]


def test_only_our_own_objects_are_removed():
    present = NAMES | {"table", "articulation_rig_1", "part_1"}
    assert changes({}, {}, present)[1] == sorted(NAMES)


def test_a_part_may_touch_its_own_furniture_only():
    assert set(neighbours(GRAPH, GRAPH.joints[0])) == NAMES
    apart = replace(GRAPH, joints=(GRAPH.joints[0], replace(GRAPH.joints[1], parent=9)))
    assert part_name(DRAWER) not in neighbours(apart, GRAPH.joints[0])
