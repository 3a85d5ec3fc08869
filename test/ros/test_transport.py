"""Whatever the publishers do, results keep coming."""

import os
import shutil
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from forms import compressed_color
from lifecycle_msgs.srv import GetState
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rig import (
    BEST_EFFORT,
    COLOR,
    DEPTH,
    FRAME_ID,
    INFO,
    LATCHED,
    RELIABLE,
    messages_of,
    origin_m,
)
from soak import malformed, soak
from stand_in import CAMERA, square_frame, square_m

from articulation_perception.ros.session import MIN_FREE_SHARED_BYTES, use_shipped_dds_profile
from articulation_perception.streams.cameras import DRIVERS
from articulation_perception.streams.pairing import stamp_ns

SECOND = 1_000_000_000
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"

needs_the_profile = pytest.mark.skipif(
    shutil.disk_usage("/dev/shm").free < 2 * MIN_FREE_SHARED_BYTES, reason="/dev/shm is small"
)


def assert_sees_square(result, depth_m=1.5):
    np.testing.assert_allclose(origin_m(result), square_m(depth_m), atol=0.01)


def start_with_long_queue(rig):
    """So that no colour picture is overwritten while a busy machine holds the node up."""
    return rig.start(**{f"qos_overrides.{rig.namespace}/{COLOR}.subscription.depth": 100})


def test_follows_a_camera_that_starts_late_and_restarts_with_other_reliability(rig):
    rig.start().complaint("nobody publishes")
    for depth_m, qos in ((1.0, BEST_EFFORT), (2.0, RELIABLE), (3.0, BEST_EFFORT)):
        messages = messages_of(square_frame(depth_m))
        rig.unplug()
        rig.advertise(messages, qos)
        assert_sees_square(rig.result_of(messages), depth_m)
        reliability = qos.reliability.name.lower()
        rig.until(
            lambda wanted=reliability: wanted in rig.status.figures[COLOR],
            lambda messages=messages: rig.send(messages),
        )


def test_qos_overrides_win_over_the_publisher(rig):
    override = f"qos_overrides.{rig.namespace}/{COLOR}.subscription"
    rig.start(**{f"{override}.reliability": "best_effort", f"{override}.depth": 7})
    assert_sees_square(rig.result_of(messages_of(square_frame())))
    (subscription,) = rig.node.get_subscriptions_info_by_topic(COLOR)
    assert subscription.qos_profile.reliability == BEST_EFFORT.reliability


def test_compressed_pictures_are_found_under_either_name(rig):
    rig.start().complaint("nobody publishes")
    messages = compressed_color("png", square_frame())
    assert_sees_square(rig.result_of(messages))
    rig.unplug()
    messages[COLOR] = messages.pop(f"{COLOR}/compressed")
    assert_sees_square(rig.result_of(messages))


def test_camera_info_latched_before_the_node_started_also_serves_a_restarted_camera(rig):
    messages = messages_of(square_frame())
    info = {INFO: messages.pop(INFO)}
    rig.advertise(info, LATCHED)
    rig.send(info, time_ns=1)
    assert_sees_square(rig.start().result_of(messages))
    rig.unplug(COLOR, DEPTH)
    assert_sees_square(rig.result_of(messages))


def test_a_single_frame_waits_for_slow_camera_info(rig):
    messages = messages_of(square_frame())
    rig.advertise(messages)
    rig.start().complaint("nothing has come")
    rig.await_matches()
    time_ns = rig.send({topic: messages[topic] for topic in (COLOR, DEPTH)})
    rig.spin(0.3)
    rig.send({INFO: messages[INFO]})
    assert_sees_square(rig.until(lambda: rig.result_at(time_ns)))


def test_camera_info_that_changes_is_followed(rig):
    rig.start()
    for camera in (CAMERA, replace(CAMERA, fx=200.0, fy=200.0), CAMERA.resized(200, 100)):
        messages = messages_of(square_frame(camera=camera))
        # The first frame may overtake its own info.
        rig.result_of(messages)
        assert_sees_square(rig.result_of(messages))


def test_a_restarted_camera_is_not_read_with_its_old_info(rig):
    rig.start().result_of(messages_of(square_frame()))
    rig.unplug()
    zoomed = messages_of(square_frame(camera=replace(CAMERA, fx=200.0, fy=200.0)))
    rig.advertise(zoomed)
    rig.complaint(f"{INFO} is advertised", {topic: zoomed[topic] for topic in (COLOR, DEPTH)})
    rig.result_of(zoomed)
    for result in rig.results:
        assert_sees_square(result)


def test_no_frame_is_lost_after_a_jump_in_time(rig):
    messages = messages_of(square_frame())
    rig.start().result_of(messages)
    for start_ns in (100 * SECOND, 100 * SECOND, 5 * SECOND, 10_000 * SECOND):
        rig.results.clear()
        for time_ns in range(start_ns, start_ns + SECOND // 10, SECOND // 30):
            rig.send(messages, time_ns)
            rig.until(lambda time_ns=time_ns: rig.result_at(time_ns))
        # The bag ends between a colour picture and its depth.
        rig.send({COLOR: messages[COLOR]}, start_ns + SECOND)


def test_depth_that_arrives_much_later_meets_its_own_colour(rig):
    messages = messages_of(square_frame())
    start_with_long_queue(rig).result_of(messages)
    first_ns = time.time_ns() + SECOND
    for number in range(22):
        rig.send({COLOR: messages[COLOR]}, first_ns + number * SECOND // 30)
        rig.spin(0.03)
    rig.send({DEPTH: messages_of(square_frame(2.0))[DEPTH]}, first_ns + SECOND // 30)
    assert_sees_square(rig.until(lambda: rig.result_at(first_ns + SECOND // 30)), 2.0)


def test_colour_at_500_hz_pairs_with_late_depth_at_30_hz(rig):
    messages = messages_of(square_frame())
    start_with_long_queue(rig).result_of(messages)
    depth_ns = time.time_ns() + SECOND
    for offset_ms in range(-17, 100, 2):
        rig.send({COLOR: messages[COLOR]}, depth_ns + offset_ms * 1_000_000)
        rig.spin(0.002)
    rig.results.clear()
    rig.send({DEPTH: messages[DEPTH]}, depth_ns)
    result = rig.until(
        lambda: [r for r in rig.results if stamp_ns(r.header.stamp) > depth_ns - SECOND // 2]
    )[0]
    assert abs(stamp_ns(result.header.stamp) - depth_ns) <= SECOND // 20


def test_a_slow_detector_skips_to_the_newest_frame(rig):
    messages = messages_of(square_frame())
    rig.start(model="slow").result_of(messages)
    sent = []
    for _ in range(40):
        sent.append(rig.send(messages))
        rig.spin(0.005)
    rig.until(lambda: rig.result_at(sent[-1]))
    assert 1 <= sum(rig.result_at(time_ns) is not None for time_ns in sent) < len(sent) / 2


def test_the_rate_limit_holds_until_it_is_lifted(rig):
    messages = messages_of(square_frame())
    rig.start().result_of(messages)
    assert rig.set_parameter("max_rate_hz", 0.001).successful
    sent = []
    for _ in range(10):
        sent.append(rig.send(messages))
        rig.spin(0.03)
    assert rig.result_at(*sent) is None
    assert rig.set_parameter("max_rate_hz", 0).successful
    assert_sees_square(rig.result_of(messages))


def test_no_malformed_message_stops_the_node_or_gives_a_joint(rig):
    messages = messages_of(square_frame())
    rig.start().result_of(messages)
    for bad in malformed(square_frame()):
        time_ns = rig.send(bad)
        rig.spin(0.05)
        assert_sees_square(rig.result_of(messages))
        # Good pictures may be read with a neighbouring frame's good info.
        has_bad_info = not bad[INFO].k.any() or np.isnan(bad[INFO].d).any()
        assert has_bad_info or rig.result_at(time_ns) is None


@pytest.mark.parametrize("number", [-2, -1], ids=["focal length", "distortion"])
def test_malformed_camera_info_gives_no_joint(rig, number):
    assert INFO in rig.start().complaint("frames are refused", malformed(square_frame())[number])
    assert not rig.results


def test_bytes_that_are_no_message_cost_only_their_frame(rig):
    messages = messages_of(square_frame())
    rig.start().result_of(messages)
    data = serialize_message(messages[COLOR])
    for garbage in (data.replace(b"camera", b"\xffamera"), data[:40]):
        rig.send_bytes(COLOR, garbage)
        assert_sees_square(rig.result_of(messages))
    rig.complaint("unreadable message", messages)


def test_a_message_with_padding_after_it_is_read(rig):
    messages = messages_of(square_frame())
    rig.advertise(messages)
    color = messages.pop(COLOR)

    def send():
        color.header.stamp = Time(nanoseconds=rig.send(messages)).to_msg()
        rig.send_bytes(COLOR, serialize_message(color) + bytes(16))

    assert_sees_square(rig.start().until(lambda: rig.results, send)[0])


@needs_the_profile
def test_a_service_waits_for_a_caller_that_it_has_yet_to_discover(rig, monkeypatch):
    monkeypatch.delenv(PROFILE, raising=False)
    # With this QoS its requests arrive, but the reader of its answers is never matched.
    caller = rig.node.create_client(
        GetState, "articulation_perception/get_state", qos_profile=LATCHED
    )
    rig.start().call(GetState, "get_state", GetState.Request())
    asked_s = time.monotonic()
    caller.call_async(GetState.Request())
    rig.until(lambda: "client will not receive response" in rig.log)
    # Discovery repeats itself once a second.
    assert time.monotonic() - asked_s > 2
    assert_sees_square(rig.result_of(messages_of(square_frame())))


@needs_the_profile
@pytest.mark.parametrize("chosen", ["", "DEFAULT"])
def test_dds_has_room_for_whole_pictures_unless_its_transports_are_chosen(rig, monkeypatch, chosen):
    monkeypatch.delenv(PROFILE, raising=False)
    if chosen:
        monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", chosen)
    assert_sees_square(rig.start().result_of(messages_of(square_frame())))
    # It also maps the camera's segments, but holds a lock only on its own.
    held = [each.path for each in psutil.Process(rig.process.pid).open_files()]
    segments = [Path(path.removesuffix("_el")) for path in held if path.endswith("_el")]
    assert (max(path.stat().st_size for path in segments) > 16e6) == (not chosen)


@pytest.mark.parametrize(("own", "free_bytes"), [("mine.xml", 2**40), (None, 64 * 2**20)])
def test_the_users_dds_profile_stays_and_a_small_dev_shm_is_spared(monkeypatch, own, free_bytes):
    monkeypatch.setattr(os, "environ", {PROFILE: own} if own else {})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_bytes))
    use_shipped_dds_profile()
    assert os.environ.get(PROFILE) == own


def test_a_bug_in_the_detector_costs_only_that_frame(rig):
    frame = square_frame()
    black = replace(frame, color_rgb=np.zeros_like(frame.color_rgb))
    rig.start().complaint("ZeroDivisionError", messages_of(black))
    assert_sees_square(rig.result_of(messages_of(frame)))


def test_two_cameras_in_two_namespaces(new_rig):
    rigs = {1.0: new_rig().start(), 2.0: new_rig().start()}
    for _ in range(3):
        for depth_m, rig in rigs.items():
            rig.result_of(messages_of(square_frame(depth_m)))
    for depth_m, rig in rigs.items():
        for result in rig.results:
            assert_sees_square(result, depth_m)


@pytest.mark.parametrize(
    ("camera", "color", "depth", "info"),
    [
        (
            "realsense",
            "camera/camera/color/image_raw",
            "camera/camera/aligned_depth_to_color/image_raw",
            "camera/camera/color/camera_info",
        ),
        (
            "zed",
            "zed/zed_node/rgb/image_rect_color",
            "zed/zed_node/depth/depth_registered",
            "zed/zed_node/rgb/camera_info",
        ),
        (
            "zed",
            "zed/zed_node/rgb/color/rect/image",
            "zed/zed_node/depth/depth_registered",
            "zed/zed_node/rgb/color/rect/camera_info",
        ),
        ("orbbec", "camera/color/image_raw", "camera/depth/image_raw", "camera/color/camera_info"),
        ("oak", "oak/rgb/image_raw", "oak/stereo/image_raw", "oak/rgb/camera_info"),
        ("kinect", "rgb/image_raw", "depth_to_rgb/image_raw", "rgb/camera_info"),
        ("gazebo", "rgbd_camera/image", "rgbd_camera/depth_image", "rgbd_camera/camera_info"),
    ],
)
def test_each_driver_needs_only_its_name(rig, camera, color, depth, info):
    messages = messages_of(square_frame(), DRIVERS[camera].frame)
    renamed = {info: messages[INFO], color: messages[COLOR], depth: messages[DEPTH]}
    result = rig.start(camera=camera).result_of(renamed)
    right, down, forward = square_m()
    expected_m = (forward, -right, -down) if camera == "gazebo" else (right, down, forward)
    assert result.header.frame_id == DRIVERS[camera].frame
    np.testing.assert_allclose(origin_m(result), expected_m, atol=0.01)


def test_remapped_pictures_find_their_camera_info_and_lend_stamp_and_frame(rig):
    messages = messages_of(square_frame())
    rig.start(remaps=[f"{COLOR}:=eye/rgb", f"{DEPTH}:=eye/range"])
    sent = []

    def send():
        sent.append(rig.send({"eye/camera_info": messages[INFO], "eye/rgb": messages[COLOR]}))
        rig.send({"eye/range": messages[DEPTH]}, sent[-1] + 1000)

    result = rig.until(lambda: rig.results, send)[0]
    assert stamp_ns(result.header.stamp) in sent
    assert result.header.frame_id == FRAME_ID
    assert result.joints[0].part.last_seen == result.header.stamp


def test_short_soak(rig):
    rig.start(model="slow")
    figures = soak(rig, square_frame(camera=CAMERA.resized(640, 480)), seconds=15)
    assert figures["results after each upset"]
    # Keeping one frame in five would add 80 MB.
    assert figures["memory growth, MB"] < 40
