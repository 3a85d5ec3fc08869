"""What the tests of streams share: stand-ins for messages, and the drivers' side of each code."""

from dataclasses import replace
from itertools import groupby
from types import SimpleNamespace

import cv2
import numpy as np


def header(time_s=0.0, frame_id="optical"):
    sec, nanosec = divmod(round(time_s * 1e9), 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)


def image(pixels, encoding, frame_id="optical", padding=0):
    height, width = pixels.shape[:2]
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1)
    return SimpleNamespace(
        header=header(frame_id=frame_id),
        width=width,
        height=height,
        encoding=encoding,
        step=rows.shape[1] + padding,
        is_bigendian=pixels.dtype.byteorder == ">",
        data=np.pad(rows, ((0, 0), (0, padding)), constant_values=255).tobytes(),
    )


def matrix(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def info(camera, frame_id="optical", **changes):
    fields = {
        "header": header(frame_id=frame_id),
        "width": camera.width,
        "height": camera.height,
        "k": matrix(camera).ravel(),
        "p": np.c_[matrix(camera), np.zeros(3)].ravel(),
        "d": [],
        "distortion_model": "plumb_bob",
        "binning_x": 0,
        "binning_y": 0,
        "roi": SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    }
    return SimpleNamespace(**fields | changes)


def distorted(frame, coefficients, fisheye=False):
    """The raw pictures of a lens that the frame is the undistorted view of."""
    k, d = matrix(frame.camera), np.array(coefficients)
    raw_px = np.indices(frame.depth_m.shape, float)[::-1].reshape(2, -1).T[:, None].copy()
    ideal_px = (cv2.fisheye if fisheye else cv2).undistortPoints(raw_px, k, d, P=k)
    source_px = ideal_px.reshape(*frame.depth_m.shape, 2).astype(np.float32)
    edge = cv2.BORDER_REPLICATE
    return replace(
        frame,
        color_rgb=cv2.remap(frame.color_rgb, source_px, None, cv2.INTER_CUBIC, borderMode=edge),
        depth_m=cv2.remap(frame.depth_m, source_px, None, cv2.INTER_NEAREST, borderMode=edge),
    )


def encode_rvl(values):
    runs = [list(run) for _, run in groupby(values.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs + [[]] * (not runs[-1][0])
    numbers, previous = [], 0
    for zeros, filled in zip(runs[::2], runs[1::2], strict=True):
        numbers += [len(zeros), len(filled)]
        for value in filled:
            numbers.append(2 * abs(value - previous) - (value < previous))
            previous = value
    digits = ""
    for number in numbers:
        *leading, last = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in leading) + str(last)
    digits += "0" * (-len(digits) % 8)
    return np.frombuffer(bytes.fromhex(digits), ">u4").astype("<u4").tobytes()
