import struct
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from message_parts import encode_rvl, image

from articulation_perception.errors import InputError
from articulation_perception.streams.images import color_rgb, depth_m
from articulation_perception.streams.rvl import decode_rvl

RGB = np.random.default_rng(0).integers(0, 256, (33, 41, 3), dtype=np.uint8)
MILLIMETRES = np.random.default_rng(1).integers(-9000, 65536, (33, 41)).clip(0).astype(np.uint16)


def compressed(form, data):
    return SimpleNamespace(format=form, data=bytes(data))


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def compressed_depths():
    rvl = struct.pack("<II", 41, 33) + encode_rvl(MILLIMETRES)
    return [
        compressed("16UC1; compressedDepth", bytes(12) + encoded(".png", MILLIMETRES)),
        compressed("16UC1; compressedDepth png", bytes(12) + encoded(".png", MILLIMETRES)),
        compressed("16UC1; compressedDepth rvl", bytes(12) + rvl),
        compressed("16UC1; png compressed ", encoded(".png", MILLIMETRES)),
    ]


@pytest.mark.parametrize("padding", [0, 1, 7])
@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_colour_encodings(encoding, channels, padding):
    message = image(RGB[..., channels], encoding, padding=padding)
    np.testing.assert_array_equal(color_rgb(message), RGB)


def test_mono8_fills_all_channels():
    np.testing.assert_array_equal(color_rgb(image(RGB[..., 0], "mono8")), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("encoding", ["16UC1", "mono16", "32FC1"])
def test_the_depth_unit_follows_the_encoding(encoding, order, padding):
    values = (MILLIMETRES / 1000).astype(f"{order}f4")
    if encoding != "32FC1":
        values = MILLIMETRES.astype(f"{order}u2")
    message = image(values, encoding, padding=padding)
    np.testing.assert_allclose(depth_m(message), MILLIMETRES / 1000, rtol=1e-6)
    np.testing.assert_allclose(depth_m(message, unit_m=0.25), values * 0.25, rtol=1e-6)


def test_all_missing_depth_becomes_zero():
    values = np.resize(np.float32([0, np.nan, np.inf, -np.inf, -1, 2]), (36, 36))
    assert depth_m(image(values, "32FC1"))[0, :6].tolist() == [0, 0, 0, 0, 0, 2]


def test_compressed_colour_in_either_channel_order():
    for form, pixels in (("png", RGB[..., ::-1]), ("rgb8; png compressed rgb8", RGB)):
        np.testing.assert_array_equal(color_rgb(compressed(form, encoded(".png", pixels))), RGB)


@pytest.mark.parametrize("message", compressed_depths(), ids=lambda message: message.format)
def test_compressed_millimetres(message):
    np.testing.assert_allclose(depth_m(message), MILLIMETRES / 1000, rtol=1e-6)


def test_compressed_floats_are_inverse_depth():
    steps = np.resize(np.uint16([0, 9091, 1]), (33, 33))
    data = struct.pack("<iff", 0, 10100, -1009) + encoded(".png", steps)
    assert depth_m(compressed("32FC1; compressedDepth", data))[0, :3].tolist() == [0, 1, 10]


def test_rvl_reads_what_image_transport_wrote():
    assert decode_rvl(bytes.fromhex("51e58f223baf992c0031ffff"), 8).tolist() == [
        0,
        0,
        1500,
        1497,
        0,
        65535,
        1,
        0,
    ]


@pytest.mark.parametrize("missing", [0.0, 0.1, 0.9, 1.0])
def test_rvl_round_trip(missing):
    random = np.random.default_rng(2)
    values = random.integers(1, 65536, 500) * (random.random(500) >= missing)
    np.testing.assert_array_equal(decode_rvl(encode_rvl(values), 500), values)


@pytest.mark.parametrize(
    ("read", "message", "text"),
    [
        (color_rgb, image(RGB, "yuv422"), "'yuv422', but colour must be rgb8, bgr8"),
        (color_rgb, image(RGB, "rgba8"), "do not make a 41x33 rgba8"),
        (color_rgb, image(RGB[:8], "rgb8"), "41x8"),
        (color_rgb, compressed("jpeg", encoded(".jpg", RGB)[:-200]), "not a whole"),
        (color_rgb, compressed("png", encoded(".png", np.zeros((40, 9000), np.uint8))), "9000x40"),
        (color_rgb, compressed("png", encoded(".png", MILLIMETRES)), "holds depth"),
        (depth_m, image(RGB, "rgb8"), "depth must be 16UC1"),
        (depth_m, compressed("jpeg", encoded(".jpg", RGB[..., 0])), "use the compressedDepth"),
        (depth_m, compressed("16UC1; compressedDepth rvl", b"\xff" * 40), "sides must be"),
    ],
)
def test_refusals_say_why(read, message, text):
    with pytest.raises(InputError, match=text):
        read(message)


@pytest.mark.parametrize("message", compressed_depths(), ids=lambda message: message.format)
def test_damaged_data_raises_nothing_but_input_errors(message):
    random = np.random.default_rng(3)
    for end in random.integers(0, len(message.data) - 40, 30):
        with pytest.raises(InputError):
            depth_m(compressed(message.format, message.data[:end]))
    for _ in range(100):
        data = bytearray(message.data)
        data[random.integers(60)] = random.integers(256)
        with suppress(InputError):
            assert np.isfinite(depth_m(compressed(message.format, data))).all()
