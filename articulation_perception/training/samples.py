"""Finds labelled pictures and loads them with all that their files say."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Camera, Frame
from articulation_perception.geometry.face import face_box, plane_inside
from articulation_perception.geometry.outline import area_px, cut_to_picture, edges_out_of_view
from articulation_perception.io import frames
from articulation_perception.io.labelled import Labelled, read_labelled
from articulation_perception.io.labels import Labels, PartLabel, read_labels
from articulation_perception.io.segmented import LABEL_FILE
from articulation_perception.part import PartClass

MASKS = "masks.png"


@dataclass(frozen=True, eq=False)
class Sample:
    color_rgb: Array
    camera: Camera
    parts: tuple[PartLabel, ...]
    ignore_px: Floats
    part_map: Array
    """uint8, i + 1 where part i shows."""
    exact_masks: bool


def find_label_files(folder: Path) -> list[Path]:
    """Those of the frame folders in `folder`, and of its photos, NAME.jpg with NAME.json."""
    photos = (path.with_suffix(".json") for path in folder.glob("*.jpg"))
    found = sorted(
        [*folder.glob(f"[!.]*/{LABEL_FILE}"), *(path for path in photos if path.exists())]
    )
    if not found:
        raise InputError(f"{folder}: holds neither */{LABEL_FILE} nor NAME.jpg with NAME.json")
    return found


def load_sample(label_file: Path) -> Sample:
    folder = label_file.parent
    if label_file.name != LABEL_FILE or not (folder / MASKS).exists():
        return outlined_sample(read_labelled(label_file))
    labels = read_labels(label_file)
    color_rgb = frames.read_color(folder / frames.COLOR_FILES[0])
    camera = frames.read_camera(folder / frames.CAMERA_FILE)
    part_map = cv2.imdecode(np.fromfile(folder / MASKS, np.uint8), cv2.IMREAD_GRAYSCALE)
    if part_map is None or part_map.shape != color_rgb.shape[:2]:
        raise InputError(f"{folder / MASKS}: damaged, or not of the picture's size")
    size = (camera.width, camera.height)
    parts = tuple(replace(p, outline_px=cut_to_picture(p.outline_px, *size)) for p in labels.parts)
    return Sample(color_rgb, camera, parts, labels.ignore_px, part_map, True)


def outlined_sample(picture: Labelled) -> Sample:
    """With masks filled in from the outlines."""
    frame, labels = picture.frame, picture.labels
    parts = tuple(measured(part, frame) for part in labels.parts)
    part_map = _filled(labels, frame.camera)
    return Sample(frame.color_rgb, frame.camera, parts, labels.ignore_px, part_map, False)


def _filled(labels: Labels, camera: Camera) -> Array:
    part_map = np.zeros((camera.height, camera.width), np.uint8)
    for i, part in sorted(enumerate(labels.parts), key=lambda item: -area_px(item[1].outline_px)):
        cv2.fillPoly(part_map, [np.rint(part.outline_px * 8).astype(np.int32)], i + 1, shift=3)
    return part_map


def measured(part: PartLabel, frame: Frame) -> PartLabel:
    """Add what depth says of a labelled part: its corners, and by its size if it is a room door."""
    plane = plane_inside(frame, part.outline_px)
    if plane is None or plane.normal_sigma_rad > 0.15:
        return part
    corners_m = plane.lift(frame.camera.rays(part.outline_px))
    unseen = edges_out_of_view(part.outline_px, frame.camera.width, frame.camera.height, 2.0)
    width_m, height_m, _ = face_box(corners_m, plane.normal, unseen).size_m
    room_door = None
    if part.part_class != PartClass.DOOR or (not unseen[::2].any() and height_m < 1.6):
        room_door = False
    elif width_m > 0.68 and height_m > 1.8:
        room_door = True
    return replace(part, corners_m=corners_m, room_door=room_door)
