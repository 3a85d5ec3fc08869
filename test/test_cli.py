import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from articulation_perception.cli import detect
from articulation_perception.cli.main import main
from articulation_perception.cli.modules import modules_with
from articulation_perception.drawing.colors import JOINT_COLORS
from articulation_perception.errors import ModelError
from articulation_perception.frame import UP_CAMERA
from articulation_perception.io.frames import read_color
from articulation_perception.joint import JointType

ROOT = Path(__file__).parents[1]


@pytest.fixture
def command(stand_in, capsys):
    """Runs the command line on the stand-in; gives the status and the lines of both streams."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *(text.splitlines() for text in capsys.readouterr())

    return run


def python(*words, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, *words], cwd=ROOT, text=True, check=False, **streams)


def test_the_version_is_that_of_package_xml():
    version = re.search("<version>(.*)</version>", (ROOT / "package.xml").read_text())[1]
    printed = python("-m", "articulation_perception", "--version").stdout
    assert printed == f"articulation-perception {version}\n"


def test_every_command_is_listed_and_none_imports_anything_heavy_for_help():
    modules = (ROOT / "articulation_perception" / "cli").glob("*.py")
    assert {
        path.stem.rstrip("_").replace("_", "-")
        for path in modules
        if "def run(" in path.read_text()
    } == set(modules_with("run"))
    imports = python("-X", "importtime", "-m", "articulation_perception", "--help").stderr
    imported = {line.rpartition(" ")[2] for line in imports.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "mujoco", "rclpy", "openvino", "scipy"}


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    script = (
        "from articulation_perception.cli import console, detect, main;"
        "detect.run = lambda _: console.say('a result'); exit(main.main(['detect', '.']))"
    )
    with os.fdopen(writer, "w") as pipe:
        result = python("-c", script, stdout=pipe)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.parametrize(
    ("error", "status", "endings"),
    [
        (KeyboardInterrupt(), 130, []),
        (ModelError("tiny: no such model"), 1, ["tiny: no such model"]),
        (ModuleNotFoundError(name="torch"), 1, ["pip install '.[train]'"]),
    ],
)
def test_an_expected_stop_prints_at_most_one_line(command, monkeypatch, error, status, endings):
    def stop(arguments):
        raise error

    monkeypatch.setattr(detect, "run", stop)
    got, out, err = command("detect", ".")
    assert (got, out, len(err)) == (status, [], len(endings))
    assert all(map(str.endswith, err, endings))


@pytest.mark.parametrize(
    "words",
    [
        "detect . --min-score 50",
        "detect . --min-score nan",
        "detect . --threads -1",
        "bench --size 640",
        "bench --size 9x9",
        "bench --frames 0",
    ],
)
def test_a_bad_option_is_named(command, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        command(*words.split())
    assert f"argument {words.split()[-2]}" in capsys.readouterr().err


def test_detect_prints_a_table_and_passes_its_options_on(command, stand_in, folder):
    settings = ["--min-score", 0.85, "--up", "left", "--model", "mine", "--threads", 3]
    status, out, err = command("detect", folder, *settings)
    assert (status, out[0], err) == (0, str(folder), [])
    assert [line.split()[1] for line in out[2:] if line] == ["door"]
    assert stand_in.settings == [{"model": "mine", "threads": 3, "backend": "auto"}]
    assert stand_in.frames[0].up_camera == UP_CAMERA["left"]


def test_bad_frames_get_a_line_each_and_the_others_are_processed(command, make_folder, tmp_path):
    first, cut, blank, last = map(make_folder, ["first", "cut", "blank", "last"])
    (cut / "color.jpg").write_bytes((cut / "color.jpg").read_bytes()[:2000])
    cv2.imwrite(str(blank / "depth.png"), np.zeros((240, 320), np.uint16))
    status, out, err = command("detect", first, cut, tmp_path / "gone", blank, last, "--json")
    assert (status, [json.loads(line)["frame"] for line in out]) == (1, ["first", "last"])
    causes = ["gone: No such file", "cut/color.jpg: truncated", "blank: the depth is empty"]
    assert all(cause in line for cause, line in zip(causes, err, strict=True))


@pytest.mark.parametrize(
    ("target", "written"),
    [
        ("out", {"hall.png", "Hall-2.png", "hall-2-2.png"}),
        ("out/a.jpg", {"a-hall.jpg", "a-Hall-2.jpg", "a-hall-2-2.jpg"}),
    ],
)
def test_frames_of_one_name_get_a_picture_each(command, make_folder, tmp_path, target, written):
    folders = map(make_folder, ["a/hall", "b/Hall", "hall-2"])
    assert command("detect", *folders, "--picture", tmp_path / target)[0] == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == written


@pytest.mark.parametrize(
    "target",
    ["a/color.jpg", "a/color.png", "b/../a/parts.png", "b/depth.png", "linked.png", "a.gif"],
)
def test_a_picture_never_takes_the_place_of_an_input(command, make_folder, tmp_path, target):
    folder, _ = make_folder("a"), make_folder("b")
    (folder / "depth.png").rename(tmp_path / "linked.png")
    (folder / "depth.png").symlink_to(tmp_path / "linked.png")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    status, _, (line,) = command("detect", folder, "--picture", tmp_path / target)
    assert status == 1 and target in line
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_demo_prints_a_table_and_saves_a_picture(command, stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = command("demo")
    assert status == 0 and any("revolute" in line for line in out)
    assert (read_color(out[-1].split()[-1]) != stand_in.frames[0].color_rgb).any()


def test_evaluate_counts_the_frames_that_it_leaves_out(command, labelled, make_folder, tmp_path):
    make_folder("unlabelled")
    words = ["--json", "--min-score", 0.85, "--gallery", tmp_path / "gallery"]
    status, (line,), (complaint,) = command("evaluate", "frames", tmp_path, *words)
    figures = json.loads(line)
    assert (status, figures["frames"], figures["frames_left_out"]) == (1, 1, 1)
    assert figures["recall"] == 50 and "unlabelled/truth.json" in complaint
    assert (tmp_path / "gallery" / "failures-missed.jpg").exists()


def test_evaluate_degrades_what_the_pipeline_sees(command, stand_in, labelled):
    status, out, _ = command("evaluate", "frames", labelled, "--degrade", "wide")
    assert (status, stand_in.frames[0].camera.width) == (0, 1280)
    assert ["degrade", "wide"] in map(str.split, out)


def test_bench_runs_without_the_peer(command, stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "articulation_perception.evaluation.bench_peer", None)
    status, (line,), (hint,) = command("bench", "--json", "--size", "424x240", "--frames", 13)
    figures = json.loads(line)
    assert (status, figures["frames"], figures["speedup"]) == (0, 13, None)
    assert stand_in.frames[0].depth_m.shape == (240, 424)
    assert stand_in.settings[0]["threads"] == figures["threads"] > 0
    assert ".[bench]" in hint


@pytest.fixture
def sequence(tmp_path, folder):
    """Twelve posed frames, numbered without padding. The nth is n metres along x."""
    sequence = tmp_path / "walk"
    sequence.mkdir()
    shutil.copy(folder / "camera.json", sequence)
    for index in range(12):
        for name in ("color.jpg", "depth.png"):
            shutil.copy(folder / name, sequence / f"{index}.{name}")
        np.savetxt(sequence / f"{index}.pose.txt", np.eye(4) + index * np.eye(4, k=3))
    return sequence


def test_a_sequence_comes_in_order_in_its_world_frame_with_a_video(command, sequence, tmp_path):
    (sequence / "5.depth.png").unlink()
    (sequence / "._1.color.jpg").touch()
    saving = ["--video", tmp_path / "walk.mp4", "--picture", tmp_path / "out", "--fps", 30]
    choosing = ["--start", 1, "--every", 2, "--fixed-frame", "world"]
    status, out, (line,) = command("detect", sequence, "--json", *saving, *choosing)
    results, kept = list(map(json.loads, out)), [1, 3, 7, 9, 11]
    assert status == 1 and "has no 5.depth.png" in line
    assert [(int(r["frame"]), r["joints"][0]["origin"][0] + 0.5) for r in results] == list(
        zip(kept, kept, strict=True)
    )
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"{n}.png" for n in kept}
    video = cv2.VideoCapture(str(tmp_path / "walk.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (5, 15)
    drawn = read_color(tmp_path / "out" / "1.png")
    assert np.abs(video.read()[1][..., ::-1].astype(int) - drawn).mean() < 5


@pytest.mark.parametrize("scale", [5000, 0.0002])
def test_loose_files_take_a_depth_scale_either_way_up(command, stand_in, folder, scale):
    files = [f"--{path.stem}={path}" for path in folder.iterdir()]
    status, (line,), _ = command("detect", *files, "--depth-scale", scale, "--json")
    assert (status, json.loads(line)["frame"]) == (0, "color")
    np.testing.assert_allclose(stand_in.frames[0].depth_m, 0.3)


def test_a_number_that_is_not_finite_is_never_printed(command, folder, graph):
    graph.joints[0].axis[0] = np.nan
    status, out, (line,) = command("detect", folder, "--json")
    assert (status, out) == (1, []) and "not finite" in line


def test_a_fixed_frame_is_never_made_up(command, folder):
    status, out, (line,) = command("detect", folder, "--fixed-frame", "odom")
    assert (status, out) == (1, []) and "needs poses" in line


def test_depth_in_a_doubtful_unit_gets_one_hint(command, sequence):
    status, _, (line,) = command("detect", sequence, "--depth-scale", 100)
    assert status == 0 and "--depth-scale" in line


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("detect", "give either"),
        ("detect . --color a", "give either"),
        ("detect --color a --depth b", "go together"),
        ("detect --color a b --depth c --camera d", "2 files, but --depth has 1"),
        ("detect --color 1.jpg 10.jpg --depth 10_d.png 1_d.png --camera d", "1.jpg with 10_d.png"),
        ("view . --save a.obj", "must end in"),
    ],
)
def test_options_that_do_not_fit_together_are_refused(command, capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        command(*words.split())
    assert cause in capsys.readouterr().err


def test_one_cause_does_not_fill_the_screen(command, folder):
    files = ["--color", *[folder / "color.jpg"] * 50, "--depth", *[folder / "color.jpg"] * 50]
    status, _, err = command("detect", *files, "--camera", folder / "camera.json")
    assert (status, len(err)) == (1, 21) and "50 of 50 frames" in err[-1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_nothing_half_written(
    command, monkeypatch, sequence, tmp_path, number
):
    said = []

    def stop_at_the_third(text):
        said.append(text)
        if len(said) == 3:
            handler = signal.getsignal(number)  # A background job ignores SIGINT.
            (signal.default_int_handler if number == signal.SIGINT else handler)(number, None)

    monkeypatch.setattr(detect, "say", stop_at_the_third)
    out = tmp_path / "out"
    out.mkdir()
    (out / "a.mp4").write_text("an earlier video")
    with pytest.raises(SystemExit, match=str(128 + number)):
        saving = ["--video", out / "a.mp4", "--bag", out / "bag", "--picture", out]
        sys.exit(command("detect", sequence, *saving)[0])
    assert {path.name for path in out.iterdir()} == {"0.png", "1.png", "a.mp4"}
    assert (out / "a.mp4").read_text() == "an earlier video"


@pytest.mark.parametrize(
    ("option", "target", "cause"),
    [
        ("--bag", "walk", "exists already"),
        ("--bag", "a.bag", "MCAP"),
        ("--video", "a.gif", "must end in"),
        ("--video", "linked.mp4", "a frame's input"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(
    command, stand_in, sequence, option, target, cause
):
    (sequence.parent / "linked.mp4").symlink_to(sequence / "3.depth.png")
    status, _, (line,) = command("detect", sequence, option, sequence.parent / target)
    assert (status, stand_in.settings) == (1, []) and cause in line


def test_view_needs_a_display_or_a_file(command, folder, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    status, _, (line,) = command("view", folder)
    assert status == 1 and "--save" in line


def test_view_saves_the_cloud_with_the_hinge_in_it(command, folder, frame, tmp_path):
    if not find_spec("open3d"):
        pytest.skip("Open3D is not installed")
    path = tmp_path / "Küche.ply"
    assert command("view", folder, "--save", path)[0] == 0
    body = path.read_bytes().partition(b"end_header\n")[2]
    points = np.frombuffer(body, [("xyz", "<f8", 3), ("rgb", "u1", 3)])
    assert (points["xyz"][: frame.depth_m.size, 2] == 1.5).all()
    drawn = points[frame.depth_m.size :]
    turning = np.abs(drawn["rgb"].astype(int) - JOINT_COLORS[JointType.REVOLUTE]).max(1) < 2
    on_hinge = np.linalg.norm(drawn["xyz"][:, [0, 2]] - (-0.5, 1.5), axis=1) < 0.02
    assert turning[on_hinge].all() and np.ptp(drawn["xyz"][on_hinge, 1]) > 0.59
