"""Reads frame folders: color.jpg or color.png, depth.png, camera.json and perhaps parts.png."""

import os
from dataclasses import fields
from pathlib import Path

from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.io.files import naming, read_json_object
from articulation_perception.io.images import read_color, read_depth, read_segmentation
from articulation_perception.segmentation import Segmentation

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"

COLOR_FILES = ("color.jpg", "color.png")
DEPTH_FILE = "depth.png"
CAMERA_FILE = "camera.json"
SEGMENTATION_FILE = "parts.png"
FRAME_FILES = (*COLOR_FILES, DEPTH_FILE, CAMERA_FILE, SEGMENTATION_FILE)

_MAX_INTRINSIC_PX = 1e9


def read_frame(
    folder: Path | str,
    up_camera: tuple[float, float, float] = UP_CAMERA["top"],
    semantic: bool = False,
) -> Frame:
    """Raises InputError, naming the file, if one is missing, damaged or of another size.

    A parts.png becomes the frame's segmentation, of classes if `semantic`.
    """
    folder = Path(folder)
    color_path, depth_path = _color_path(folder), folder / DEPTH_FILE
    camera = read_camera(folder / CAMERA_FILE)
    color_rgb, depth_m = read_color(color_path), read_depth(depth_path)
    for path, image in ((color_path, color_rgb), (depth_path, depth_m)):
        height, width = image.shape[:2]
        if (width, height) != (camera.width, camera.height):
            raise InputError(
                f"{path}: the picture is {width}x{height}, but {CAMERA_FILE} says "
                f"{camera.width}x{camera.height}; colour and depth must be aligned and of that size"
            )
    segmentation = None
    if os.path.lexists(folder / SEGMENTATION_FILE):
        segmentation = Segmentation(read_segmentation(folder / SEGMENTATION_FILE), semantic)
    return Frame(color_rgb, depth_m, camera, up_camera, segmentation)


def read_camera(path: Path | str) -> Camera:
    """Reads a JSON object with width, height, fx, fy, cx and cy; other keys are ignored."""
    path = Path(path)
    content = read_json_object(path)
    keys = [field.name for field in fields(Camera)]
    with naming(path):
        if missing := [key for key in keys if key not in content]:
            raise InputError(f"lacks {', '.join(missing)}; it needs {', '.join(keys)}")
        for key in keys:
            value = content[key]
            if type(value) not in (int, float) or not abs(value) < _MAX_INTRINSIC_PX:
                raise InputError(f"{key} must be a number of pixels, not {value!r:.40}")
        width, height, *intrinsics = (float(content[key]) for key in keys)
        if not (width.is_integer() and height.is_integer()):
            raise InputError(f"width and height must be whole numbers, not {width} and {height}")
        return Camera(int(width), int(height), *intrinsics)


def frame_name(folder: Path) -> str:
    """The folder's own name, also for "."; a link keeps its name."""
    return Path(os.path.normpath(folder.absolute())).name


def _color_path(folder: Path) -> Path:
    with naming(folder):
        names = {path.name for path in folder.iterdir()}
        found = [name for name in COLOR_FILES if name in names]
        if not found:
            raise InputError(f"has no {' or '.join(COLOR_FILES)}")
        if len(found) > 1:
            raise InputError(f"has both {' and '.join(found)}; keep the one that fits the depth")
    return folder / found[0]
