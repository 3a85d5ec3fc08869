"""Packs the generator's frames in the format of OPDMulti."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
from tqdm import tqdm

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Camera
from articulation_perception.io.files import naming, read_json_object
from articulation_perception.io.frames import read_frame
from articulation_perception.io.images import read_segmentation
from articulation_perception.io.segmented import TRUTH_FILE
from articulation_perception.published.dataset import (
    DEPTH,
    FOLDER,
    OBJECTS_FILE,
    TYPES,
    annotations_file,
)
from articulation_perception.published.design import CLASS_ORDER
from articulation_perception.scenes.links import transform

Json = dict[str, Any]
BODY_DEPTH_M = 0.5
"""How far an object is taken to reach behind its fronts."""

_T_OBJECT_CARRIER = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""An object's y is up and its z is its front."""
_CATEGORIES = {kind.value: number for number, kind in enumerate(CLASS_ORDER, 1)}
_TYPE_NAMES = {kind.value: name for name, kind in TYPES.items()}


def write_dataset(target: Path, splits: Mapping[str, Sequence[Path]], width_px: int) -> None:
    """Fill an empty folder from the frame folders of each split."""
    folder, objects, size = target / FOLDER, Json(), (width_px, width_px * 3 // 4)
    annotations_file(folder, "").parent.mkdir(parents=True)
    number = 0
    with h5py.File(folder / f"{DEPTH}.h5", "w") as depths:
        _make_room(depths, DEPTH, sum(map(len, splits.values())), (*size[::-1], 1), np.float32)
        for split, frames in splits.items():
            categories = [{"id": number, "name": name} for name, number in _CATEGORIES.items()]
            coco: Json = {"info": {}, "categories": categories, "images": [], "annotations": []}
            with h5py.File(folder / f"{split}.h5", "w") as colors:
                _make_room(colors, split, len(frames), (*size[::-1], 3), np.uint8)
                for row, path in enumerate(tqdm(frames, split, unit="frame", disable=None)):
                    frame = read_frame(path)
                    image = _add_labels(coco, objects, path, frame.camera.resized(*size), number)
                    color_rgb = cv2.resize(frame.color_rgb, size, interpolation=cv2.INTER_AREA)
                    depth_m = cv2.resize(frame.depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT)
                    depth_mm = np.rint(1000 * depth_m)[..., None]
                    _put(colors, split, row, image["file_name"], color_rgb)
                    _put(depths, DEPTH, number, image["depth_file_name"], depth_mm)
                    number += 1
            annotations_file(folder, split).write_text(json.dumps(coco))
    (target / OBJECTS_FILE).write_text(json.dumps(objects))


def _make_room(file: h5py.File, kind: str, count: int, shape: tuple[int, ...], dtype: Any) -> None:
    file.create_dataset(
        f"{kind}_images", (count, *shape), dtype, chunks=(1, *shape), compression="lzf"
    )
    file.create_dataset(f"{kind}_filenames", (count,), h5py.string_dtype())


def _put(file: h5py.File, kind: str, row: int, name: str, picture: Array) -> None:
    file[f"{kind}_images"][row], file[f"{kind}_filenames"][row] = picture, name


def _add_labels(coco: Json, objects: Json, path: Path, camera: Camera, number: int) -> Json:
    truth = read_json_object(path / TRUTH_FILE)
    if "T_world_camera" not in truth or "parts" not in truth:
        with naming(path / TRUTH_FILE):
            raise InputError("has no poses of objects; draw the frames with today's `generate`")
    T_world_camera, masks = np.array(truth["T_world_camera"]), read_segmentation(path / "masks.png")
    T_camera_world, size = np.linalg.inv(T_world_camera), (camera.width, camera.height)
    intrinsic = [camera.fx, 0, 0, 0, camera.fy, 0, camera.cx, camera.cy, 1]
    image = {
        "id": number + 1,
        "file_name": f"{number}-0.png",
        "depth_file_name": f"{number}-0_d.png",
        "width": camera.width,
        "height": camera.height,
        "camera": {"intrinsic": intrinsic, "extrinsic": _columns(T_world_camera)},
    }
    coco["images"].append(image)
    carriers = [part["T_world_carrier"] for part in truth["parts"]]
    for value, part in enumerate(truth["parts"], 1):
        polygons = _polygons(masks == value, size)
        if not polygons:
            continue
        key = f"{number}_{carriers.index(part['T_world_carrier'])}"
        objects[key] = _object(truth["parts"], part["T_world_carrier"], T_world_camera)
        low, high = (extreme(np.concatenate(polygons), axis=0) for extreme in (np.min, np.max))
        motion = {
            "type": _TYPE_NAMES[part["joint"]["type"]],
            "axis": part["joint"]["axis"],
            "origin": transform(T_camera_world, np.array(part["pivot"])).tolist(),
            "isClosed": not part["open"],
            "state": part["position"],
            "rangeMin": 0.0,
            "rangeMax": part["limit"],
            "partId": value,
            "part_label": part["class"],
        }
        annotation = {
            "id": len(coco["annotations"]) + 1,
            "image_id": image["id"],
            "category_id": _CATEGORIES[part["class"]],
            "iscrowd": 0,
            "bbox": [*low, *(high - low)],
            "area": (high - low).prod(),
            "segmentation": [polygon.ravel().tolist() for polygon in polygons],
            "object_key": key,
            "motion": motion,
        }
        coco["annotations"].append(annotation)
    return image


def _polygons(mask: Array, size: tuple[int, int]) -> list[Floats]:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    scale = np.divide(size, mask.shape[::-1])
    simple = (cv2.approxPolyDP(contour, 0.8, closed=True)[:, 0] for contour in contours)
    return [((corners + 0.5) * scale).round(2) for corners in simple if len(corners) >= 3]


def _object(parts: list[Json], T_world_carrier: Any, T_world_camera: Floats) -> Json:
    """The box around the labelled parts that hang on one link, when they are closed."""
    T_object_world = _T_OBJECT_CARRIER @ np.linalg.inv(T_world_carrier)
    fronts = [p["closed_diagonal"] for p in parts if p["T_world_carrier"] == T_world_carrier]
    corners_m = transform(T_object_world, np.concatenate(fronts))
    low_m, high_m = corners_m.min(0), corners_m.max(0)
    low_m[2] = min(low_m[2], high_m[2] - BODY_DEPTH_M)
    T_object_world[:3, 3] -= (low_m + high_m) / 2
    return {
        "object_pose": _columns(T_object_world @ T_world_camera),
        "diagonal": np.linalg.norm(high_m - low_m),
        "min_bound": ((low_m - high_m) / 2).tolist(),
        "max_bound": ((high_m - low_m) / 2).tolist(),
    }


def _columns(matrix: Floats) -> list[float]:
    return list(matrix.T.ravel().round(6))
