"""From masks and flawless answers to a graph, and what the detector adds to that."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

pytest.importorskip("torch")

from cupboard import (
    AJAR_RAD,
    BODY,
    CRATE,
    DEPTH_M,
    DOOR,
    DRAWER,
    HANDLE,
    cupboard,
    flawless,
    in_camera,
)

from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.drawing.tree import draw_tree
from articulation_perception.evaluation.pairs import judge, pair_figures
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.geometry.bodies import hang_on_bodies
from articulation_perception.graph import Graph
from articulation_perception.io.report import table
from articulation_perception.joint import Doubt, JointType
from articulation_perception.pairs.contract import MODES, Mode, PairMotions
from articulation_perception.pairs.given import entry, given_graph
from articulation_perception.pairs.indexing import index_parts
from articulation_perception.pairs.joints import PairSettings
from articulation_perception.pairs.merging import fused, merged
from articulation_perception.pairs.points import sample_parts
from articulation_perception.pairs.second_opinion import second_opinion
from articulation_perception.pairs.snapping import snapped
from articulation_perception.part import Handle, PartClass
from articulation_perception.segmentation import Segmentation
from articulation_perception.training.pair_noise import mirrored_and_scaled
from articulation_perception.view import NetworkView


@pytest.fixture(scope="module")
def scene():
    return cupboard()


def graph_of(scene, labels=None):
    frame = scene.frame
    indexed = index_parts(Segmentation(scene.labels if labels is None else labels), frame)
    joints = [j for j in scene.joints if {j.parent, j.child} <= set(indexed.ids)]
    network = flawless(joints, indexed.ids)
    return given_graph(frame, NetworkView(frame), indexed, network, PairSettings()), indexed


def by_child(graph):
    return {part.id: (part, joint) for part, joint in zip(graph.parts, graph.joints, strict=True)}


def assert_true_joints(scene, graph):
    assert {body.id for body in graph.bodies} == {BODY, CRATE}
    for true in scene.joints:
        found = by_child(graph)[true.child][1]
        assert (found.parent, found.type, found.doubts) == (true.parent, true.type, ())
        assert found.position == pytest.approx(true.position or 0, abs=1e-4)
        if true.axis is not None:
            assert found.axis @ true.axis > np.cos(0.01)
        if true.origin_m is not None:
            np.testing.assert_allclose(found.origin_m, true.origin_m, atol=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_training_targets_lead_back_to_the_true_joints_mirrored_or_not(scene, seed):
    moved = mirrored_and_scaled(scene, np.random.default_rng(seed))
    assert_true_joints(moved, graph_of(moved)[0])


def test_a_camera_on_its_side_gives_formnet_the_same_boxes(scene):
    old = scene.frame
    camera = Camera(480, 640, 520.0, 520.0, 239.5, 319.5)
    turned = Frame(
        *(np.rot90(a, -1) for a in (old.color_rgb, old.depth_m)), camera, UP_CAMERA["right"]
    )
    upright, sideways = (
        sample_parts(frame, NetworkView(frame), index_parts(Segmentation(labels), frame).index, 5)
        for frame, labels in ((old, scene.labels), (turned, np.rot90(scene.labels, -1)))
    )
    np.testing.assert_allclose(sideways.half_size_m, upright.half_size_m, atol=0.025)
    np.testing.assert_allclose(sideways.summary[:, :3], upright.summary[:, :3], atol=0.05)
    np.testing.assert_allclose(sideways.picture_xy.mean(1), upright.picture_xy.mean(1), atol=0.05)


def test_a_door_s_box_and_an_axis_near_its_edge_are_measured(scene):
    graph, indexed = graph_of(scene)
    box = by_child(graph)[DOOR][0].box
    np.testing.assert_allclose(box.size_m[:2], (0.6, 0.63), atol=0.015)
    assert box.rotation[:, 2] @ in_camera((-np.sin(AJAR_RAD), -np.cos(AJAR_RAD), 0)) > 0.9999
    points = sample_parts(scene.frame, NetworkView(scene.frame), indexed.index, 5)
    pairs = [entry(points, [indexed.ids.index(part)] * 2) for part in (DOOR, BODY)]
    axes = np.array([in_camera((0.1, 0, 0.995)), in_camera((0.6, 0, 0.8))])
    near, slanted = snapped(axes, *pairs)
    assert near @ in_camera((0, 0, 1)) > np.cos(0.01)
    np.testing.assert_allclose(slanted, axes[1], atol=1e-6)


def test_the_figures_count_each_kind_of_mistake(scene):
    graph = graph_of(scene)[0]
    perfect = pair_figures(list(judge(scene, lambda frame: graph)))
    assert (perfect["pairs"], perfect["balanced"], perfect["joint_right"]) == (10, 100, 100)
    changes = {DOOR: {"origin_m": np.zeros(3)}, HANDLE: {"parent": BODY}, DRAWER: {}}
    wrong = replace(graph, joints=tuple(replace(j, **changes[j.child]) for j in graph.joints))
    figures = pair_figures(list(judge(scene, lambda frame: wrong)))
    assert (figures["CA"], figures["AT"], figures["recall"]["fixed"]) == (80, 100, 0)
    assert (figures["joint_right"], figures["wrong"]) == (50, 50)


@pytest.fixture
def detected(scene):
    """The door and the drawer as the detector would give them, under ids that the user has too."""
    found, grip = by_child(graph_of(scene)[0]), Handle(np.ones(3), np.eye(3)[0], 0.1, 0.03)
    parts, joints = [], []
    for number, (given, kind) in enumerate(((DOOR, "door"), (DRAWER, "drawer")), 1):
        part, joint = found[given]
        changes = {"part_class": PartClass(kind), "handle": grip, "label": None, "score": 0.9}
        parts.append(replace(part, id=number, **changes))
        joints.append(replace(joint, child=number, parent_probability=None))
    return hang_on_bodies(scene.frame, parts, joints, iter([3, 4]))


def test_detected_parts_share_a_body_whose_depth_is_measured_where_it_shows(scene, detected):
    (body,) = detected.bodies
    assert not body.extent_guessed
    assert body.box.size_m[2] == pytest.approx(DEPTH_M, abs=0.03)
    fronts = replace(scene.frame, depth_m=scene.frame.depth_m * (scene.labels != BODY))
    (unseen,) = hang_on_bodies(fronts, detected.parts, detected.joints, iter([3])).bodies
    assert unseen.extent_guessed


def merged_with(scene, detected, labels):
    given, indexed = graph_of(scene, labels)
    graph = merged(scene.frame, given, detected, indexed, fuse=True)
    ids = [node.id for node in (*graph.parts, *graph.bodies)]
    assert len(set(ids)) == len(ids)
    assert all(
        joint.parent in ids and joint.child == part.id for part, joint in by_child(graph).values()
    )
    return graph


def test_a_detection_lends_its_class_and_handle_to_the_part_that_it_coincides_with(scene, detected):
    graph = merged_with(scene, detected, scene.labels)
    assert_true_joints(scene, graph)
    named = {part.id: (part.class_name, bool(part.handle)) for part in graph.parts}
    assert named == {DOOR: ("door", True), DRAWER: ("drawer", True), HANDLE: ("unknown", False)}


def test_detections_outside_the_segmentation_get_free_ids(scene, detected):
    labels = (scene.labels == CRATE).astype(np.uint8)
    labels[0, 0] = 2
    graph = merged_with(scene, detected, labels)
    assert [(part.id, part.label) for part in graph.parts] == [(3, None), (4, None)]
    assert [(body.id, body.label) for body in graph.bodies] == [(1, 1), (5, None)]
    assert table(graph).endswith("Left out 2: under 20 pixels of the frame.")


def test_detections_inside_a_given_object_hang_on_it(scene, detected):
    graph = merged_with(scene, detected, BODY * (scene.labels > CRATE).astype(np.uint8))
    assert [joint.parent for joint in graph.joints] == [BODY, BODY]


def test_a_door_that_is_given_without_its_body_keeps_its_id_and_gets_the_detector_s_joint(
    scene, detected
):
    graph = merged_with(scene, detected, scene.labels * np.isin(scene.labels, (DOOR, HANDLE)))
    part, joint = by_child(graph)[DOOR]
    assert (part.label, joint.type) == (DOOR, JointType.REVOLUTE)
    assert by_child(graph)[HANDLE][1].parent == DOOR


def test_a_mask_of_two_fronts_is_their_body_and_not_the_larger_one(scene, detected):
    given, indexed = graph_of(scene, 100 * np.isin(scene.labels, (DOOR, DRAWER, HANDLE)))
    graph = merged(scene.frame, given, detected, indexed, fuse=True)
    assert [joint.parent for joint in graph.joints] == [100, 100]
    assert [body.id for body in graph.bodies] == [100]


def test_opposite_directions_leave_a_doubt_unless_one_network_is_unsure(detected):
    joint = detected.joints[0]
    assert fused(replace(joint, axis=-joint.axis), joint).doubts == (Doubt.SIDE_UNCLEAR,)
    settled = fused(replace(joint, axis=-joint.axis, swing_known=False), joint)
    assert settled.actionable and settled.axis @ joint.axis > 0


def test_two_sure_networks_that_differ_leave_a_doubt(scene, detected):
    door, drawer = detected.joints
    other_side = replace(door, origin_m=door.origin_m + in_camera((0.5, -0.3, 0)))
    graph = merged_with(scene, replace(detected, joints=(other_side, drawer)), scene.labels)
    assert by_child(graph)[DOOR][1].doubts == (Doubt.SIDE_UNCLEAR,)
    assert by_child(graph)[DRAWER][1].actionable


@pytest.mark.parametrize(
    ("mode", "doubts"),
    [
        (Mode(JointType.REVOLUTE, 1, (-1, 0, 0)), [(), (Doubt.TYPE_UNCLEAR,)]),
        (Mode(JointType.REVOLUTE, 1, (1, 0, 0)), [(Doubt.SIDE_UNCLEAR,), (Doubt.TYPE_UNCLEAR,)]),
        (Mode(JointType.PRISMATIC, 2), [(Doubt.TYPE_UNCLEAR,), ()]),
    ],
)
def test_a_second_opinion_adds_doubts_and_nothing_else(scene, detected, mode, doubts):
    def network(points):
        logits = 12.0 * np.array([one == mode for one in MODES])
        return PairMotions(None, np.tile(logits, (len(points.present),) * 2 + (1,)), None, None)

    checked = second_opinion(scene.frame, detected, network, below=1.1)
    assert second_opinion(scene.frame, detected, network, below=0.5) is detected
    assert [joint.doubts for joint in checked.joints] == doubts
    for before, after in zip(detected.joints, checked.joints, strict=True):
        assert vars(before) | {"doubts": after.doubts} == vars(after)


def test_the_pictures_show_every_part(scene):
    graph = graph_of(scene)[0]
    changed = (draw_overlay(scene.frame, graph) != scene.frame.color_rgb).any(-1)
    assert all(changed[scene.labels == part].mean() > 0.8 for part in (DOOR, DRAWER, HANDLE))
    tree, empty = draw_tree(scene.frame, graph), draw_tree(scene.frame, Graph())
    door_grey = scene.frame.color_rgb[scene.labels == DOOR][0]
    assert cv2.inRange(tree, door_grey, door_grey).any()
    assert len(tree) > 5 * 56 > len(empty)
