"""What needs TF."""

from importlib.util import find_spec

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.time import Time
from rig import DEPTH, FRAME_ID, LATCHED, RELIABLE, messages_of, origin_m
from stand_in import CAMERA, square_frame, square_m
from std_msgs.msg import Header

from articulation_perception.frame import Camera
from articulation_perception.ros.messages import info_message, xyz, xyz_message

needs_tf = pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is not installed")
SECOND = 1_000_000_000


def tf_sender(rig, topic, qos):
    from tf2_msgs.msg import TFMessage

    publisher = rig.node.create_publisher(TFMessage, topic, qos)

    def send(parent, child, shift_m=(0, 0, 0), xyzw=(0, 0, 0, 1), time_ns=0):
        header = Header(frame_id=parent, stamp=Time(nanoseconds=time_ns).to_msg())
        x, y, z, w = map(float, xyzw)
        transform = Transform(
            translation=xyz_message(Vector3, shift_m), rotation=Quaternion(x=x, y=y, z=z, w=w)
        )
        stamped = TransformStamped(header=header, child_frame_id=child, transform=transform)
        publisher.publish(TFMessage(transforms=[stamped]))

    return send


@needs_tf
def test_unaligned_depth_is_refused_until_tf_comes_and_then_registered(rig):
    # From 45 cm to the right, the square is seen 0.3 further left: clear of its colour pixels.
    own = Camera(160, 120, 120.0, 120.0, 70.0, 59.5)
    shifted = Camera(160, 120, 120.0, 120.0, own.cx - 0.3 * own.fx, own.cy)
    messages = messages_of(square_frame(camera=CAMERA))
    messages[DEPTH] = messages_of(square_frame(camera=shifted), "depth_optical")[DEPTH]
    messages["depth/camera_info"] = info_message(own, Header(frame_id="depth_optical"))
    rig.start().complaint("no TF from 'depth_optical' to 'camera_optical'", messages)
    assert not rig.results
    tf_sender(rig, "/tf_static", LATCHED)(FRAME_ID, "depth_optical", shift_m=(0.45, 0, 0))
    np.testing.assert_allclose(origin_m(rig.result_of(messages)), square_m(), atol=0.01)


@needs_tf
def test_up_comes_from_tf_at_the_pictures_stamp_also_after_a_bag_loops(rig):
    send_tf, messages = tf_sender(rig, "/tf", RELIABLE), messages_of(square_frame())
    rig.start(gravity_frame="odom").complaint("gravity_frame: no TF", messages)
    assert not rig.results
    # An optical frame that looks along odom's x, upright and then upside down.
    upright, flipped = ((-0.5, 0.5, -0.5, 0.5), (0, -1, 0)), ((0.5, 0.5, 0.5, 0.5), (0, 1, 0))
    for time_s, (xyzw, up) in ((100, upright), (200, flipped), (50, upright), (20, flipped)):
        send_tf("odom", FRAME_ID, xyzw=xyzw, time_ns=time_s * SECOND)
        rig.send(messages, time_s * SECOND)
        result = rig.until(lambda time_s=time_s: rig.result_at(time_s * SECOND))
        np.testing.assert_allclose(xyz(result.joints[0].axis), up, atol=1e-6)


def test_a_gravity_frame_without_tf_gives_no_joints(rig):
    line = rig.start(gravity_frame="nowhere").complaint(
        "gravity_frame", messages_of(square_frame())
    )
    assert "TF" in line
    assert not rig.results
