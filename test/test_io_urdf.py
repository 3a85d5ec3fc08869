"""MuJoCo's parser is the judge."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from opengl import require_opengl

from articulation_perception.cli.main import main
from articulation_perception.contract import Opens
from articulation_perception.evaluation.wall import Front, Wall, facing
from articulation_perception.io import links
from articulation_perception.io.urdf import urdf
from articulation_perception.joint import Doubt
from articulation_perception.streams.axes import rotated
from articulation_perception.tracking.tracker import Tracker


def posed(text, positions):
    # MuJoCo picks its OpenGL as it is first imported, and later tests draw with it.
    require_opengl()
    import mujoco

    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    for name, position in positions.items():
        data.joint(name).qpos = position
    mujoco.mj_kinematics(model, data)
    return model, data


@pytest.mark.parametrize("turn", [(0, 0, 0), (0, np.pi / 2, 0), (1.0, -2.0, 0.5)])
def test_at_the_seen_positions_every_box_is_where_it_was_seen(graph, turn):
    hinge, slide = graph.joints
    chain = (replace(hinge, position=0.7), replace(slide, parent=1, position=0.2))
    graph = rotated(replace(graph, joints=chain), cv2.Rodrigues(np.array(turn, float))[0])
    model, data = posed(urdf(graph), {"door_1_joint": 0.7, "drawer_2_joint": 0.2})
    boxes = [node.box for node in (*graph.bodies, *graph.parts)]
    np.testing.assert_allclose(data.geom_xpos, [box.center_m for box in boxes], atol=1e-5)
    np.testing.assert_allclose(data.geom_xmat, [box.rotation.ravel() for box in boxes], atol=1e-5)
    np.testing.assert_allclose(2 * model.geom_size, [box.size_m for box in boxes], atol=1e-5)
    np.testing.assert_allclose(data.xaxis, [joint.axis for joint in graph.joints], atol=1e-5)
    np.testing.assert_allclose(model.jnt_range, [(0, np.pi / 2), (0, 0.4)], atol=1e-5)


def test_a_doubted_joint_cannot_be_moved(graph):
    hinge, slide = graph.joints
    text = urdf(replace(graph, joints=(replace(hinge, doubts=(Doubt.SIDE_UNCLEAR,)), slide)))
    model, _ = posed(text, {})
    assert [model.joint(index).name for index in range(model.njnt)] == ["drawer_2_joint"]
    assert "perhaps revolute: side unclear" in text


@pytest.mark.usefixtures("stand_in")
def test_detect_writes_each_result_to_a_file_of_its_own(folder, tmp_path, capsys):
    out = tmp_path / "out"
    options = [word for name in ("--urdf", "--tree", "--picture") for word in (name, str(out))]
    assert main(["detect", str(folder), *options]) == 0
    assert {path.name.partition(".")[2] for path in out.iterdir()} == {"png", "tree.png", "urdf"}
    assert posed((out / f"{folder.name}.urdf").read_text(), {})[0].njnt == 2
    same = str(tmp_path / "same.png")
    assert main(["detect", str(folder), "--tree", same, "--picture", same]) == 1
    assert main(["detect", str(folder), "--urdf", str(folder / "camera.json")]) == 1
    errors = capsys.readouterr().err
    assert "named for two results" in errors
    assert "belongs to a frame's input" in errors


def test_a_tracked_parts_urdf_holds_as_it_opens_and_has_the_frames_of_tf():
    wall, tracker = Wall([door := Front((0, 0), (0.5, 0.6), Opens.LEFT)]), Tracker("odom")
    graphs, pose = [], facing(0.3, 0, 1.5)
    for door.position in (0, 0, 0, 0, 0.15, 0.3, 0.45, 0.6):
        graphs.append(tracker.update(*wall.look(pose), len(graphs), pose))
    (part,), (joint,) = graphs[-1].parts, graphs[-1].joints
    text = urdf(graphs[3], root_link="odom", prefix="eye/")
    _, data = posed(text, {"eye/part_1_joint": joint.position})
    link = links.part_link(part, joint)
    np.testing.assert_allclose(data.body("eye/part_1").xpos, link.position_m, atol=0.015)
    np.testing.assert_allclose(data.body("eye/part_1").xmat, link.rotation.ravel(), atol=0.02)
    np.testing.assert_allclose(data.geom_xpos[1], part.box.center_m, atol=0.015)
    np.testing.assert_allclose(data.geom_xpos[2], part.handle.position_m, atol=0.015)
