from dataclasses import replace

import numpy as np
import pytest

from articulation_perception.drawing.canvas import Canvas, visible_pixels
from articulation_perception.drawing.colors import DOUBTFUL_COLOR, JOINT_COLORS
from articulation_perception.drawing.motion import (
    hinge_segment_m,
    motion_curve_m,
    opening_curve_m,
    pulling_point_m,
)
from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.evaluation.views import resized
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, JointType


def random_joints(joint, count=20):
    rng = np.random.default_rng(0)
    for axis, origin_m in rng.normal(size=(count, 2, 3)):
        yield replace(joint, axis=axis / np.linalg.norm(axis), origin_m=origin_m)


def pixels_of(picture, color):
    return np.count_nonzero((picture == color).all(axis=2))


def test_an_arc_is_rigid_about_its_hinge_and_turns_by_the_right_hand_rule(graph):
    point_m = np.array([0.3, -0.2, 1.0])
    for joint in random_joints(graph.joints[0]):
        curve_m = motion_curve_m(joint, point_m, travel=1.2)
        np.testing.assert_allclose(curve_m[0], point_m)
        for anchor_m in (joint.origin_m, joint.origin_m + joint.axis):
            assert np.ptp(np.linalg.norm(curve_m - anchor_m, axis=1)) < 1e-9
        first, last = np.cross(joint.axis, curve_m[[0, -1]] - joint.origin_m)
        assert np.arctan2(np.cross(first, last) @ joint.axis, first @ last) == pytest.approx(1.2)


@pytest.mark.parametrize(("position", "limit", "left"), [(0.1, 9, 0.3), (0, 0.2, 0.2), (0.5, 9, 0)])
def test_a_drawer_has_only_the_rest_of_its_travel_left(graph, position, limit, left):
    curve_m = opening_curve_m(graph.parts[1], replace(graph.joints[1], position=position), limit)
    np.testing.assert_allclose(curve_m[-1] - curve_m[0], [0, 0, -left], atol=1e-12)


def test_a_door_without_a_handle_is_pulled_by_the_edge_across_from_its_hinge(graph):
    door, hinge = replace(graph.parts[0], handle=None), graph.joints[0]
    np.testing.assert_allclose(pulling_point_m(door, hinge), [-0.1, 0, 1.5], atol=1e-12)
    np.testing.assert_allclose(hinge_segment_m(door, hinge), [[-0.5, -0.3, 1.5], [-0.5, 0.3, 1.5]])


def test_a_line_through_the_camera_plane_is_cut_and_not_mirrored(frame):
    line_m = np.array([[0.1, 0, 1.0], [0.1, 0, -1.0]])
    for curve_m in (line_m, line_m[::-1]):
        pixels = visible_pixels(frame.camera, curve_m)
        assert len(pixels) == 2 and (pixels[:, 0] > frame.camera.cx).all()
    assert visible_pixels(frame.camera, line_m - (0, 0, 2)).shape == (0, 2)


@pytest.mark.parametrize("size", [(320, 240), (424, 240), (1920, 1080)])
def test_the_tint_covers_the_mask_of_the_part(graph, size):
    canvas = Canvas(np.zeros((size[1], size[0], 3), np.uint8))
    canvas.tint(graph.parts[0].mask_logits, (200, 0, 0), opacity=0.5)
    mask = graph.parts[0].mask(*size)
    assert np.count_nonzero((canvas.rgb[..., 0] == 100) != mask) < 0.01 * mask.sum()


def test_joints_are_coloured_by_type_unless_doubtful(frame, graph):
    frame = resized(frame, 640, 480)
    before = frame.color_rgb.copy()
    sure = draw_overlay(frame, graph)
    doubted = tuple(replace(joint, doubts=(Doubt.NO_DEPTH,)) for joint in graph.joints)
    unsure = draw_overlay(frame, replace(graph, joints=doubted))
    for kind in (JointType.REVOLUTE, JointType.PRISMATIC):
        assert pixels_of(sure, JOINT_COLORS[kind]) > 20
        assert pixels_of(unsure, JOINT_COLORS[kind]) == 0
    assert pixels_of(unsure, DOUBTFUL_COLOR) > 20 + pixels_of(sure, DOUBTFUL_COLOR)
    np.testing.assert_array_equal(frame.color_rgb, before)
    np.testing.assert_array_equal(draw_overlay(frame, Graph()), before)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(32, 32), (424, 240)])
def test_joints_anywhere_about_the_camera_can_be_drawn(frame, graph, size):
    frame, door = resized(frame, *size), graph.parts[0]
    for index, joint in enumerate(random_joints(graph.joints[0], 60)):
        handle = replace(door.handle, position_m=joint.origin_m[::-1] * 10 ** (index % 4))
        part = replace(door, handle=handle if index % 5 else None)
        joint = replace(joint, type=list(JointType)[index % 3], doubts=tuple(Doubt)[: index % 2])
        assert (draw_overlay(frame, Graph((part,), (joint,))) != frame.color_rgb).any()
