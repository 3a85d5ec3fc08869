"""The lifecycle, the service, parameters and Ctrl-C."""

import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from articulation_perception.srv import Detect
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from rclpy.time import Time
from rig import COLOR, REAL_NODE, messages_of, origin_m
from stand_in import SCORE, square_frame, square_m

from articulation_perception.ros.messages import xyz
from articulation_perception.streams.pairing import stamp_ns


@pytest.fixture
def messages():
    return messages_of(square_frame())


def change(rig, label):
    request = ChangeState.Request(transition=Transition(label=label))
    return rig.call(ChangeState, "change_state", request).success


def state(rig):
    return rig.call(GetState, "get_state", GetState.Request()).current_state.label


def test_it_starts_by_itself_and_lets_go_of_the_camera_when_deactivated(rig, messages):
    rig.start().result_of(messages)
    assert state(rig) == "active"
    assert change(rig, "deactivate")
    rig.until(lambda: not rig.node.count_subscribers(COLOR))
    assert "not active" in rig.call(Detect, "detect", Detect.Request()).message
    for label in ("cleanup", "configure", "activate"):
        assert change(rig, label)
    assert rig.result_of(messages).joints


def test_a_reactivated_node_waits_for_the_frame_still_in_the_detector(rig, messages):
    def frames_wait():
        return int(rig.status.figures.get("frames passed over", 0)) > 0

    rig.start(model="hangs").until(frames_wait, lambda: rig.send(messages))
    assert change(rig, "deactivate")
    rig.complaint("not active")
    assert change(rig, "activate")
    rig.until(lambda: frames_wait() or "at once" in rig.log, lambda: rig.send(messages))
    assert "at once" not in rig.log


def test_without_autostart_it_waits_and_survives_a_wrong_transition(rig, messages):
    rig.start(autostart=False).complaint("not active", messages)
    assert state(rig) == "unconfigured"
    wrong = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_ACTIVATE))
    rig.request(ChangeState, "change_state", wrong)
    rig.until(lambda: "[ERROR]" in rig.log)
    assert not rig.results
    assert change(rig, "configure")
    assert change(rig, "activate")
    assert rig.result_of(messages).joints


def test_a_missing_model_fails_configure(rig):
    rig.start(REAL_NODE, autostart=False, model="/no/such/model")
    assert not change(rig, "configure")
    rig.complaint("/no/such/model")
    assert state(rig) == "unconfigured"


@pytest.mark.parametrize(
    ("parameters", "text"),
    [
        ({"model": "/no/such/model"}, "/no/such/model"),
        ({"camera": "webcam"}, "one of realsense, zed"),
        ({"min_score": 7.0}, "min_score"),
        ({"continuous": 3}, "continuous"),
    ],
)
def test_a_bad_start_ends_with_one_line(rig, parameters, text):
    rig.start(REAL_NODE, **parameters)
    assert rig.process.wait() == 1
    assert text in rig.log.splitlines()[-1]
    assert "Traceback" not in rig.log


def test_on_request_it_answers_for_a_frame_after_the_request(rig, messages):
    rig.start(continuous=False).complaint("only on request", messages)
    rig.spin(0.3)
    assert not rig.results
    answers = [rig.request(Detect, "detect", Detect.Request(timeout=60.0)) for _ in range(2)]
    rig.spin(0.3)
    assert not any(answer.done() for answer in answers)
    moved = messages_of(square_frame(2.5))
    rig.until(lambda: all(answer.done() for answer in answers), lambda: rig.send(moved))
    for answer in answers:
        assert answer.result().success
        np.testing.assert_allclose(origin_m(answer.result().graph), square_m(2.5), atol=0.01)


def test_a_request_passes_over_frames_stamped_too_early(rig, messages):
    rig.start().result_of(messages)
    soon_ns = time.time_ns() + 500_000_000
    request = Detect.Request(not_before=Time(nanoseconds=soon_ns).to_msg(), timeout=60.0)
    answer = rig.call(Detect, "detect", request, lambda: rig.send(messages))
    assert stamp_ns(answer.graph.header.stamp) >= soon_ns


def test_a_request_that_cannot_be_met_says_why(rig):
    rig.start().complaint("nobody publishes")
    answer = rig.call(Detect, "detect", Detect.Request(timeout=0.1))
    assert not answer.success
    assert "nobody publishes" in answer.message
    assert "timeout must" in rig.call(Detect, "detect", Detect.Request(timeout=-1.0)).message


def test_parameters_change_while_it_runs_and_bad_values_are_refused(rig, messages):
    assert rig.start().result_of(messages).joints
    assert rig.set_parameter("min_score", SCORE + 0.05).successful
    assert not rig.result_of(messages).joints
    for name, value in (("min_score", 2), ("min_score", "low"), ("up", "north"), ("model", "x")):
        assert name in rig.set_parameter(name, value).reason
    assert rig.set_parameter("min_score", 0).successful
    assert rig.set_parameter("up", "left").successful
    assert xyz(rig.result_of(messages).joints[0].axis).tolist() == [-1, 0, 0]

    request = DescribeParameters.Request(names=["max_skew_s"])
    (descriptor,) = rig.call(DescribeParameters, "describe_parameters", request).descriptors
    assert "Seconds" in descriptor.description
    assert descriptor.floating_point_range[0].to_value == 2


@pytest.mark.parametrize(
    ("model", "text"), [("never_loads", "loading"), ("hangs", "in work"), ("slow", "publishing")]
)
def test_ctrl_c_exits_0_without_waiting_for_work_that_takes_an_hour(rig, messages, model, text):
    rig.start(model=model).complaint(text, messages)
    files = [Path(file.path) for file in psutil.Process(rig.process.pid).open_files()]
    own_memory = [file for file in files if file.match("/dev/shm/*_el") and "port" not in file.name]
    assert rig.interrupt() == 0
    assert "Traceback" not in rig.log
    assert not any(file.exists() for file in own_memory)
