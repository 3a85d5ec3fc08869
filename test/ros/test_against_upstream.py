"""On ordinary streams, our pairing and conversion equal message_filters' and cv_bridge's."""

import cv2
import forms
import numpy as np
import pytest
from rclpy.time import Time
from rig import COLOR, DEPTH, messages_of
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from articulation_perception.streams import images
from articulation_perception.streams.pairing import Pairer


@pytest.fixture
def bridge():
    return pytest.importorskip("cv_bridge").CvBridge()


@pytest.fixture
def noise(frame):
    random = np.random.default_rng(0)
    frame.color_rgb[:] = random.integers(0, 256, frame.color_rgb.shape)
    frame.depth_m[:] = random.integers(0, 9000, frame.depth_m.shape) / 1000
    return frame


@pytest.mark.parametrize("form", ["bgr8", "rgba8", "bgra8", "mono8", "padded rows"])
def test_colour(bridge, noise, form):
    message = (forms.LOSSLESS | forms.LOSSY)[form](noise)[COLOR]
    np.testing.assert_array_equal(images.color_rgb(message), bridge.imgmsg_to_cv2(message, "rgb8"))


@pytest.mark.parametrize("codec", ["png", "jpg"])
def test_compressed_colour(bridge, noise, codec):
    message = bridge.cv2_to_compressed_imgmsg(noise.color_rgb, codec)
    expected = cv2.cvtColor(bridge.compressed_imgmsg_to_cv2(message), cv2.COLOR_BGR2RGB)
    np.testing.assert_array_equal(images.color_rgb(message), expected)


@pytest.mark.parametrize("form", ["bgr8", "mono16", "32FC1", "padded rows"])
def test_depth(bridge, noise, form):
    message = forms.LOSSLESS[form](noise)[DEPTH]
    expected = np.nan_to_num(bridge.imgmsg_to_cv2(message), posinf=0, neginf=0)
    np.testing.assert_array_equal(images.depth_m(message, unit_m=1), expected)


def test_our_images_read_back(bridge, noise):
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(messages_of(noise)[COLOR]), noise.color_rgb)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("skew_ms", "depth_every"), [(0, 1), (6, 1), (0, 2), (6, 3)])
def test_pairing(seed, skew_ms, depth_every):
    """30 Hz, with one message in twenty lost, and each up to 25 ms on its way."""
    filters = pytest.importorskip("message_filters")
    random, arrivals = np.random.default_rng(seed), []
    for number in range(600):
        for stream in (0, 1) if number % depth_every == 0 else (0,):
            time_ms = 1000 + number * 100 / 3 + stream * random.uniform(-skew_ms, skew_ms)
            message = Image(header=Header(stamp=Time(nanoseconds=round(time_ms * 1e6)).to_msg()))
            if random.random() > 0.05:
                arrivals.append((1000 + number * 100 / 3 + random.uniform(0, 25), stream, message))

    theirs, ours, pairer = [], [], Pairer(max_skew_s=0.015)
    sources = [filters.SimpleFilter(), filters.SimpleFilter()]
    synchroniser = filters.ApproximateTimeSynchronizer(sources, queue_size=10, slop=0.015)
    synchroniser.registerCallback(lambda *pair: theirs.append(pair))
    for _, stream, message in sorted(arrivals, key=lambda arrival: arrival[0]):
        sources[stream].signalMessage(message)
        ours += filter(None, [pairer.add(stream, message)])
    assert len(theirs) > 150
    assert ours == theirs
