"""Reads a camera's intrinsics: our JSON, Open3D's JSON, or a ROS camera_info as YAML or JSON."""

import re
import reprlib
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml

from articulation_perception.errors import InputError
from articulation_perception.frame import Camera
from articulation_perception.io.files import naming, read_json_object, read_small
from articulation_perception.streams.lens import Lens

_KEYS = [field.name for field in fields(Camera)]
_MAX_NUMBER = 1e9
# A calibration file's names for the fields of the message.
_MESSAGE_NAMES = {
    "image_width": "width",
    "image_height": "height",
    "camera_matrix": "k",
    "distortion_coefficients": "d",
    "projection_matrix": "p",
}


class _Loader(yaml.SafeLoader):
    """Takes 1e-05 for a number, as ROS writes it. YAML 1.1 wants a point in it."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), "-+.0123456789"
)


def read_lens(path: Path, rectified: bool = False) -> Lens:
    """`rectified` says that the pictures are already undistorted; only camera_info cares."""
    content = _read_yaml(path) if path.suffix.lower() != ".json" else read_json_object(path)
    with naming(path):
        if any(key not in content for key in _KEYS):
            open3d = content.get("intrinsic", content)  # A viewpoint's file holds one.
            if isinstance(open3d, dict) and "intrinsic_matrix" in open3d:
                return Lens(_from_open3d(open3d))
            info = {_MESSAGE_NAMES.get(key, str(key).lower()): content[key] for key in content}
            if "k" in info:
                return Lens.from_info(_camera_info(info), rectified)
        _require(content, _KEYS)
        return Lens(Camera(*_size(content), *(_number(key, content[key]) for key in _KEYS[2:])))


def _read_yaml(path: Path) -> dict[str, Any]:
    with naming(path):
        try:
            # `ros2 topic echo` ends each message with ---, which starts another document.
            content = next(yaml.load_all(read_small(path), _Loader), None)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
        if not isinstance(content, dict):
            raise InputError("must hold a camera_info, or the keys " + ", ".join(_KEYS))
        return content


def _from_open3d(content: dict[str, Any]) -> Camera:
    fx, _, below_left, _, fy, below, cx, cy, _ = _numbers(content, "intrinsic_matrix", 9)
    if below_left or below:
        raise InputError("intrinsic_matrix must go column by column, as Open3D writes it")
    return Camera(*_size(content), fx, fy, cx, cy)


def _camera_info(info: dict[str, Any]) -> SimpleNamespace:
    width, height = _size(info)
    roi = info["roi"] if isinstance(info.get("roi"), dict) else {}
    return SimpleNamespace(
        width=width,
        height=height,
        k=_numbers(info, "k", 9),
        p=_numbers(info, "p", 12) if "p" in info else [0.0],
        d=_numbers(info, "d") if "d" in info else [],
        distortion_model=str(info.get("distortion_model") or ""),
        roi=SimpleNamespace(**_counts(roi, "x_offset", "y_offset", "width", "height")),
        **_counts(info, "binning_x", "binning_y"),
    )


def _require(content: dict[str, Any], keys: list[str]) -> None:
    if missing := [key for key in keys if key not in content]:
        raise InputError(f"lacks {', '.join(missing)}; it needs {', '.join(keys)}")


def _size(content: dict[str, Any]) -> tuple[int, int]:
    _require(content, _KEYS[:2])
    width, height = (_number(key, content[key]) for key in _KEYS[:2])
    if not (width.is_integer() and height.is_integer()):
        raise InputError(f"width and height must be whole numbers, not {width} and {height}")
    return int(width), int(height)


def _counts(content: dict[str, Any], *keys: str) -> dict[str, int]:
    return {key: int(_number(key, content.get(key, 0))) for key in keys}


def _numbers(content: dict[str, Any], key: str, count: int | None = None) -> list[float]:
    values = content[key].get("data") if isinstance(content[key], dict) else content[key]
    if not isinstance(values, list) or count not in (None, len(values)):
        raise InputError(f"{key} must be a flat list of {count or 'some'} numbers")
    return [_number(f"each of {key}", value) for value in values]


def _number(key: str, value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < _MAX_NUMBER:
        raise InputError(f"{key} must be a number, not {reprlib.repr(value)}")
    return float(value)
