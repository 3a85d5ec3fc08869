"""The shipped model, on the shipped sample, which it was not trained on."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import articulation_perception
from articulation_perception.errors import InputError
from articulation_perception.evaluation.frames import evaluate_frames
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.io.frames import read_frame
from articulation_perception.io.report import graph_record
from articulation_perception.joint import Doubt
from articulation_perception.pipeline import Pipeline

SAMPLE = Path(articulation_perception.__file__).parent / "sample"


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


@pytest.fixture(scope="module")
def sample():
    return read_frame(SAMPLE)


def assert_same_joints(graph, expected, turn, within_m):
    wanted = [joint for joint in expected.joints if joint.actionable]
    assert len(wanted) >= 6
    for joint in wanted:
        twin = min(graph.joints, key=lambda j: np.linalg.norm(j.origin_m - turn @ joint.origin_m))
        assert twin.origin_m == pytest.approx(turn @ joint.origin_m, abs=within_m)
        assert twin.axis @ turn @ joint.axis > np.cos(np.radians(3))


@pytest.mark.parametrize("degrade", [None, "wide", "dim", "holes"])
def test_the_samples_joints_are_usable_and_none_is_wrong(pipeline, degrade):
    figures = evaluate_frames([SAMPLE], pipeline.detect, degrade).figures(0)
    assert figures["precision"] >= 90 and figures["usable"] >= 75 and figures["wrong"] == 0


def test_the_fast_model_finds_them_too():
    figures = evaluate_frames([SAMPLE], Pipeline("fast").detect).figures(0)
    assert figures["precision"] >= 90 and figures["usable"] >= 70 and figures["wrong"] == 0


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_camera_gives_the_same_joints_in_its_own_frame(pipeline, sample, quarters):
    color, depth, camera = sample.color_rgb, sample.depth_m, sample.camera
    for _ in range(quarters):
        color, depth = np.rot90(color, -1), np.rot90(depth, -1)
        cx, cy = camera.height - 1 - camera.cy, camera.cx
        camera = Camera(camera.height, camera.width, camera.fy, camera.fx, cx, cy)
    turned = Frame(color, depth, camera, list(UP_CAMERA.values())[quarters])
    turn = cv2.Rodrigues(np.array([0, 0, quarters * np.pi / 2]))[0]
    assert_same_joints(pipeline.detect(turned), pipeline.detect(sample), turn, 0.005)


def test_a_lower_threshold_only_adds_parts(pipeline, sample):
    usual, more = pipeline.detect(sample), pipeline.detect(sample, min_score=0)
    assert len(more.parts) > len(usual.parts)
    assert_same_joints(more, usual, np.eye(3), 1e-9)


def test_a_faint_find_is_never_actionable_whatever_the_threshold(pipeline, sample, monkeypatch):
    monkeypatch.setattr(pipeline, "calibration", replace(pipeline.calibration, score_offset=-5))
    graph = pipeline.detect(sample, min_score=0)
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        assert (Doubt.PART_UNCLEAR in joint.doubts) == (part.score < 0.7)
    assert {(), (Doubt.PART_UNCLEAR,)} <= {joint.doubts for joint in graph.joints}


def test_a_result_outlives_the_next_frame_and_inputs_are_left_alone(pipeline, sample):
    color, depth = sample.color_rgb.copy(), sample.depth_m.copy()
    graph = pipeline.detect(sample)
    record, mask = graph_record(graph), graph.parts[0].mask(640, 480)
    assert not pipeline.detect(replace(sample, color_rgb=np.full_like(color, 128))).parts
    assert graph_record(graph) == record == graph_record(pipeline.detect(sample))
    assert mask.any() and (graph.parts[0].mask(640, 480) == mask).all()
    assert (sample.color_rgb == color).all() and (sample.depth_m == depth).all()


def test_without_depth_parts_are_found_near_their_place_but_none_is_actionable(pipeline, sample):
    blind = pipeline.detect(replace(sample, depth_m=np.full_like(sample.depth_m, np.nan)))
    assert blind.joints and all(Doubt.NO_DEPTH in joint.doubts for joint in blind.joints)
    pairs = zip(blind.parts, pipeline.detect(sample).parts, strict=True)
    ratios = [guess.box.center_m[2] / true.box.center_m[2] for guess, true in pairs]
    assert 0.6 < np.median(ratios) < 1.6


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_depth_in_another_unit_is_refused(pipeline, sample, factor):
    with pytest.raises(InputError, match="another unit"):
        pipeline.detect(replace(sample, depth_m=sample.depth_m * factor))


def test_a_run_needs_no_torch_and_sends_nothing(pipeline):
    script = f"""
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess.Popen"):
        print(event, arguments)
sys.addaudithook(watch)
from articulation_perception.io.frames import read_frame
from articulation_perception.pipeline import Pipeline
assert Pipeline().detect(read_frame({str(SAMPLE)!r})).parts
print([name for name in ("torch", "scipy", "openvino_telemetry") if sys.modules.get(name)])
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert result.stdout == "[]\n"
