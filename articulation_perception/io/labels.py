"""Labelled pictures, as `train` reads them. docs/models.md describes the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.contract import Opens
from articulation_perception.errors import InputError
from articulation_perception.part import PartClass


@dataclass(frozen=True, eq=False)
class PartLabel:
    """None stands for "not labelled"."""

    part_class: PartClass
    opens: Opens | None
    outline_px: Floats
    open: bool
    handle_px: Floats | None
    has_handle: bool | None
    handle_ends_px: Floats | None
    handle_standoff_m: float | None
    toward: bool | None
    slides_right: bool | None
    room_door: bool | None
    position: float | None
    corners_m: Floats | None


@dataclass(frozen=True, eq=False)
class Labels:
    parts: tuple[PartLabel, ...]
    ignore_px: Floats
    """Boxes (n, 4) in which an unlabelled part is neither right nor wrong."""


def read_labels(path: Path) -> Labels:
    try:
        labels = json.loads(path.read_bytes())
        ignore_px = np.array(labels.get("ignore", []), float).reshape(-1, 4)
        return Labels(tuple(map(_part, labels["parts"])), ignore_px)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a label file ({error!r})") from error


def _part(part: dict[str, Any]) -> PartLabel:
    def numbers(values: Any, *shape: int) -> Floats:
        return np.asarray_chkfinite(values, float).reshape(shape)

    def optional(key: str, *shape: int) -> Floats | None:
        return None if part.get(key) is None else numbers(part[key], *shape)

    return PartLabel(
        part_class=PartClass(part["class"]),
        opens=None if part["opens"] == "unknown" else Opens[part["opens"].upper()],
        outline_px=numbers(part["quad"], 4, 2),
        open=bool(part.get("open")),
        handle_px=optional("handle", 2),
        has_handle=True if part.get("handle") else part.get("has_handle"),
        handle_ends_px=optional("handle_ends", 2, 2),
        handle_standoff_m=part.get("handle_standoff_m"),
        toward=part.get("toward"),
        slides_right=part["slides_to"] == "right" if part.get("slides_to") else None,
        room_door=part.get("room_door"),
        position=part.get("position"),
        corners_m=optional("corners_m", 4, 3),
    )
