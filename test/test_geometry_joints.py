"""Geometry on frames whose every number is known: single panels, and rendered rooms."""

import json

import cv2
import numpy as np
import pytest
from opengl import require_opengl
from oracle import measured, true_detections

from articulation_perception.contract import Detections, Flag, Opens
from articulation_perception.evaluation.frames import Evaluation
from articulation_perception.frame import Camera, Frame
from articulation_perception.io.report import graph_record
from articulation_perception.joint import Doubt, JointType
from articulation_perception.scenes.generate import generate

CAMERA = Camera(512, 384, 430.0, 430.0, 255.5, 191.5)
RAYS = CAMERA.rays(np.indices((CAMERA.width, CAMERA.height)).T)
SQUARE = np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]) / 2


class Panel:
    """A 40 x 60 cm front at a random pose, flush with a wall, and the network's answer to it."""

    def __init__(self, seed, opens=Opens.LEFT, shift_m=0.0):
        rng = np.random.default_rng(seed)
        self.rotation = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (0.4, 0.6, 0.1))[0] * (1, -1, -1)
        self.normal = self.rotation[:, 2]
        self.center_m = np.array([shift_m, 0, rng.uniform(1.3, 1.6)])
        self.corners_m = self.center_m + SQUARE * (0.4, 0.6, 0) @ self.rotation.T
        self.outline_px = CAMERA.project(self.corners_m)
        self.handle_m = self.center_m + self.rotation @ (0.05, 0, 0.03)
        self.depth_m = self.center_m @ self.normal / (RAYS @ self.normal)
        self.depth_m += rng.normal(0, 0.002, self.depth_m.shape)
        flags = np.full(len(Flag), -9.0)
        flags[Flag.HAS_HANDLE] = 9
        self.found = Detections(
            class_logits=9 * np.eye(4)[int(opens is Opens.OUT)],
            outline_px=self.outline_px,
            edge_error_px=np.ones(4),
            opens_logits=9 * np.eye(6)[opens],
            flag_logits=flags,
            mask_logits=np.where(self.inside()[2::4, 2::4], 5.0, -5.0),
            handle_px=CAMERA.project(self.handle_m),
            handle_share=1.0,
            handle_shape=np.array([np.log(30), -1, 0, 0.3]),
            position=np.zeros(2),
            pose=np.append(self.rotation.T[:2], np.log(self.center_m[2])),
            motion=np.zeros(6),
        )

    def inside(self, scale=1.0):
        outline_px = CAMERA.project(self.center_m + scale * (self.corners_m - self.center_m))
        blank = np.zeros((CAMERA.height, CAMERA.width), np.uint8)
        return cv2.fillPoly(blank, [np.rint(outline_px).astype(np.int32)], 1) > 0

    def graph(self, *others, **changes):
        frame = Frame(np.zeros((384, 512, 3), np.uint8), self.depth_m, CAMERA)
        rows = [self.found._replace(**changes), *others]
        return measured(frame, Detections(*map(np.array, zip(*rows, strict=True))))

    def hinge_miss_m(self, joint, edge=Opens.LEFT):
        return np.linalg.norm(joint.origin_m - self.corners_m[[edge, (edge + 1) % 4]].mean(0))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("edge", [Opens.TOP, Opens.RIGHT, Opens.BOTTOM, Opens.LEFT])
def test_a_hinge_lies_on_its_edge_and_positive_motion_opens(edge, seed):
    panel = Panel(seed, edge)
    graph = panel.graph()
    (part,), (joint,), (body,) = graph.parts, graph.joints, graph.bodies
    assert joint.type is JointType.REVOLUTE and joint.actionable and joint.swing_known
    assert panel.hinge_miss_m(joint, edge) < 0.002
    sweep = np.cross(joint.axis, panel.center_m - joint.origin_m)
    assert sweep / np.linalg.norm(sweep) == pytest.approx(panel.normal, abs=0.01)
    assert part.box.face_corners_m == pytest.approx(panel.corners_m, abs=0.003)
    assert part.handle.position_m == pytest.approx(panel.handle_m, abs=0.003)
    assert abs(part.handle.direction @ panel.rotation[:, 1]) > 0.999
    assert (joint.parent, joint.child) == (body.id, part.id)
    assert (body.box.center_m - panel.center_m) @ panel.normal < -0.1


@pytest.mark.parametrize("seed", range(5))
def test_a_drawer_comes_out_and_a_slider_goes_its_way(seed):
    drawer, slider = Panel(seed, Opens.OUT), Panel(seed, Opens.SLIDE)
    assert drawer.graph().joints[0].axis == pytest.approx(drawer.normal, abs=0.01)
    assert slider.graph().joints[0].axis == pytest.approx(-slider.rotation[:, 0], abs=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("opens", [Opens.LEFT, Opens.TOP, Opens.OUT])
def test_depth_corrects_the_guess_of_how_far_a_part_is_open(opens, seed):
    panel = Panel(seed, opens)
    closed_m = panel.center_m
    if opens is Opens.OUT:
        position, within, normal = 0.2, 0.003, panel.normal
        panel.corners_m = panel.corners_m + position * normal
    else:
        position, within = 0.4, 0.02
        start_m, end_m = panel.corners_m[[opens, (opens + 1) % 4]]
        turn = cv2.Rodrigues(position * (start_m - end_m) / np.linalg.norm(start_m - end_m))[0]
        panel.corners_m, normal = (
            (panel.corners_m - start_m) @ turn.T + start_m,
            turn @ panel.normal,
        )
    panel.center_m = panel.corners_m.mean(0)
    panel.depth_m[panel.inside()] = (panel.center_m @ normal / (RAYS @ normal))[panel.inside()]
    answer = {
        "outline_px": CAMERA.project(panel.corners_m),
        "mask_logits": np.where(panel.inside()[2::4, 2::4], 5.0, -5.0),
        "position": np.array([0.7, 0.25]),
    }
    if opens is not Opens.OUT:
        (thought_closed,) = panel.graph(
            flag_logits=np.array([-1.0, 9, -9, -9, -9]), **answer
        ).joints
        assert thought_closed.position == pytest.approx(position, abs=within)
        assert thought_closed.position_error >= thought_closed.position
    graph = panel.graph(flag_logits=np.array([9.0, 9, -9, -9, -9]), **answer)
    assert graph.joints[0].position == pytest.approx(position, abs=within)
    assert graph.bodies[0].box.face_center_m == pytest.approx(closed_m, abs=0.03)


@pytest.mark.parametrize("missing", [0.0, np.nan, np.inf, -np.inf])
def test_without_depth_a_joint_is_a_wide_guess_and_not_actionable(missing):
    panel = Panel(0)
    panel.depth_m[:] = missing
    (joint,) = panel.graph().joints
    assert joint.doubts == (Doubt.NO_DEPTH,)
    assert panel.hinge_miss_m(joint) < 0.05 and joint.origin_error_m > 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_black_front_is_measured_from_its_frame_with_wider_bounds(seed):
    panel = Panel(seed)
    (plain,) = panel.graph().joints
    panel.depth_m[panel.inside()] = 0
    (joint,) = panel.graph().joints
    assert joint.actionable and panel.hinge_miss_m(joint) < 0.005
    assert joint.origin_error_m > 1.5 * plain.origin_error_m


@pytest.mark.parametrize("seed", range(5))
def test_a_shelf_seen_through_glass_is_not_taken_for_the_door(seed):
    panel = Panel(seed)
    panel.depth_m[panel.inside(0.8)] *= 1.25
    assert panel.hinge_miss_m(panel.graph().joints[0]) < 0.005


def test_a_hinge_beyond_the_picture_is_not_put_on_its_border():
    panel = Panel(3, shift_m=-0.85)
    assert (panel.outline_px[[0, 3], 0] < 0).all()
    graph = panel.graph()
    assert graph.joints[0].doubts == (Doubt.HINGE_OUT_OF_VIEW,) and graph.parts[0].cut_off
    assert panel.hinge_miss_m(graph.joints[0]) < graph.joints[0].origin_error_m


def test_a_drawer_that_the_picture_cuts_can_be_pulled_but_its_middle_is_unknown():
    panel = Panel(3, Opens.OUT, shift_m=-0.85)
    (joint,) = panel.graph(outline_px=panel.outline_px.clip(0)).joints
    assert joint.actionable
    assert 0.03 < np.linalg.norm(joint.origin_m - panel.center_m) < joint.origin_error_m


@pytest.mark.parametrize("seed", range(3))
def test_a_hinge_is_unmeasured_if_the_outline_ends_where_something_nearer_begins(seed):
    panel = Panel(seed)
    along_m = (RAYS * panel.depth_m[..., None] - panel.center_m) @ panel.rotation[:, 0]
    panel.depth_m[along_m < -0.1] -= 0.4
    assert panel.graph().joints[0].actionable
    short_m = panel.corners_m + np.outer([0.1, 0, 0, 0.1], panel.rotation[:, 0])
    (joint,) = panel.graph(outline_px=CAMERA.project(short_m)).joints
    assert joint.doubts == (Doubt.HINGE_OUT_OF_VIEW,)
    assert panel.hinge_miss_m(joint) < joint.origin_error_m


def test_a_handle_beside_the_hinge_is_no_handle():
    panel = Panel(0)
    beside_px = CAMERA.project(panel.center_m + panel.rotation @ (-0.15, 0, 0.03))
    assert panel.graph(handle_px=beside_px).parts[0].handle is None


@pytest.mark.parametrize(
    ("rival", "doubt"), [(Opens.RIGHT, Doubt.SIDE_UNCLEAR), (Opens.SLIDE, Doubt.TYPE_UNCLEAR)]
)
def test_a_close_rival_makes_a_joint_doubtful(rival, doubt):
    panel = Panel(0)
    (joint,) = panel.graph(opens_logits=panel.found.opens_logits + 8.7 * np.eye(6)[rival]).joints
    assert joint.doubts == (doubt,)


def test_a_door_that_may_be_open_and_seen_from_inside_is_doubtful():
    (joint,) = Panel(0).graph(flag_logits=np.array([-0.2, -9, -9, -9, -9])).joints
    assert joint.doubts == (Doubt.SIDE_UNCLEAR,) and not joint.swing_known


def test_a_closed_room_door_may_swing_either_way():
    panel = Panel(0)
    graph = panel.graph(flag_logits=panel.found.flag_logits + 18 * np.eye(5)[Flag.ROOM_DOOR])
    assert graph.parts[0].room_door and not graph.joints[0].swing_known


def test_twins_are_one_part_and_only_neighbours_share_a_body():
    panel = Panel(1)

    def beside(shift_m):
        outline_px = CAMERA.project(panel.corners_m + shift_m * panel.rotation[:, 0])
        return panel.found._replace(outline_px=outline_px)

    graph = panel.graph(beside(0.02), beside(0.41), beside(-0.62))
    assert [joint.parent for joint in graph.joints] == [4, 4, 5]
    assert graph.bodies[0].box.size_m[:2] == pytest.approx([0.81, 0.6], abs=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_any_answer_on_any_depth_gives_finite_numbers_and_unit_axes(seed):
    rng = np.random.default_rng(seed)
    panel = Panel(seed)
    wild = rng.choice([0, np.nan, np.inf, -1, 1e-3, 0.2, 11.9, 1e9], panel.depth_m.shape)
    panel.depth_m = np.where(rng.random(wild.shape) < rng.random(), wild, panel.depth_m)
    rows = [Detections(*(rng.normal(0, 3, np.shape(c)) for c in panel.found)) for _ in range(20)]
    rows = [
        row._replace(
            outline_px=np.roll(SQUARE[::-1, :2], 1, 0) * rng.uniform(1, 700, 2)
            + 20 * row.outline_px
            + rng.uniform(-50, 500, 2),
            edge_error_px=np.exp(row.edge_error_px),
            handle_px=rng.uniform(0, 384, 2),
        )
        for row in rows
    ]
    graph = panel.graph(*rows, rows[0]._replace(pose=np.full(7, np.nan)))
    assert len(graph.parts) > 2
    json.dumps(graph_record(graph), allow_nan=False)
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        assert np.linalg.norm(joint.axis) == pytest.approx(1)
        assert part.box.rotation.T @ part.box.rotation == pytest.approx(np.eye(3))
        assert joint.lower_limit <= joint.position <= joint.upper_limit


def test_given_true_outlines_rendered_rooms_come_out_right(tmp_path):
    require_opengl()
    generate(tmp_path, 16, seed=3000, workers=1)
    evaluation = Evaluation()
    for folder in sorted(tmp_path.iterdir()):
        found = true_detections(folder)
        evaluation.add(folder, lambda frame, found=found: measured(frame, found))
    figures = evaluation.figures(0.5)
    assert figures["parts"] > 50 and figures["usable"] > 85 and figures["wrong"] < 3
    assert figures["hinge_cm_median"] < 1 and figures["axis_deg_median"] < 1
