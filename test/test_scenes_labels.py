"""Labels against the renders that they describe."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from opengl import require_opengl

from articulation_perception.scenes.fronts import add_part
from articulation_perception.scenes.handles import HandleStyle, add_handle
from articulation_perception.scenes.labels import EDGES, label_parts
from articulation_perception.scenes.links import Link, Primitive, X, Y, Z, flatten, transform
from articulation_perception.scenes.materials import GREY, Dice
from articulation_perception.scenes.scene import Lighting, Scene, centred_camera, compose, look_at


@pytest.fixture(scope="module")
def draw():
    require_opengl()
    from articulation_perception.scenes.renderer import Renderer

    renderer = Renderer()

    def draw(scene):
        solids = flatten(scene.root)
        render = renderer.render(scene, solids)
        labels = label_parts(
            solids, render.shapes, render.depth_m, scene.camera, scene.T_world_camera
        )
        return SimpleNamespace(scene=scene, solids=solids, render=render, labels=labels)

    yield draw
    renderer.close()


@pytest.fixture(scope="module")
def parts(draw):
    """Each labelled part of some random scenes, with its frame."""
    found = []
    for seed in range(24):
        frame = draw(compose(Dice(seed), "near" if seed % 3 == 0 else "mixed"))
        labels = frame.labels
        rows = zip(labels.parts, labels.label["parts"], labels.truth["parts"], strict=True)
        for number, (placed, label, truth) in enumerate(rows, 1):
            corners = np.array(label["corners_m"])
            normal = np.cross(corners[3] - corners[0], corners[1] - corners[0])
            found.append(
                SimpleNamespace(
                    **vars(frame),
                    placed=placed,
                    label=label,
                    joint=truth["joint"],
                    mask=labels.masks == number,
                    corners=corners,
                    normal=normal / np.linalg.norm(normal),
                )
            )
    assert {part.label["class"] for part in found} == {"door", "drawer", "lid"}
    assert {part.label["toward"] for part in found} >= {True, False}
    return found


def _velocity(joint, point):
    if joint["type"] == "prismatic":
        return np.array(joint["axis"])
    return np.cross(joint["axis"], point - joint["origin"])


def _measurable(parts):
    return [part for part in parts if part.joint["type"] == "prismatic" or part.joint["origin"]]


def test_corners_project_onto_the_quad_clockwise_from_the_top_left(parts):
    for part in parts:
        quad = np.array(part.label["quad"])
        assert part.scene.camera.project(part.corners) == pytest.approx(quad, abs=0.5)
        assert part.normal @ part.corners[0] < 0
        across, down = quad[1] + quad[2] - quad[0] - quad[3], quad[2] + quad[3] - quad[0] - quad[1]
        assert across[0] / np.linalg.norm(across) + down[1] / np.linalg.norm(down) > 0


def test_exact_depth_in_a_mask_lies_on_the_face(parts):
    offsets = []
    for part in parts:
        rows, columns = np.nonzero(part.mask)
        rays = part.scene.camera.rays(np.column_stack([columns, rows]).astype(float))
        points = rays * part.render.depth_m[part.mask][:, None]
        offsets.append(np.percentile(np.abs((points - part.corners[0]) @ part.normal), 10))
    # Panes, screens and domes stand a little off the plane.
    assert max(offsets) < 0.008
    assert np.median(offsets) < 0.00005


def test_the_true_joint_moves_a_part_as_the_scene_does(parts):
    step, probe = 1e-4, np.array([0.13, 0.02, 0.31])
    for part in _measurable(parts):
        T_camera_world, motion = np.linalg.inv(part.scene.T_world_camera), part.placed.motion
        before = transform(T_camera_world @ part.placed.T_world_link, probe)
        position, motion.position = motion.position, motion.position + step
        moved = next(p for p in flatten(part.scene.root).parts if p.motion is motion)
        motion.position = position
        after = transform(T_camera_world @ moved.T_world_link, probe)
        assert (after - before) / step == pytest.approx(_velocity(part.joint, before), abs=1e-3)


def test_toward_says_which_way_the_seen_face_moves(parts):
    for part in _measurable(parts):
        speed = _velocity(part.joint, part.corners.mean(axis=0)) @ part.normal
        assert part.label["toward"] is (None if abs(speed) < 1e-3 else bool(speed > 0))


def test_the_named_edge_lies_along_the_hinge(parts):
    for part in _measurable(parts):
        if part.label["opens"] in EDGES:
            ends = np.roll(part.corners, -EDGES.index(part.label["opens"]), axis=0)[:2]
            distances = np.linalg.norm(_velocity(part.joint, ends), axis=1)
            assert distances.max() < part.placed.face.thickness + 1e-3


def test_a_handle_is_a_pixel_of_its_part_before_the_face(parts):
    hits = []
    for part in parts:
        if part.label["handle"] and part.label["handle_standoff_m"] > 0.02:
            u, v = np.rint(part.label["handle"]).astype(int)
            point = part.scene.camera.rays(np.array([u, v], float)) * part.render.depth_m[v, u]
            hits.append(part.mask[v, u] and (point - part.corners[0]) @ part.normal > 0.015)
    # A thin, far bar can pass between pixels' centres.
    assert len(hits) > 30 and np.mean(hits) > 0.95


def _scene(root, eye, target):
    eye, target = np.array(eye, float), np.array(target, float)
    lighting = Lighting(np.tile(eye, (3, 1)), np.full((3, 3), 0.2), target, np.full(3, 0.3), 0.5)
    return Scene(root, centred_camera(60), look_at(eye, target), lighting, stereo=False)


def _door(opens="left", limit=2.0):
    """A door from x = 0 to 0.5 and z = 0 to 0.8, with a knob on its right."""
    root = Link()
    link, face = add_part(root, "door", opens, (0, 0.5), (0, 0.8), 0.02, limit)
    link.box((0, 0.5), (0, 0.02), (0, 0.8), GREY)
    face.outer_grips = add_handle(link, HandleStyle("knob", GREY, 0.03, 0, 0.03), (0.45, 0.4), True)
    return root, link


def test_a_mask_is_exactly_the_pixels_whose_centres_are_in_the_quad(draw):
    frame = draw(_scene(_door()[0], (0.2, -1.5, 0.5), (0.4, 0, 0.3)))
    quad = np.array(frame.labels.label["parts"][0]["quad"], np.float32)
    rim = cv2.morphologyEx(frame.labels.masks, cv2.MORPH_GRADIENT, np.ones((3, 3)))
    for row, column in np.argwhere(rim).tolist():
        inside_px = cv2.pointPolygonTest(quad, (column, row), True)
        assert abs(inside_px) < 0.05 or frame.labels.masks[row, column] == (inside_px > 0)
    assert rim.sum() > 1000


@pytest.mark.parametrize("axis", [X, Y, Z])
@pytest.mark.parametrize("primitive", list(Primitive))
def test_every_primitive_is_drawn_to_its_bounds(draw, primitive, axis):
    root = Link()
    root.add(primitive, (-0.3, 0.3), (-0.1, 0.1), (-0.2, 0.2), GREY, axis)
    frame = draw(_scene(root, (0, -2, 0), (0, 0, 0)))
    rows, columns = np.nonzero(frame.render.shapes == 0)
    rays = frame.scene.camera.rays(np.column_stack([columns, rows]).astype(float))
    points = rays * frame.render.depth_m[rows, columns, None]
    assert np.abs(points[:, :2]).max(axis=0) == pytest.approx([0.3, 0.2], abs=0.02)
    assert points[:, 2].min() == pytest.approx(1.9, abs=0.005)


def test_a_wide_open_door_is_labelled_by_its_inner_face(draw):
    root, door = _door()
    door.motion.position = 2.0
    (label,) = draw(_scene(root, (1.2, -1.2, 0.4), (0, -0.2, 0.4))).labels.label["parts"]
    assert (label["opens"], label["toward"], label["open"]) == ("right", False, True)
    assert label["handle"] is None and not label["has_handle"]


@pytest.mark.parametrize(("limit", "way"), [(0.4, "right"), (-0.4, "left")])
def test_a_sliding_door_names_its_way_and_is_unsigned(draw, limit, way):
    labels = draw(_scene(_door("slide", limit)[0], (0, -1.5, 0.4), (0.2, 0, 0.4))).labels
    assert labels.label["parts"][0]["slides_to"] == way
    assert not labels.truth["parts"][0]["joint"]["signed"]


def test_a_close_up_is_labelled_past_the_border_without_its_hinge(draw):
    labels = draw(_scene(_door()[0], (0.45, -0.4, 0.4), (0.45, 0, 0.4))).labels
    assert np.min(labels.label["parts"][0]["quad"]) < -100
    assert labels.truth["parts"][0]["joint"]["origin"] is None
    assert labels.truth["parts"][0]["box"][:2] == pytest.approx([0, 0])


def test_corners_behind_the_camera_are_drawn_in(draw):
    (label,) = draw(_scene(_door()[0], (0.15, -0.2, 0.4), (0.6, 0, 0.4))).labels.label["parts"]
    assert min(corner[2] for corner in label["corners_m"]) > 0.1


@pytest.mark.parametrize(
    ("eye", "target", "hidden_to"),
    [
        pytest.param((0.25, -4.8, 0.4), (0.25, 0, 0.4), 0, id="far"),
        pytest.param((1.8, -0.15, 0.4), (0.25, 0, 0.4), 0, id="edge-on"),
        pytest.param((1.3, -1.5, 0.4), (1.3, 0, 0.4), 0, id="sliver"),
        pytest.param((0.25, -1.5, 0.4), (0.25, 0, 0.4), 0.5, id="hidden"),
    ],
)
def test_a_hard_part_becomes_an_ignore_box(draw, eye, target, hidden_to):
    root, _ = _door()
    root.box((-0.1, 0.6), (-0.1, -0.08), (-0.2, hidden_to), GREY)
    labels = draw(_scene(root, eye, target)).labels
    assert labels.label["parts"] == [] and not labels.masks.any()
    assert len(labels.label["ignore"]) == 1
