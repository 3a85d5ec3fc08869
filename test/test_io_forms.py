"""Depth, intrinsics and poses as other programs save them."""

import json
from dataclasses import replace

import cv2
import message_parts as parts
import numpy as np
import pytest
from PIL import Image

from articulation_perception.errors import InputError
from articulation_perception.frame import Camera
from articulation_perception.geometry.scale import doubted_if_odd
from articulation_perception.io.frames import read_camera, read_frame
from articulation_perception.io.images import read_depth
from articulation_perception.io.sources import read_pose
from articulation_perception.streams.axes import rotation_from_xyzw

CALIBRATION = """image_width: {c.width}
image_height: {c.height}
camera_name: Küche
camera_matrix: {{rows: 3, cols: 3, data: {k}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {d}}}
projection_matrix: {{rows: 3, cols: 4, data: {p}}}
"""
ECHO = """header:
  frame_id: optical
height: {c.height}
width: {c.width}
distortion_model: plumb_bob
d: {d}
k: {k}
p: {p}
binning_x: 0
roi: {{x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}}
---
"""
TEXTS = {
    "calibration.yaml": CALIBRATION,
    "ros2 echo.yaml": ECHO,
    "ros1 echo.txt": ECHO.replace("\nk:", "\nK:").replace("\nd:", "\nD:").replace("\np:", "\nP:"),
    "open3d.JSON": '{{"width": {c.width}, "height": {c.height}, "intrinsic_matrix": {columns}}}',
}


def text_of(name, camera, d=(0, 0, 1e-05, 0, 0)):
    k = parts.matrix(camera)
    p, columns = np.c_[k, np.zeros(3)].ravel().tolist(), k.T.ravel().tolist()
    return TEXTS[name].format(c=camera, k=k.ravel().tolist(), p=p, d=list(d), columns=columns)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_camera_reads_back_from_each_format(tmp_path, name, encoding):
    rng = np.random.default_rng(0)
    for _ in range(5):
        camera = Camera(*rng.integers(100, 4000, 2).tolist(), *rng.uniform(1, 99, 4).tolist())
        (tmp_path / name).write_text(text_of(name, camera), encoding, newline="\r\n")
        assert read_camera(tmp_path / name) == camera


@pytest.mark.parametrize("name", TEXTS)
def test_intrinsics_cut_anywhere_are_right_or_refused(tmp_path, frame, name):
    text = text_of(name, frame.camera)
    for length in range(0, len(text), 3):
        (tmp_path / name).write_text(text[:length], "utf-8")
        try:
            assert read_camera(tmp_path / name) == frame.camera
        except InputError as error:
            assert name in str(error) and "\n" not in str(error)


def test_an_open3d_matrix_typed_by_rows_is_refused(tmp_path, frame):
    rows = parts.matrix(frame.camera).ravel().tolist()
    content = {"width": 320, "height": 240, "intrinsic_matrix": rows}
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="column by column"):
        read_camera(tmp_path / "a.json")


def test_a_camera_info_s_distortion_is_undone(folder, frame):
    d = (0.3, -0.1, 0.002, 0.001, 0)
    frame = replace(frame, depth_m=np.linspace(np.ones(240), np.full(240, 3), 320).T.astype("f4"))
    raw = parts.distorted(frame, d)
    for name in ("camera.json", "color.jpg", "depth.png"):
        (folder / name).unlink()
    Image.fromarray(raw.color_rgb).save(folder / "Color.PNG")
    np.save(folder / "depth.npy", raw.depth_m)
    (folder / "camera.yaml").write_text(text_of("calibration.yaml", frame.camera, d), "utf-8")
    read, middle = read_frame(folder), np.s_[30:-30, 30:-30]
    assert np.abs(raw.depth_m - frame.depth_m)[middle].max() > 0.04
    np.testing.assert_allclose(read.depth_m[middle], frame.depth_m[middle], atol=0.01)
    assert np.abs(read.color_rgb.astype(int) - frame.color_rgb)[middle].mean() < 0.5


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("é.png", "u2")]
    + [("é.tiff", dtype) for dtype in ("u2", "f4", "f8")]
    + [("é.npy", dtype) for dtype in ("u2", ">u2", "i8", "f4", "f8")],
)
def test_each_form_of_depth_gives_the_same_metres(tmp_path, name, dtype):
    depth_mm = np.random.default_rng(0).integers(0, 9000, (40, 50))
    depth_mm[0, :3] = 0
    values = (depth_mm / 1000 if "f" in dtype else depth_mm).astype(dtype)
    if "f" in dtype:
        values[0, :3] = np.nan, np.inf, -1
    if name.endswith(".npy"):
        np.save(tmp_path / name, np.asfortranarray(values[..., None]))
    else:
        (tmp_path / name).write_bytes(cv2.imencode(name[1:], values)[1])
    np.testing.assert_allclose(read_depth(tmp_path / name), depth_mm / 1000, rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones((40, 50), np.uint8), "8-bit"),
        (np.ones((40, 50, 3)), "a colour picture"),
        (np.ones((2, 40, 50)), r"\(2, 40, 50\)"),
        (np.array([{"depth": 1}]), "array of numbers"),
        (np.linspace(0, 255, 2000).reshape(40, 50).astype(np.uint16), "stretched"),
        (np.linspace(0, 1, 2000).reshape(40, 50), "stretched"),
    ],
)
def test_an_array_that_is_not_depth_is_refused_with_the_cause(tmp_path, values, cause):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InputError, match=cause):
        read_depth(tmp_path / "a.npy")


@pytest.mark.parametrize("delimiter", [" ", "\t", ", "])
def test_any_pose_reads_back_rigid(tmp_path, delimiter):
    rng, pose = np.random.default_rng(0), np.eye(4)
    for _ in range(10):
        pose[:3] = np.c_[rotation_from_xyzw(*rng.normal(size=4)), rng.normal(size=3)]
        np.savetxt(tmp_path / "a", pose, "%.4f", delimiter, "\r\n", encoding="utf-8-sig")
        read = read_pose(tmp_path / "a")
        np.testing.assert_allclose(read, pose, atol=2e-4)
        np.testing.assert_allclose(read[:3, :3] @ read[:3, :3].T, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (np.full((4, 4), -np.inf), "tracking was lost"),
        (np.diag([1, 1, -1, 1]), "not a rigid motion"),
        (np.diag([2, 2, 2, 1]), "not a rigid motion"),
        (np.eye(4) + np.eye(4, k=-3), "not a rigid motion"),
        (np.eye(3), "16 numbers"),
    ],
)
def test_what_is_no_pose_is_refused(tmp_path, pose, cause):
    np.savetxt(tmp_path / "a", pose)
    with pytest.raises(InputError, match=cause):
        read_pose(tmp_path / "a")


@pytest.mark.parametrize(
    ("scale", "cut_off", "actionable"),
    [(1, False, True), (2, False, True), (4, False, False), (0.1, False, False), (0.1, True, True)],
)
def test_furniture_of_an_odd_size_is_not_acted_on(graph, scale, cut_off, actionable):
    scaled = (
        replace(part, box=replace(part.box, size_m=scale * part.box.size_m), cut_off=cut_off)
        for part in graph.parts
    )
    joints = doubted_if_odd(replace(graph, parts=tuple(scaled))).joints
    assert [joint.actionable for joint in joints] == [actionable] * 2
