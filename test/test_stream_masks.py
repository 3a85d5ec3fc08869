from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from message_parts import distorted, image, info

from articulation_perception.errors import InputError
from articulation_perception.streams import images, masks
from articulation_perception.streams.framing import Picture, make_shot
from articulation_perception.streams.masks import MaskMatcher
from articulation_perception.streams.settings import CameraSettings

PERIOD_NS = 33_000_000


@pytest.fixture
def matcher():
    matcher = MaskMatcher()
    matcher.max_skew_s, matcher.max_delay_s = 0.05, 3.0
    return matcher


@pytest.mark.parametrize("delay", [-2, 0, 2, 6, 60])
def test_every_third_mask_meets_its_own_frame_in_each_pass_of_a_bag(matcher, delay):
    for turn in range(3):
        found = []
        for now in range(-2, 100):
            if now >= 0:
                found.append(matcher.add_frame(now * PERIOD_NS, (turn, now), 1))
            if (now - delay) in range(0, 100, 3) and (now >= 0 or not turn):
                found.append(matcher.add_mask((now - delay) * PERIOD_NS, (turn, now - delay)))
        matches = list(filter(None, found))
        assert all(frame == mask for frame, mask in matches)
        assert len(matches) >= (100 - abs(delay)) // 3


def test_a_mask_whose_frame_is_gone_is_counted_and_not_applied_to_another(matcher, monkeypatch):
    for now in range(200):
        matcher.add_frame(now * PERIOD_NS, now, 1)
    assert matcher.add_mask(100 * PERIOD_NS, "too late") is None
    assert matcher.add_mask(150 * PERIOD_NS + 5, "in time") == (150, "in time")
    monkeypatch.setattr(masks, "HISTORY_BYTES", 10)
    matcher.add_frame(200 * PERIOD_NS, 200, 1)
    assert matcher.add_mask(180 * PERIOD_NS, "too large a history") is None
    assert matcher.missed == 2


@pytest.mark.parametrize(
    ("encoding", "kind", "value"),
    [
        ("mono8", "u1", 200),
        ("mono16", ">u2", 60000),
        ("16UC1", "<u2", 300),
        ("32SC1", "<i4", 10**9),
    ],
)
def test_label_images_are_read_exactly(encoding, kind, value):
    labels = (value * np.eye(40, 50)).astype(kind)
    assert (images.labels(image(labels, encoding, padding=4)) == labels).all()


def test_colours_are_read_in_either_order_and_never_from_a_jpeg(frame):
    rgb = frame.color_rgb
    assert (images.labels(image(rgb[..., ::-1], "bgr8")) == rgb).all()
    png, jpeg = (cv2.imencode(kind, rgb[..., ::-1])[1].tobytes() for kind in (".png", ".jpg"))
    assert (images.labels(SimpleNamespace(format="png", data=png)) == rgb).all()
    with pytest.raises(InputError, match="must be a PNG"):
        images.labels(SimpleNamespace(format="jpeg", data=jpeg))
    with pytest.raises(InputError, match="a segmentation must be mono8"):
        images.labels(image(frame.depth_m, "32FC1"))


def test_a_mask_of_a_distorted_picture_is_undistorted_with_it(frame):
    steps = np.indices(frame.depth_m.shape).sum(0) // 80 + 1
    coefficients = [-0.3, 0.05, 0.0, 0.0, 0.0]
    raw = distorted(replace(frame, depth_m=steps.astype("f4")), coefficients)
    labels = cv2.resize(raw.depth_m, (480, 272), interpolation=cv2.INTER_NEAREST_EXACT).astype("i4")
    forms = ((raw.color_rgb, "rgb8"), (raw.depth_m, "32FC1"), (labels, "32SC1"))
    color, depth, mask = (
        Picture("/raw", image(*form), "/info", info(frame.camera, d=coefficients)) for form in forms
    )
    shot = make_shot(color, depth, CameraSettings(semantic=True), None, mask)
    assert shot.frame.segmentation.semantic
    assert (shot.frame.segmentation.ids() == steps).mean() > 0.98
