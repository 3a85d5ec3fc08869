"""The node's tracking. Its square is a drawer, which the camera sees from several places."""

import json
from importlib.util import find_spec
from xml.etree import ElementTree

import numpy as np
import pytest
from articulation_perception.srv import Detect
from rclpy.time import Time
from rig import FRAME_ID, LATCHED, RELIABLE, messages_of, origin_m
from sensor_msgs.msg import JointState
from stand_in import square_frame, square_m
from std_msgs.msg import String
from test_transforms import SECOND, needs_tf, tf_sender

from articulation_perception.ros.messages import xyz

needs_triggers = pytest.mark.skipif(not find_spec("std_srvs"), reason="std_srvs is not installed")
# An optical frame that looks along odom's x.
FORWARD_XYZW = (-0.5, 0.5, -0.5, 0.5)


def until_tracked(rig, messages):
    def tracked():
        return rig.results and rig.results[-1].joints and rig.results[-1]

    rig.results.clear()
    return rig.until(tracked, lambda: rig.send(messages))


def trigger(rig, name):
    from std_srvs.srv import Trigger

    return rig.call(Trigger, name, Trigger.Request())


def test_without_a_fixed_frame_ids_carry_over_and_nothing_is_fused(rig):
    rig.start(backend="cpu")
    near, far = (rig.result_of(messages_of(square_frame(depth_m))) for depth_m in (1.5, 1.6))
    assert near.joints[0].child == far.joints[0].child
    assert far.joints[0].part.tracked
    assert far.header.frame_id == FRAME_ID
    np.testing.assert_allclose(origin_m(far), square_m(1.6), atol=0.01)
    rig.until(lambda: rig.status.figures.get("back end, why") == "cpu was asked for")


@needs_triggers
def test_a_camera_that_stands_still_needs_no_tf_and_its_map_outlasts_the_node(new_rig, tmp_path):
    file, messages = tmp_path / "map.json", messages_of(square_frame())
    rig = new_rig().start(fixed_frame=FRAME_ID, map_file=file, continuous=False)
    states, descriptions = rig.listen(JointState, "joint_states"), []
    topic = "articulation_perception/robot_description"
    rig.node.create_subscription(String, topic, descriptions.append, LATCHED)
    rig.until(lambda: "on request" in rig.status.message, lambda: rig.send(messages))
    answer = rig.call(Detect, "detect", Detect.Request(timeout=60.0), lambda: rig.send(messages))
    (joint,) = answer.graph.joints
    rig.until(lambda: descriptions and states and states[-1].name)
    links = ElementTree.fromstring(descriptions[-1].data)
    assert links.find("link").get("name") == FRAME_ID
    assert states[-1].name == [links.find("joint[@type='prismatic']").get("name")]
    assert trigger(rig, "save_map").success
    assert json.loads(file.read_text())["fixed_frame"] == FRAME_ID
    rig.interrupt()

    rig = new_rig().start(fixed_frame=FRAME_ID, map_file=file, min_score=1.0)
    (remembered,) = until_tracked(rig, messages).joints
    assert (remembered.child, remembered.origin) == (joint.child, joint.origin)
    assert trigger(rig, "clear_map").success
    assert not rig.result_of(messages).joints
    file.write_text("{}")
    assert "not a map" in trigger(rig, "load_map").message


def test_a_damaged_map_stops_the_node_before_anything_can_replace_it(rig, tmp_path):
    (file := tmp_path / "map.json").write_text("[")
    assert rig.start(fixed_frame="odom", map_file=file).process.wait() == 1
    assert "map.json: not valid JSON" in rig.log
    assert "Traceback" not in rig.log


@needs_tf
def test_a_part_holds_still_in_odom_and_in_tf_and_keeps_its_id_when_a_bag_loops(rig):
    import tf2_ros

    frames = tf2_ros.Buffer()
    listener = tf2_ros.TransformListener(frames, rig.node)
    send_tf = tf_sender(rig, "/tf", RELIABLE)
    rig.start(fixed_frame="odom").complaint("fixed_frame: no TF", messages_of(square_frame()))
    assert not rig.results

    def drive(start_s, first_step_shown):
        for step, depth_m in enumerate((1.5, 1.48, 1.46, 1.44)):
            time_ns, (x_m, y_m, _) = (start_s + step) * SECOND, square_m(depth_m)
            send_tf("odom", FRAME_ID, (2 - depth_m, x_m, 1 + y_m), FORWARD_XYZW, time_ns)
            rig.send(messages_of(square_frame(depth_m)), time_ns)
            result = rig.until(lambda time_ns=time_ns: rig.result_at(time_ns))
            assert len(result.joints) == (step >= first_step_shown)
        assert result.header.frame_id == "odom"
        np.testing.assert_allclose(origin_m(result), (1.99, 0, 1), atol=0.01)
        return result

    first = drive(100, 2)
    frame = f"{rig.namespace[1:]}/articulation_perception/part_{first.joints[0].child}"
    place = "odom", frame, Time.from_msg(first.header.stamp)
    rig.until(lambda: frames.can_transform(*place))
    found = frames.lookup_transform(*place).transform
    np.testing.assert_allclose(xyz(found.translation), origin_m(first), atol=1e-6)
    listener.unregister()
    assert drive(10, 0).joints[0].child == first.joints[0].child
