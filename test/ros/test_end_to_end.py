"""The real node, with the shipped model, on the shipped sample."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from forms import LOSSLESS, LOSSY, float_depth
from rig import REAL_NODE, Rig, messages_of

from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.io.images import read_color
from articulation_perception.io.report import graph_record
from articulation_perception.ros.messages import graph_from_message, xyz
from articulation_perception.streams.pairing import stamp_ns

EVERY_S = 0.25


@pytest.fixture(scope="module")
def sample():
    return read_frame(SAMPLE_FOLDER)


@pytest.fixture(scope="module")
def running(ros):
    with closing(Rig(f"/real_{os.getpid()}")) as rig:
        yield rig.start(REAL_NODE)


@pytest.fixture
def real(running):
    yield running
    running.unplug()


@pytest.fixture(scope="module")
def clean(running, sample):
    result = running.result_of(messages_of(sample), EVERY_S)
    running.unplug()
    assert any(joint.actionable for joint in result.joints)
    return result


def differences(expected, result):
    """Degrees and metres, (n, 2), from each joint to the joint of the nearest part."""
    rows = []
    for joint in expected:
        center_m = xyz(joint.part.box.pose.position)
        other = min(
            result.joints, key=lambda j: np.linalg.norm(xyz(j.part.box.pose.position) - center_m)
        )
        cosine = np.clip(xyz(joint.axis) @ xyz(other.axis), -1, 1)
        degrees = np.degrees(np.arccos(cosine)) if joint.type == other.type else 180
        rows.append((degrees, np.linalg.norm(xyz(joint.origin) - xyz(other.origin))))
    return np.array(rows)


def test_a_subscriber_receives_what_detect_prints(clean):
    command = [sys.executable, "-m", "articulation_perception", "detect", SAMPLE_FOLDER, "--json"]
    printed = json.loads(subprocess.check_output(command))
    received = graph_record(graph_from_message(clean))
    for ours, theirs in zip(received["parts"], printed["parts"], strict=True):
        for key in ("id", "class", "score", "handle", "grip", "cut_off"):
            assert ours[key] == theirs[key]
    for ours, theirs in zip(received["joints"], printed["joints"], strict=True):
        theirs["type_probabilities"].setdefault("fixed", 0.0)
        assert ours == theirs


@pytest.mark.parametrize("form", LOSSLESS)
def test_a_lossless_form_gives_the_same_joints(clean, real, sample, form):
    result = real.result_of(LOSSLESS[form](sample), EVERY_S)
    assert len(result.joints) == len(clean.joints)
    assert (differences(clean.joints, result) < (1, 0.01)).all()


@pytest.mark.parametrize("form", LOSSY)
def test_a_lossy_form_gives_nearly_the_same_joints(clean, real, sample, form):
    result = real.result_of(LOSSY[form](sample), EVERY_S)
    actionable = [joint for joint in clean.joints if joint.actionable]
    assert (np.median(differences(actionable, result), axis=0) < (2, 0.015)).all()


def test_millimetres_sent_as_metres_are_refused_until_the_unit_is_given(clean, real, sample):
    messages = float_depth(replace(sample, depth_m=sample.depth_m * 1000))
    started_ns = time.time_ns()
    assert "depth/image" in real.complaint("depth_unit_m", messages)
    assert all(stamp_ns(result.header.stamp) < started_ns for result in real.results)
    assert real.set_parameter("depth_unit_m", 0.001).successful
    result = real.result_of(messages, EVERY_S)
    assert real.set_parameter("depth_unit_m", 0.0).successful
    assert (differences(clean.joints, result) < (1, 0.01)).all()


def test_the_demo_prints_joints_and_saves_a_picture(clean, sample, tmp_path):
    picture = tmp_path / "demo.png"
    command = [sys.executable, "-m", "articulation_perception.ros.demo", "--picture", picture]
    printed = subprocess.check_output(command, text=True)
    assert printed.count("revolute") + printed.count("prismatic") == len(clean.joints)
    assert (read_color(picture) != sample.color_rgb).any()
