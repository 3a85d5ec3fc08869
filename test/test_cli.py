import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from articulation_perception.cli import detect
from articulation_perception.cli.main import main
from articulation_perception.cli.modules import modules_with
from articulation_perception.errors import ModelError
from articulation_perception.frame import UP_CAMERA
from articulation_perception.io.frames import read_color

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
