"""The launch files, through the real `ros2 launch`."""

import shutil

import pytest
from rig import COLOR, DEPTH, FRAME_ID, INFO, LATCHED, messages_of
from test_transforms import tf_sender

from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")


def launch(rig, name, *arguments):
    command = ("ros2", "launch", "articulation_perception", name)
    return rig.run(*command, f"namespace:={rig.namespace}", *arguments)


def assert_stops_cleanly(rig, processes):
    assert rig.interrupt() == 0
    assert rig.log.count("process has finished cleanly") == processes
    assert "Traceback" not in rig.log


def test_live_takes_a_camera_a_topic_and_a_parameter_file(rig, tmp_path):
    file = tmp_path / "my robot.yaml"
    file.write_text("/**:\n  ros__parameters:\n    optical_frame: lens\n    camera: zed\n")
    arguments = ("camera:=oak", "depth:=range", f"params_file:={file}", "use_sim_time:=true")
    launch(rig, "live.launch.py", *arguments)
    messages = messages_of(read_frame(SAMPLE_FOLDER))
    topics = {INFO: "oak/rgb/camera_info", COLOR: "oak/rgb/image_raw", DEPTH: "range"}
    result = rig.result_of({topics[name]: each for name, each in messages.items()}, every_s=0.25)
    assert result.joints
    assert result.header.frame_id == "lens"
    assert_stops_cleanly(rig, processes=1)


def test_live_takes_a_back_end_and_a_fixed_frame(rig):
    launch(rig, "live.launch.py", "backend:=cpu", "fixed_frame:=odom")
    messages, send_tf = (
        messages_of(read_frame(SAMPLE_FOLDER)),
        tf_sender(rig, "/tf_static", LATCHED),
    )
    send_tf("odom", FRAME_ID, shift_m=(10, 0, 0))
    rig.until(lambda: rig.results and rig.results[-1].joints, lambda: rig.send(messages), 0.25)
    assert rig.results[-1].header.frame_id == "odom"
    assert all(8 < joint.origin.x < 12 for joint in rig.results[-1].joints)
    assert_stops_cleanly(rig, processes=1)


def test_demo_needs_no_camera(rig):
    assert launch(rig, "demo.launch.py").until(lambda: rig.results)[0].joints
    assert_stops_cleanly(rig, processes=2)


def test_a_missing_parameter_file_stops_the_launch(rig):
    assert launch(rig, "live.launch.py", "params_file:=/no/such.yaml").process.wait() == 1
    assert "/no/such.yaml is not a file" in rig.log
