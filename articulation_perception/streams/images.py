"""Image and CompressedImage messages as arrays."""

import struct
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import MAX_SIDE_PX, MIN_SIDE_PX
from articulation_perception.streams.rvl import decode_rvl

# Encoding -> channels, and the conversion to RGB.
_COLOR_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}
_DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_LABEL_ENCODINGS = {"mono8": "u1", "8UC1": "u1", "mono16": "u2", "16UC1": "u2", "32SC1": "i4"}
_COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")


def color_rgb(message: Any) -> Array:
    """uint8 (height, width, 3); a view of the message where that is already RGB."""
    if hasattr(message, "format"):
        rgb = _decode_picture(message.data, "RGB")
        # This suffix means that the publisher gave RGB to an encoder that expects BGR.
        return rgb[..., ::-1].copy() if "compressed rgb" in message.format else rgb
    channels, conversion = _look_up(message.encoding, _COLOR_ENCODINGS, "colour")
    pixels = _view(message, "u1", channels)
    return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)


def depth_m(message: Any, unit_m: float = 0.0) -> Floats:
    """float32 (height, width), 0 where missing.

    Integers are millimetres and floats are metres, unless `unit_m` says what one unit is.
    """
    if hasattr(message, "format"):
        values = _decode_depth(message)
    else:
        values = _view(message, _look_up(message.encoding, _DEPTH_ENCODINGS, "depth"), 1)[..., 0]
    return in_metres(values, unit_m)


def in_metres(values: Array, unit_m: float) -> Floats:
    """As `depth_m`, for the numbers of a message or a file."""
    units_per_m = 1 / unit_m if unit_m else 1 if values.dtype.kind == "f" else 1000
    with np.errstate(all="ignore"):
        # Twice as quick as one division that also converts.
        metres = values.astype(np.float32)
        metres /= np.float32(units_per_m)
        if values.dtype.kind != "u":
            metres[~((metres > 0) & (metres < np.inf))] = 0
    return metres


def in_millimetres(metres: Floats) -> Array:
    """Depth as a 16-bit camera gives it."""
    return np.nan_to_num(1000 * metres, posinf=0).clip(0, 65535).round().astype("<u2")


def labels(message: Any) -> Array:
    """A segmentation: integers (height, width), or RGB."""
    if hasattr(message, "format"):
        if bytes(message.data[:4]) != b"\x89PNG":
            raise InputError("a compressed segmentation must be a PNG; JPEG blurs its ids")
        values = _decode_picture(message.data)
        return values if values.ndim == 2 else color_rgb(message)
    _look_up(message.encoding, _LABEL_ENCODINGS | _COLOR_ENCODINGS, "a segmentation")
    if kind := _LABEL_ENCODINGS.get(message.encoding):
        return _view(message, kind, 1)[..., 0].astype(kind)
    return color_rgb(message)


def _look_up(encoding: str, known: dict[str, Any], kind: str) -> Any:
    if encoding not in known:
        raise InputError(f"the encoding is {encoding!r:.40}, but {kind} must be {', '.join(known)}")
    return known[encoding]


def _check_size(width: int, height: int) -> None:
    if not all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in (width, height)):
        raise InputError(
            f"the picture is {width}x{height}; sides must be {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels"
        )


def _view(message: Any, kind: str, channels: int) -> Array:
    width, height, step = message.width, message.height, message.step
    _check_size(width, height)
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel_bytes = dtype.itemsize * channels
    if step < width * pixel_bytes or len(message.data) != step * height:
        raise InputError(
            f"{len(message.data)} bytes in rows of {step} do not make "
            f"a {width}x{height} {message.encoding} picture"
        )
    strides = (step, pixel_bytes, dtype.itemsize)
    return np.ndarray((height, width, channels), dtype, message.data, strides=strides)


def _decode_picture(data: Any, mode: str | None = None) -> Array:
    try:
        picture = Image.open(BytesIO(data), formats=("JPEG", "PNG", "TIFF"))
        _check_size(*picture.size)
        if mode and picture.mode.startswith(("I", "F")):
            raise InputError("the picture holds depth, not colour")
        return np.array(picture.convert(mode) if mode else picture)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError("the data is not a whole JPEG, PNG or TIFF picture") from error


def _decode_depth(message: Any) -> Array:
    encoding, _, codec = message.format.partition(";")
    if "compressedDepth" not in codec:
        return _only_depth(_decode_picture(message.data))
    kind = _look_up(encoding.strip(), _DEPTH_ENCODINGS, "depth")
    data, start = bytes(message.data), _COMPRESSED_DEPTH_HEADER.size
    if len(data) < start + 8:
        raise InputError(f"{len(data)} bytes are too few for compressedDepth")
    if "rvl" in codec:
        width, height = struct.unpack_from("<II", data, start)
        _check_size(width, height)
        values = decode_rvl(data[start + 8 :], width * height).reshape(height, width)
    else:
        values = _only_depth(_decode_picture(data[start:]))
    if kind == "u2":
        return values
    _, scale, offset = _COMPRESSED_DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), 0)


def _only_depth(values: Array) -> Array:
    if values.ndim != 2 or values.itemsize == 1:
        raise InputError("it was compressed as an 8-bit picture; use the compressedDepth transport")
    return values
