"""The labels of a frame, from its truth.json."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming, read_json_object
from articulation_perception.joint import JointType
from articulation_perception.part import PartClass

_EDGES = ("top", "right", "bottom", "left")


@dataclass(frozen=True, eq=False)
class TruePart:
    """A labelled part, in pixels and the optical frame. None stands for what nobody knows."""

    part_class: PartClass
    outline_px: Floats
    bounds_px: Floats
    open: bool
    type: JointType
    hinge_edge: int | None
    """The edge from this corner of the outline to the next."""
    axis: Floats | None
    origin_m: Floats | None
    signed: bool
    """Positive motion about or along the axis opens the part."""
    position: float | None
    handle_px: Floats | None
    handle_depth_m: float | None
    """Of the face behind the handle."""

    @property
    def has_joint(self) -> bool:
        """Enough is known to say whether an arm could use a found joint."""
        placed = self.type is JointType.PRISMATIC or self.origin_m is not None
        return self.axis is not None and placed


@dataclass(frozen=True, eq=False)
class Truth:
    parts: tuple[TruePart, ...]
    ignore_px: tuple[Floats, ...]
    """Boxes in which a find that matches no label is neither right nor wrong."""
    min_area_px: float
    """Nor is one whose box is smaller than this."""


def read_truth(path: Path) -> Truth:
    content = read_json_object(path)
    with naming(path):
        try:
            return Truth(
                tuple(_part(part) for part in content["parts"]),
                tuple(_numbers("ignore", box, 4) for box in content.get("ignore", [])),
                float(content.get("min_area", 0)),
            )
        except KeyError as error:
            raise InputError(f"lacks the key {error}") from error
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"malformed labels: {error}") from error


def _part(part: dict[str, Any]) -> TruePart:
    joint = part["joint"]
    axis = _vector(joint, "axis", 3)
    if axis is not None and abs(np.linalg.norm(axis) - 1) > 1e-3:
        raise InputError(f"axis must be a unit vector, not {axis.tolist()}")
    return TruePart(
        part_class=PartClass(part["class"]),
        outline_px=_numbers("quad", part["quad"], 4, 2),
        bounds_px=_numbers("box", part["box"], 4),
        open=bool(part.get("open")),
        type=JointType(joint["type"]),
        hinge_edge=_EDGES.index(part["opens"]) if part.get("opens") in _EDGES else None,
        axis=axis,
        origin_m=_vector(joint, "origin", 3),
        signed=bool(joint["signed"]),
        position=_scalar(part, "position"),
        handle_px=_vector(part, "handle", 2),
        handle_depth_m=_scalar(part, "handle_depth"),
    )


def _numbers(key: str, value: Any, *shape: int) -> Floats:
    numbers = np.array(value, dtype=float)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise InputError(f"{key} must be finite numbers of shape {shape}, not {value!r:.60}")
    return numbers


def _vector(record: dict[str, Any], key: str, length: int) -> Floats | None:
    return None if record.get(key) is None else _numbers(key, record[key], length)


def _scalar(record: dict[str, Any], key: str) -> float | None:
    return None if record.get(key) is None else float(_numbers(key, record[key]))
