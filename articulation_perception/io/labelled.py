"""Pictures with their labels: frame folders with a label.json, and photos."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.geometry.outline import area_px, bounds_px
from articulation_perception.io.files import naming
from articulation_perception.io.frames import FrameFolder
from articulation_perception.io.images import read_photo
from articulation_perception.io.intrinsics import read_lens
from articulation_perception.io.labels import Labels, read_labels
from articulation_perception.io.segmented import LABEL_FILE

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")
MAX_PHOTO_SIDE_PX = 1024
"""Twice the networks' input. Larger photos are shrunk."""
PHOTO_FOCAL = 0.9
"""Of a photo's longer side. No target or figure rests on this guess."""


@dataclass(frozen=True, eq=False)
class Labelled:
    path: Path
    """The frame's folder, or the photo."""
    frame: Frame
    """A photo has no depth, and a guessed camera."""
    labels: Labels


def read_labelled(label_file: Path) -> Labelled:
    """The frame of a label.json, or the photo of a NAME.json."""
    if label_file.name == LABEL_FILE:
        return read_labelled_frame(label_file.parent)
    suffixes = (*PHOTO_SUFFIXES, *map(str.upper, PHOTO_SUFFIXES))
    named = (label_file.with_suffix(suffix) for suffix in suffixes)
    # A disk that ignores case finds one file twice.
    photos = list({path.stat().st_ino: path for path in named if path.exists()}.values())
    if len(photos) != 1:
        found = " and ".join(path.name for path in photos) or "none"
        raise InputError(f"{label_file}: needs one JPEG, PNG or TIFF of its name, but has {found}")
    return labelled_photo(photos[0], read_photo(photos[0])[0], read_labels(label_file))


def read_labelled_frame(
    folder: Path, up_camera: tuple[float, float, float] = UP_CAMERA["top"]
) -> Labelled:
    """The labels are drawn on the stored picture, and lose its lens's distortion with it."""
    files, labels = FrameFolder(folder).files(), read_labels(folder / LABEL_FILE)
    frame = files.read(up_camera=up_camera)
    _check_within(folder, frame.color_rgb, labels)
    return Labelled(folder, frame, labels.moved(read_lens(files.camera).straightened_points))


def labelled_photo(path: Path, color_rgb: Array, labels: Labels) -> Labelled:
    _check_within(path, color_rgb, labels)
    size_px = np.array(color_rgb.shape[1::-1])
    width, height = np.rint(size_px * min(1, MAX_PHOTO_SIDE_PX / size_px.max())).astype(int)
    focal_px = PHOTO_FOCAL * max(width, height)
    with naming(path):
        camera = Camera(int(width), int(height), focal_px, focal_px, width / 2, height / 2)
    color_rgb = cv2.resize(color_rgb, (width, height), interpolation=cv2.INTER_AREA)
    frame = Frame(color_rgb, np.broadcast_to(np.float32(0), (height, width)), camera)
    scale = np.array([width, height]) / size_px
    return Labelled(path, frame, labels.moved(lambda points_px: (points_px + 0.5) * scale - 0.5))


def _check_within(path: Path, color_rgb: Array, labels: Labels) -> None:
    height, width = color_rgb.shape[:2]
    for number, part in enumerate(labels.parts, 1):
        if area_px(part.outline_px) < 1 or not bounds_px(part.outline_px, width, height).any():
            raise InputError(
                f"{path}: part {number} covers no pixel of the {width}x{height} picture; "
                "labels must be in pixels of the picture at this size"
            )
