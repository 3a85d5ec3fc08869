"""Frame folders with labels that say how their parts are joined, as FormNet learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.geometry.face import face_box, motion_in_face, plane_inside
from articulation_perception.geometry.outline import edges_out_of_view
from articulation_perception.io.files import read_json_object
from articulation_perception.io.frames import SEGMENTATION_FILE, read_frame
from articulation_perception.io.labels import PartLabel, read_labels
from articulation_perception.joint import JointType

TRUTH_FILE, LABEL_FILE = "truth.json", "label.json"
OUTLINED = "outlined"


@dataclass(frozen=True, eq=False)
class TrueJoint:
    """None stands for "not known"."""

    parent: int
    child: int
    type: JointType
    axis: Floats | None
    origin_m: Floats | None
    signed: bool
    position: float | None
    limit: float | None


@dataclass(frozen=True, eq=False)
class Segmented:
    frame: Frame
    labels: Array
    """uint8."""
    joints: list[TrueJoint]
    category: str
    """OUTLINED if the masks were drawn from outlines. Such parts have no body, and parent 0."""


def frames_with(file_name: str, folders: Sequence[Path]) -> list[Path]:
    """The frames with such a file that these folders are or hold."""
    found = []
    for folder in folders:
        paths = [*folder.glob(file_name), *sorted(folder.glob(f"[!.]*/{file_name}"))]
        if not paths:
            raise InputError(f"{folder}: no {file_name} there, or in the folders that it holds")
        found += [path.parent for path in paths]
    return found


def read_segmented(folder: Path) -> Segmented:
    """A frame with parts.png and truth.json or, failing that, with outlines in a label file."""
    frame = read_frame(folder)
    if frame.segmentation is None:
        name = LABEL_FILE if (folder / LABEL_FILE).exists() else TRUTH_FILE
        return _outlined(frame, read_labels(folder / name).parts)
    labels, truth = frame.segmentation.labels, read_json_object(folder / TRUTH_FILE)
    if labels.shape != frame.depth_m.shape or labels.max() > 255:
        raise InputError(
            f"{folder / SEGMENTATION_FILE}: must be of the frame's size, with ids to 255"
        )
    try:
        joints = [_joint(joint) for joint in truth["joints"]]
        return Segmented(frame, labels.astype(np.uint8), joints, str(truth["category"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / TRUTH_FILE}: not a list of true joints ({error!r})") from error


def _outlined(frame: Frame, parts: Sequence[PartLabel]) -> Segmented:
    labels, joints = np.zeros(frame.depth_m.shape, np.uint8), []
    for number, part in enumerate(parts[:254], 1):
        cv2.fillPoly(labels, [np.rint(part.outline_px).astype(np.int32)], (number,))
        if part.opens is not None:
            kind = JointType.PRISMATIC if part.opens >= Opens.OUT else JointType.REVOLUTE
            signed = not part.open and part.opens is not Opens.SLIDE
            motion, position = _measured(frame, part, part.opens), None if part.open else 0.0
            joints.append(TrueJoint(0, number, kind, *motion, signed, position, None))
    return Segmented(frame, labels, joints, OUTLINED)


def _measured(frame: Frame, part: PartLabel, opens: Opens) -> tuple[Floats | None, Floats | None]:
    plane = plane_inside(frame, part.outline_px)
    unseen = edges_out_of_view(part.outline_px, frame.camera.width, frame.camera.height, 2.0)
    if plane is None or plane.normal_sigma_rad > 0.1 or (opens < Opens.OUT and unseen[opens]):
        return None, None
    box = face_box(plane.lift(frame.camera.rays(part.outline_px)), plane.normal, unseen)
    axis, origin_m = motion_in_face(opens, box.size_m, positive=True)
    return box.rotation @ axis, box.face_center_m + box.rotation @ origin_m


def _joint(joint: dict[str, Any]) -> TrueJoint:
    def vector(key: str) -> Floats | None:
        return (
            None if joint.get(key) is None else np.asarray_chkfinite(joint[key], float).reshape(3)
        )

    return TrueJoint(
        parent=int(joint["parent"]),
        child=int(joint["child"]),
        type=JointType(joint["type"]),
        axis=vector("axis"),
        origin_m=vector("origin"),
        signed=True,
        position=joint.get("position"),
        limit=joint.get("limit"),
    )
