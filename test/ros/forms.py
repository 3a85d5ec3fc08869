"""One frame in each of the forms that cameras give it. Each function returns topic -> message."""

import array
import struct
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from message_parts import distorted, encode_rvl
from rig import COLOR, DEPTH, FRAME_ID, INFO, messages_of
from sensor_msgs.msg import CompressedImage, RegionOfInterest
from std_msgs.msg import Header

from articulation_perception.ros.messages import image_message, info_message

PLUMB_BOB = [-0.15, 0.03, 0.002, -0.001, 0.0]
RATIONAL = [0.4, -0.2, 0.001, -0.001, 0.02, 0.55, -0.15, 0.02]


def _header():
    return Header(frame_id=FRAME_ID)


def _with(frame, topic, pixels, encoding):
    return messages_of(frame) | {topic: image_message(pixels, encoding, _header())}


def _millimetres(frame):
    return np.rint(frame.depth_m * 1000).astype("<u2")


def color_as(encoding, conversion, frame):
    return _with(frame, COLOR, cv2.cvtColor(frame.color_rgb, conversion), encoding)


def mono16(frame):
    return _with(frame, DEPTH, _millimetres(frame), "mono16")


def float_depth(frame):
    depth_m, missing = frame.depth_m.astype("<f4"), frame.depth_m == 0
    depth_m[missing] = np.resize([0, np.nan, np.inf, -np.inf], missing.sum())
    return _with(frame, DEPTH, depth_m, "32FC1")


def big_endian(encoding, frame):
    depth = (
        frame.depth_m.astype(">f4") if encoding == "32FC1" else _millimetres(frame).astype(">u2")
    )
    messages = _with(frame, DEPTH, depth, encoding)
    messages[DEPTH].is_bigendian = 1
    return messages


def padded_rows(frame):
    messages = messages_of(frame)
    for image in (messages[COLOR], messages[DEPTH]):
        rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
        image.data = array.array("B", np.pad(rows, ((0, 0), (0, 6)), constant_values=99).tobytes())
        image.step += 6
    return messages


def _compressed(frame, topic, transport, form, data):
    messages = messages_of(frame)
    del messages[topic]
    message = CompressedImage(header=_header(), format=form, data=array.array("B", data))
    return messages | {f"{topic}/{transport}": message}


def compressed_color(codec, frame):
    data = cv2.imencode(f".{codec}", frame.color_rgb[..., ::-1])[1].tobytes()
    return _compressed(frame, COLOR, "compressed", f"rgb8; {codec} compressed bgr8", data)


def compressed_depth(encoding, codec, frame):
    values, scale, offset = _millimetres(frame), np.nan, np.nan
    if encoding == "32FC1":
        scale = 100 * 101
        offset = 1 - scale / 10
        seen = (frame.depth_m > 0) & (frame.depth_m < 10)
        values = np.where(seen, scale / np.maximum(frame.depth_m, 0.2) + offset, 0).astype("<u2")
    if codec == "rvl":
        payload = struct.pack("<II", *values.shape[::-1]) + encode_rvl(values)
    else:
        payload = cv2.imencode(".png", values)[1].tobytes()
    form = f"{encoding}; compressedDepth {codec}".strip()
    data = struct.pack("<iff", 0, scale, offset) + payload
    return _compressed(frame, DEPTH, "compressedDepth", form, data)


def depth_scaled(factor, frame):
    size = (round(frame.camera.width * factor), round(frame.camera.height * factor))
    depth_mm = cv2.resize(_millimetres(frame), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return _with(frame, DEPTH, depth_mm, "16UC1")


def binned(frame):
    camera = frame.camera
    info = info_message(camera.resized(2 * camera.width, 2 * camera.height), _header())
    info.binning_x = info.binning_y = 2
    return messages_of(frame) | {INFO: info}


def region_of_interest(frame):
    camera = frame.camera
    sensor = replace(camera, width=2000, height=1000, cx=camera.cx + 300, cy=camera.cy + 50)
    info = info_message(sensor, _header())
    info.roi = RegionOfInterest(x_offset=300, y_offset=50, width=camera.width, height=camera.height)
    return messages_of(frame) | {INFO: info}


def lens(model, coefficients, frame):
    messages = messages_of(distorted(frame, coefficients))
    messages[INFO].distortion_model, messages[INFO].d = model, coefficients
    return messages


LOSSLESS = {
    "bgr8": partial(color_as, "bgr8", cv2.COLOR_RGB2BGR),
    "rgba8": partial(color_as, "rgba8", cv2.COLOR_RGB2RGBA),
    "bgra8": partial(color_as, "bgra8", cv2.COLOR_RGB2BGRA),
    "mono16": mono16,
    "32FC1": float_depth,
    "big-endian 16UC1": partial(big_endian, "16UC1"),
    "big-endian 32FC1": partial(big_endian, "32FC1"),
    "padded rows": padded_rows,
    "PNG colour": partial(compressed_color, "png"),
    "compressedDepth as on Humble": partial(compressed_depth, "16UC1", ""),
    "compressedDepth RVL": partial(compressed_depth, "16UC1", "rvl"),
    "depth twice the size": partial(depth_scaled, 2),
    "binned info": binned,
    "region of interest": region_of_interest,
    "frame not named optical": partial(messages_of, frame_id="rgb_camera_link"),
}
LOSSY = {
    "mono8": partial(color_as, "mono8", cv2.COLOR_RGB2GRAY),
    "JPEG colour": partial(compressed_color, "jpeg"),
    "compressedDepth 32FC1": partial(compressed_depth, "32FC1", "png"),
    "depth two thirds the size": partial(depth_scaled, 2 / 3),
    "plumb_bob": partial(lens, "plumb_bob", PLUMB_BOB),
    "rational_polynomial": partial(lens, "rational_polynomial", RATIONAL),
}
