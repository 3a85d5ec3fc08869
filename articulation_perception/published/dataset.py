"""Reads OPDSynth, OPDReal and OPDMulti as they are downloaded. Pictures are read one at a time."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pycocotools import mask as coco_masks

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Camera, Frame
from articulation_perception.io.files import naming
from articulation_perception.io.run_lengths import decoded_mask
from articulation_perception.joint import JointType
from articulation_perception.part import PartClass
from articulation_perception.published.design import SPLITS

FOLDER, OBJECTS_FILE = "MotionDataset_h5", "obj_info.json"
OLDER_OBJECTS_FILES = ("urdf-attr.json", "real-attr.json")
"""OPDSynth's and OPDReal's."""
DEPTH = "depth"
TYPES = {"rotation": JointType.REVOLUTE, "translation": JointType.PRISMATIC}
SYNTH_FIELD_OF_VIEW_RAD = math.radians(50)

_FROM_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True, eq=False)
class OpdPart:
    """In the optical frame, and in COCO's pixels, where the picture's top left corner is (0, 0)."""

    part_class: PartClass
    box_px: Floats
    """x, y, width and height."""
    segmentation: Any
    type: JointType
    axis: Floats
    origin_m: Floats
    open: bool
    object_key: str
    diagonal_m: float
    T_object_camera: Floats


@dataclass(frozen=True, eq=False)
class OpdLabels:
    name: str
    depth_name: str
    camera: Camera
    T_scene_camera: Floats
    parts: tuple[OpdPart, ...]

    def part_map(self) -> Array:
        """uint8, i + 1 where part i shows. Where masks overlap, the smaller part does."""
        size = self.camera.height, self.camera.width
        part_map = np.zeros(size, np.uint8)
        by_size = sorted(enumerate(self.parts, 1), key=lambda item: -item[1].box_px[2:].prod())
        for number, part in by_size:
            runs = part.segmentation
            if isinstance(runs, list):
                runs = coco_masks.merge(coco_masks.frPyObjects([p.tolist() for p in runs], *size))
            with _understanding(self.name):
                part_map[decoded_mask(runs, size) > 0] = number
        return part_map


def annotations_file(folder: Path, split: str) -> Path:
    return folder / "annotations" / f"MotionNet_{split}.json"


class OpdDataset:
    def __init__(self, folder: Path, split: str) -> None:
        """`folder` holds annotations/ and the .h5 files, or a MotionDataset_h5 that does."""
        if split not in SPLITS:
            raise InputError(f"split must be one of {', '.join(SPLITS)}, not {split!r}")
        self.folder = folder / FOLDER if (folder / FOLDER).is_dir() else folder
        self.split, path = split, annotations_file(self.folder, split)
        if not path.exists():
            raise InputError(f"{folder}: not an OPD data set with this split; {path} is missing")
        objects = _read_objects(self.folder)
        with _understanding(path):
            self.labels = _labels(json.loads(path.read_bytes()), objects)
            if not self.labels:
                raise InputError("lists no pictures")
        self._rows = {
            split: self._find_rows(split, [one.name for one in self.labels]),
            DEPTH: self._find_rows(DEPTH, [one.depth_name for one in self.labels]),
        }

    def __len__(self) -> int:
        return len(self.labels)

    def frame(self, index: int) -> Frame:
        color_rgb, depth_mm = (self._picture(kind, index) for kind in (self.split, DEPTH))
        with naming(f"{self.folder}: {self.labels[index].name}"):
            depth_m = np.atleast_3d(depth_mm)[..., 0].astype(np.float32) / 1000
            color_rgb = np.ascontiguousarray(color_rgb[..., :3], np.uint8)
            return Frame(color_rgb, np.nan_to_num(depth_m, posinf=0), self.labels[index].camera)

    def _picture(self, kind: str, index: int) -> Array:
        path = self.folder / f"{kind}.h5"
        with _understanding(path):
            return _opened(path, os.getpid())[f"{kind}_images"][self._rows[kind][index]]

    def _find_rows(self, kind: str, names: list[str]) -> list[int]:
        path = self.folder / f"{kind}.h5"
        with _understanding(path), h5py.File(path) as file:
            rows = {name.decode(): row for row, name in enumerate(file[f"{kind}_filenames"][:])}
            if missing := [name for name in names if name not in rows]:
                raise InputError(f"lacks {len(missing)} labelled pictures, such as {missing[0]}")
            return [rows[name] for name in names]


@cache
def _opened(path: Path, process: int) -> h5py.File:
    """HDF5 cannot share an open file between processes."""
    return h5py.File(path)


@contextmanager
def _understanding(path: Path | str) -> Iterator[None]:
    with naming(path):
        try:
            yield
        except (KeyError, ValueError, TypeError, AttributeError, IndexError) as error:
            raise InputError(f"not in the OPD format ({error!r:.200})") from error


def _read_objects(folder: Path) -> dict[str, tuple[float, Floats | None]]:
    """Each object's diagonal, and its pose if the data set has one for each."""
    names = (OBJECTS_FILE, *OLDER_OBJECTS_FILES)
    places = (place / name for place in (folder, folder.absolute().parent) for name in names)
    path = next((path for path in places if path.exists()), None)
    if path is None:
        raise InputError(f"{folder}: none of {', '.join(names)} is in it or beside it")
    with _understanding(path):
        return {
            key: (
                float(one["diagonal" if "diagonal" in one else "diameter"]),
                _matrix(one["object_pose"], 4) if "object_pose" in one else None,
            )
            for key, one in json.loads(path.read_bytes()).items()
        }


def _labels(coco: Any, objects: dict[str, tuple[float, Floats | None]]) -> list[OpdLabels]:
    classes = {one["id"]: PartClass(one["name"]) for one in coco["categories"]}
    annotations = defaultdict(list)
    for annotation in coco["annotations"]:
        if annotation.get("iscrowd"):
            raise InputError(f"annotation {annotation['id']} is a crowd, which OPD has none of")
        annotations[annotation["image_id"]].append(annotation)
    labels = []
    for image in sorted(coco["images"], key=lambda image: image["id"]):
        name, T_scene_camera = image["file_name"], _matrix(image["camera"]["extrinsic"], 4)
        parts = []
        for annotation in annotations[image["id"]]:
            # OPDSynth and OPDReal show one object, which names the picture and is the scene.
            key = annotation.get("object_key", name.partition("-")[0])
            diagonal_m, pose = objects[key]
            of_object = key, diagonal_m, T_scene_camera if pose is None else pose
            parts.append(_part(annotation, classes[annotation["category_id"]], *of_object))
        depth_name = image["depth_file_name"]
        labels.append(OpdLabels(name, depth_name, _camera(image), T_scene_camera, tuple(parts)))
    # OPDSynth's camera looks along -z, with y up.
    behind = sum(np.sign(-part.origin_m[2]) for one in labels for part in one.parts) > 0
    return [_from_opengl(one) for one in labels] if behind else labels


def _part(
    annotation: Any, kind: PartClass, key: str, diagonal_m: float, T_object_camera: Floats
) -> OpdPart:
    motion, segmentation = annotation["motion"], annotation["segmentation"]
    axis, origin_m = (
        np.asarray_chkfinite(motion.get(f"current_{name}") or motion[name], float).reshape(3)
        for name in ("axis", "origin")
    )
    if not axis.any() or not diagonal_m > 0:
        raise InputError(f"annotation {annotation['id']} has no axis, or an object of no size")
    x, y, width, height = box_px = np.array(annotation["bbox"], float)
    if isinstance(segmentation, list):
        # A mask too thin for a polygon is its box.
        polygons = [p for p in segmentation if len(p) >= 6 and len(p) % 2 == 0] or [
            [x, y, x + width, y, x + width, y + height, x, y + height]
        ]
        segmentation = [np.array(polygon, np.float32) for polygon in polygons]
    return OpdPart(
        part_class=kind,
        box_px=box_px,
        segmentation=segmentation,
        type=TYPES[motion["type"]],
        axis=axis / np.linalg.norm(axis),
        origin_m=origin_m,
        open=not motion.get("isClosed", True),
        object_key=key,
        diagonal_m=diagonal_m,
        T_object_camera=T_object_camera,
    )


def _matrix(columns: Any, side: int) -> Floats:
    numbers = columns["matrix"] if isinstance(columns, dict) else columns
    return np.asarray_chkfinite(numbers, float).reshape(side, side).T


def _camera(image: Any) -> Camera:
    width, height, intrinsic = image["width"], image["height"], image["camera"].get("intrinsic", {})
    if isinstance(intrinsic, dict) and "matrix" not in intrinsic:
        focal_px = height / 2 / math.tan(SYNTH_FIELD_OF_VIEW_RAD / 2)
        return Camera(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)
    return Camera(width, height, *_matrix(intrinsic, 3)[[0, 1, 0, 1], [0, 1, 2, 2]].tolist())


def _from_opengl(labels: OpdLabels) -> OpdLabels:
    turn = _FROM_OPENGL[:3, :3]
    parts = (
        replace(
            part,
            axis=turn @ part.axis,
            origin_m=turn @ part.origin_m,
            T_object_camera=part.T_object_camera @ _FROM_OPENGL,
        )
        for part in labels.parts
    )
    return replace(labels, T_scene_camera=labels.T_scene_camera @ _FROM_OPENGL, parts=tuple(parts))
