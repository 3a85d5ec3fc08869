"""Every silence has its cause on /diagnostics and in the log."""

import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rig import BEST_EFFORT, COLOR, DEPTH, INFO, REAL_NODE, messages_of
from stand_in import square_frame

from articulation_perception.ros.topics import FollowedTopic


@pytest.fixture
def messages():
    return messages_of(square_frame())


def test_wrong_topic_names_the_similar_ones_even_while_the_model_loads(rig, messages):
    messages["depth/image_raw"] = messages.pop(DEPTH)
    space = rig.namespace
    start = f"{DEPTH}: nobody publishes {space}/{DEPTH} (similar topics: {space}/depth/image_raw"
    rig.start(model="never_loads")
    rig.complaint(f"{DEPTH}: nobody publishes", messages, lambda line: line.startswith(start))
    assert rig.status.level == DiagnosticStatus.ERROR


def test_no_camera_info_even_when_simulated_time_stands_still(rig, messages):
    del messages[INFO]
    rig.start(use_sim_time=True)
    rig.complaint(f"{INFO}: nobody publishes", messages, lambda line: "|" not in line)
    assert rig.status.level == DiagnosticStatus.ERROR


def test_wrong_qos_names_the_parameter(rig, messages):
    name = f"qos_overrides.{rig.namespace}/{COLOR}.subscription.reliability"
    rig.advertise(messages, BEST_EFFORT)
    assert name in rig.start(**{name: "reliable"}).complaint("QoS mismatch", messages)


def test_wrong_type_and_the_right_one_later(rig, messages):
    wrong = messages | {DEPTH: messages[INFO]}
    rig.start().complaint("is sensor_msgs/msg/CameraInfo, not sensor_msgs/msg/Image", wrong)
    rig.unplug()
    assert rig.result_of(messages).joints


def test_stamp_skew_is_measured_and_can_be_allowed(rig, messages):
    depth = {DEPTH: messages.pop(DEPTH)}
    # A second apart, so that no older colour picture has the depth's stamp.
    stamps_ns = count(10**9, 10**9)

    def send():
        rig.send(depth, rig.send(messages, next(stamps_ns)) - 200_000_000)

    line = "do not pair: depth is stamped -0.200 s"
    rig.start().until(lambda: line in rig.status.message, send)
    assert not rig.results
    assert rig.set_parameter("max_skew_s", 0.3).successful
    rig.until(lambda: rig.results, send)


def test_unaligned_depth_is_refused_with_the_drivers_switch(rig, messages):
    messages[DEPTH].header.frame_id = "depth_optical"
    remaps = [f"{COLOR}:=rgb/image", f"{DEPTH}:=range/image"]
    renamed = {"rgb/image": messages[COLOR], "range/image": messages[DEPTH], INFO: messages[INFO]}
    line = rig.start(remaps=remaps, camera="realsense").complaint("not aligned", renamed)
    assert "(align_depth.enable:=true)" in line
    assert "'depth_optical', not 'camera_optical'" in line
    assert not rig.results


def test_a_frame_not_named_optical_is_a_warning_until_its_axes_are_given(rig):
    messages = messages_of(square_frame(), "camera_link")
    rig.start().complaint("'camera_link' is not named optical", messages)
    assert rig.status.level == DiagnosticStatus.WARN
    assert rig.set_parameter("optical_frame", "lens").successful
    assert rig.result_of(messages).header.frame_id == "lens"
    rig.until(lambda: rig.status.level == DiagnosticStatus.OK, lambda: rig.send(messages))


def test_depth_that_looks_like_another_unit_is_a_warning_until_the_unit_is_given(rig, messages):
    rig.start(depth_unit_m=0.005).complaint("another unit, set depth_unit_m", messages)
    assert rig.status.level == DiagnosticStatus.WARN
    assert rig.set_parameter("depth_unit_m", 0.001).successful
    rig.until(lambda: rig.status.level == DiagnosticStatus.OK, lambda: rig.send(messages))


def test_figures_while_all_is_well_and_one_line_when_the_camera_stops(rig, messages):
    rig.start().until(lambda: rig.status.message == "publishing joints", lambda: rig.send(messages))
    figures = rig.status.figures
    assert (figures["back end"], figures["parts"], figures["frames refused"]) == (
        "stand-in",
        "1",
        "0",
    )
    assert {"pairs, Hz", "results, Hz", "frames passed over", "stamp to result, ms"} < set(figures)
    rig.until(lambda: rig.log.splitlines()[-1].count("is advertised, but nothing has come") == 2)
    log = rig.log
    rig.spin(2.5)
    assert rig.log == log


@pytest.mark.parametrize(
    ("color", "status", "text"), [(COLOR, 0, "gives results"), ("no", 1, "similar")]
)
def test_doctor_checks_a_live_camera(rig, messages, color, status, text):
    command = [sys.executable, "-m", "articulation_perception", "doctor", "--color", color]
    command += ["--namespace", rig.namespace, "--seconds", "10"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as doctor:
        while doctor.poll() is None:
            rig.send(messages)
            rig.spin(0.3)
        report = doctor.stdout.read()
    assert text in report, report
    assert doctor.returncode == status
    assert not rig.results


def test_a_package_that_is_missing_points_to_the_environment(rig, monkeypatch, tmp_path):
    (tmp_path / "rosbags.py").write_text("raise ImportError('no rosbags')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert rig.start(REAL_NODE).process.wait() == 1
    assert "no rosbags: activate the Python environment" in rig.log and "Traceback" not in rig.log


@pytest.mark.parametrize(
    ("published", "quiet_s", "blamed"),
    [([], 2.9, False), ([], 3.5, True), (["Image"], 1.5, False), (["Image"], 2.5, True)],
)
def test_waits_for_discovery_only_while_no_camera_is_in_sight(published, quiet_s, blamed):
    node = SimpleNamespace(
        get_topic_names_and_types=lambda: [("/x", [f"sensor_msgs/msg/{k}"]) for k in published],
        count_publishers=lambda topic: 1,
        resolve_topic_name=lambda name: "/node",
    )
    topic = FollowedTopic(node, INFO, lambda: [INFO], print, print)
    topic.rate = SimpleNamespace(quiet_s=quiet_s)
    assert ("nobody publishes" in (topic.why_silent() or "")) == blamed
