"""The closed loop, on generated objects and on a cupboard whose graph is known."""

# ruff: noqa: E402

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from opengl import require_opengl
from PIL import Image

trimesh = pytest.importorskip("trimesh")
require_opengl()

from furniture import DOOR, DOOR_GRIP_M, DRAWER, DRAWER_GRIP_M, changed, cupboard_graph

from articulation_perception.cli.main import main
from articulation_perception.errors import InputError
from articulation_perception.evaluation.opening import Outcome, attempt_all
from articulation_perception.evaluation.opening_loop import run_trial
from articulation_perception.joint import Doubt, JointType
from articulation_perception.scenes.scene import look_at
from articulation_perception.simulation.gripper import MAX_FORCE_N, STIFFNESS_N_M, Gripper
from articulation_perception.simulation.objects import Model, Piece, TruePart, Urdf, read_index
from articulation_perception.simulation.stage import Stage

GRAPH = cupboard_graph()
# As PartNet-Mobility has it: y up, no unit, and a door that is drawn ajar and faces -x.
URDF = """<robot name="box">
  <link name="base"/>
  <link name="case">
    <visual><geometry><mesh filename="meshes/cube.obj" scale="1 2 1"/></geometry></visual>
  </link>
  <link name="door"><visual name="door">
    <origin xyz="0.5 0 0.05"/><geometry><box size="1 2 0.1"/></geometry>
  </visual></link>
  <link name="knob">
    <visual name="handle-3"><geometry><sphere radius="0.05"/></geometry></visual>
  </link>
  <joint name="up" type="fixed">
    <parent link="base"/><child link="case"/><origin rpy="1.5707963268 0 -1.5707963268"/>
  </joint>
  <joint name="hinge" type="revolute">
    <parent link="case"/><child link="door"/><origin xyz="-0.5 0 0.5" rpy="0 -0.3 0"/>
    <axis xyz="0 -2 0"/><limit lower="-0.3" upper="1.2"/>
  </joint>
  <joint name="turn" type="revolute">
    <parent link="door"/><child link="knob"/><origin xyz="0.9 0 0.15"/><limit upper="1"/>
  </joint>
</robot>"""


def block(center_m, size_m):
    return trimesh.creation.box(size_m).apply_translation(center_m)


@pytest.fixture
def cupboard():
    return Model(
        [
            Piece(block((0.25, 0.01, 0.3), (0.5, 0.02, 0.6)), "door", False),
            Piece(block(DOOR_GRIP_M, (0.01, 0.01, 0.12)), "door", True),
            Piece(block((0.25, 0.25, 0.7), (0.5, 0.5, 0.2)), "drawer", False),
            Piece(block(DRAWER_GRIP_M, (0.12, 0.01, 0.01)), "drawer", True),
        ],
        [
            TruePart("door", JointType.REVOLUTE, np.array([0, 0, -1.0]), np.zeros(3), 1.57),
            TruePart("drawer", JointType.PRISMATIC, np.array([0, -1.0, 0]), np.zeros(3), 0.45),
        ],
    )


@pytest.fixture
def partnet(tmp_path):
    """Its texture is red in the upper half of the picture, and blue in the lower."""
    folder = tmp_path / "fridge" / "pm_1"
    (folder / "meshes").mkdir(parents=True)
    (folder / "mobility.urdf").write_text(URDF)
    texture = np.repeat(np.uint8([[(255, 0, 0)] * 16, [(0, 0, 255)] * 16]), 8, axis=0)
    Image.fromarray(texture).save(folder / "skin.png")
    (folder / "meshes" / "cube.mtl").write_text("newmtl skin\nKd 1 1 1\nmap_Kd ../skin.png\n")
    cube = trimesh.creation.box()
    lines = ["mtllib cube.mtl", "usemtl skin"]
    lines += [f"v {x} {y} {z}\nvt 0.5 {y + 0.5}" for x, y, z in cube.vertices]
    lines += ["f " + " ".join(f"{i}/{i}" for i in face + 1) for face in cube.faces]
    (folder / "meshes" / "cube.obj").write_text("\n".join(lines))
    joints = [{"name": "hinge"}, {"name": "turn"}]
    index = [{"id": "fridge/pm_1", "file": "mobility.urdf", "joints": joints}]
    (tmp_path / "index.json").write_text(json.dumps(index))
    return read_index(tmp_path)[0]


class Believer:
    """A robot whose map stays as given, or becomes `later` once it has watched."""

    def __init__(self, graph, later=None):
        self.map, self._later = graph, later or graph

    def fork(self):
        return Believer(self.map, self._later)

    def watch(self, part):
        self.map = self._later


def outcomes(model, graph, later=None, kind="unprobed"):
    attempts = attempt_all(model, Believer(graph, later), lambda part, position: None)
    return [getattr(one, kind).outcome for one in attempts.values()]


def test_true_joints_open_their_parts_and_opposite_ones_do_not(cupboard):
    assert outcomes(cupboard, GRAPH) == [Outcome.OPENED] * 2
    assert outcomes(cupboard, GRAPH, kind="control") == [Outcome.STAYED_SHUT] * 2


def test_a_probe_counts_only_if_the_plan_is_given_after_it(cupboard):
    unsure = changed(GRAPH, DRAWER, joint={"doubts": (Doubt.TYPE_UNCLEAR,)})
    assert outcomes(cupboard, unsure, GRAPH)[1] is Outcome.REFUSED
    assert outcomes(cupboard, unsure, GRAPH, "probed")[1] is Outcome.OPENED
    assert outcomes(cupboard, unsure, unsure, "probed")[1] is Outcome.REFUSED


def test_a_refused_probe_is_reported_with_its_own_cause(cupboard):
    graph = changed(GRAPH, DOOR, {"handle": None}, {"doubts": (Doubt.SIDE_UNCLEAR,)})
    attempts = attempt_all(cupboard, Believer(graph), lambda part, position: None)
    assert "no handle" in attempts["door"].probed.detail


def test_each_kind_of_failure_is_told_apart(cupboard):
    door, drawer = GRAPH.parts
    off = replace(door.handle, position_m=DOOR_GRIP_M + np.array([0.036, 0, 0]))
    along = replace(door.handle, position_m=DOOR_GRIP_M + np.array([0, 0, 0.08]))
    as_drawer = {"type": JointType.PRISMATIC, "axis": GRAPH.joints[1].axis}
    cases = [
        (changed(GRAPH, DOOR, {"handle": off}), Outcome.GRASP_OFF),
        (changed(GRAPH, DOOR, {"handle": along}), Outcome.OPENED),
        (changed(GRAPH, DOOR, {"handle": None}), Outcome.REFUSED),
        (changed(GRAPH, DOOR, joint=as_drawer), Outcome.STAYED_SHUT),
        (replace(GRAPH, parts=(drawer,), joints=GRAPH.joints[1:]), Outcome.MISSED),
    ]
    for graph, outcome in cases:
        assert outcomes(cupboard, graph) == [outcome, Outcome.OPENED]


def test_the_gripper_stops_pulling_at_its_force_limit(cupboard):
    drawer = cupboard.parts[1]
    bounds_m = cupboard.pieces[2].mesh.bounds
    # It is dragged sideways as well, which the slide does not allow.
    gripper = Gripper(drawer, bounds_m, DRAWER_GRIP_M)
    gripper.follow(DRAWER_GRIP_M + np.array([[0, 0, 0], [0.2, -0.4, 0]]))
    assert gripper.positions[-1] == pytest.approx(2 * MAX_FORCE_N / STIFFNESS_N_M, abs=0.025)


def test_a_partnet_object_is_closed_scaled_and_turned_to_the_front(partnet):
    model = Urdf(partnet).load()
    (door,) = model.parts
    assert (door.name, door.travel) == ("hinge", 1.5)
    np.testing.assert_allclose(model.bounds_m, [(-0.425, -0.51, 0), (0.425, 0.51, 1.7)], atol=1e-6)
    np.testing.assert_allclose(
        [door.axis, door.origin_m], [(0, 0, -1), (-0.425, -0.34, 0.85)], 0, 1e-6
    )
    knob_m = model.triangles_m(door, of_handle=True).mean(axis=(0, 1))
    np.testing.assert_allclose(knob_m, (0.34, -0.4675, 0.85), atol=1e-6)


def test_the_camera_sees_true_depth_upright_textures_and_motion(partnet):
    model, rng = Urdf(partnet).load(), np.random.default_rng(0)
    T_world_camera = look_at(np.array([0, -1.425, 0.85]), np.array([0, 0, 0.85]))
    with closing(Stage(model)) as stage:
        closed = stage.look(T_world_camera, rng)
        stage.move(model.parts[0], 1.5)
        opened = stage.look(T_world_camera, rng)
    depths_m = [np.median(frame.depth_m[200:280, 280:360]) for frame in (closed, opened)]
    assert depths_m == pytest.approx([1.0, 1.085], abs=0.01)
    assert [opened.color_rgb[row, 320].argmax() for row in (100, 380)] == [0, 2]


@pytest.mark.parametrize(
    ("file", "parts", "text"),
    [
        ("meshes/cube.obj", ["hinge"], "cannot read meshes/cube.obj"),
        ("mobility.urdf", ["hinge", "turn"], "No such file"),
    ],
)
def test_an_object_that_will_not_load_fails_and_is_named(partnet, file, parts, text):
    (partnet.path.parent / file).unlink()
    errors = []
    attempts = run_trial(partnet, None, errors.append)
    assert {name: one.probed.outcome for name, one in attempts.items()} == dict.fromkeys(
        parts, Outcome.NOT_SIMULATED
    )
    assert "pm_1" in str(errors[0]) and text in str(errors[0])


def test_an_index_of_another_form_is_named(tmp_path):
    (tmp_path / "index.json").write_text('[{"id": "cabinet/1"}]')
    with pytest.raises(InputError, match=r"index\.json: not a list of objects.*'file'"):
        read_index(tmp_path)


def test_the_shipped_model_opens_a_generated_microwave(tmp_path, capsys):
    objects, gif = tmp_path / "objects", tmp_path / "opening.gif"
    assert main(["generate-objects", str(objects), "--count", "8", "--seed", "1"]) == 0
    only = ["--only", "microwave/*", "--json", "--animation", str(gif)]
    assert main(["evaluate", "opening", str(objects), *only]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["opened"], figures["parts"]) == (100, 1)
    assert figures["opened_with_opposite_hinge"] == 0
    assert list(figures["categories"]) == ["microwave"]
    with Image.open(gif) as animation:
        assert animation.n_frames > 12
    assert main(["generate-objects", str(objects)]) == 1
    assert "not empty" in capsys.readouterr().err
