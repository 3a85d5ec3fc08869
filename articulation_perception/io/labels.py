"""The labels of one picture, in our own format. docs/models.md describes it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.contract import Opens
from articulation_perception.errors import InputError
from articulation_perception.geometry.polygons import in_order
from articulation_perception.io.files import read_json_object
from articulation_perception.part import PartClass

MAX_LABELS = 254
"""A part's number is a byte in masks."""
_OPENS = {opens.name.lower(): opens for opens in Opens} | {"unknown": None}


@dataclass(frozen=True, eq=False)
class PartLabel:
    """None stands for "not labelled"."""

    part_class: PartClass
    opens: Opens | None
    outline_px: Floats
    open: bool | None = None
    handle_px: Floats | None = None
    has_handle: bool | None = None
    handle_ends_px: Floats | None = None
    handle_standoff_m: float | None = None
    toward: bool | None = None
    slides_right: bool | None = None
    room_door: bool | None = None
    position: float | None = None
    corners_m: Floats | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    parts: tuple[PartLabel, ...]
    ignore_px: Floats
    """Boxes (n, 4) in which an unlabelled part is neither right nor wrong."""

    def __post_init__(self) -> None:
        if len(self.parts) > MAX_LABELS:
            raise ValueError(f"a picture may have {MAX_LABELS} parts, not {len(self.parts)}")

    def moved(self, move: Callable[[Floats], Floats]) -> "Labels":
        """In another picture of the same view; `move` takes and gives pixels (n, 2)."""

        def moved_px(points_px: Any) -> Any:
            if points_px is None or not points_px.size:
                return points_px
            return move(points_px.reshape(-1, 2)).reshape(points_px.shape)

        parts = (
            replace(
                part,
                outline_px=moved_px(part.outline_px),
                handle_px=moved_px(part.handle_px),
                handle_ends_px=moved_px(part.handle_ends_px),
            )
            for part in self.parts
        )
        return Labels(tuple(parts), moved_px(self.ignore_px))


def read_labels(path: Path) -> Labels:
    labels = read_json_object(path)
    try:
        ignore_px = _numbers(labels.get("ignore") or [], -1, 4)
        return Labels(tuple(map(_part, labels["parts"])), ignore_px)
    except KeyError as error:
        raise InputError(f"{path}: not a label file: it lacks the key {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: not a label file: {error}") from error


def opens_named(name: str | None, part_class: PartClass) -> Opens | None:
    """Unless told, a drawer comes out, and how another part opens is unknown."""
    word = str(name or "unknown").strip().lower()
    if word not in _OPENS:
        raise ValueError(f"opens must be one of {', '.join(_OPENS)}, not {name!r:.40}")
    return Opens.OUT if word == "unknown" and part_class is PartClass.DRAWER else _OPENS[word]


def _part(part: dict[str, Any]) -> PartLabel:
    def optional(key: str, *shape: int) -> Floats | None:
        return None if part.get(key) is None else _numbers(part[key], *shape)

    def flag(key: str) -> bool | None:
        if part.get(key) not in (None, True, False):
            raise ValueError(f"{key} must be true or false, not {part[key]!r:.40}")
        return part.get(key)

    part_class = PartClass(str(part["class"]).strip().lower())
    return PartLabel(
        part_class=part_class,
        opens=opens_named(part.get("opens"), part_class),
        outline_px=in_order(_numbers(part["quad"], 4, 2)),
        open=flag("open"),
        handle_px=optional("handle", 2),
        has_handle=True if part.get("handle") else flag("has_handle"),
        handle_ends_px=optional("handle_ends", 2, 2),
        handle_standoff_m=part.get("handle_standoff_m"),
        toward=flag("toward"),
        slides_right=part["slides_to"] == "right" if part.get("slides_to") else None,
        room_door=flag("room_door"),
        position=part.get("position"),
        corners_m=optional("corners_m", 4, 3),
    )


def _numbers(values: Any, *shape: int) -> Floats:
    return np.asarray_chkfinite(values, float).reshape(shape)
