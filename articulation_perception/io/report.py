"""A graph as plain data for JSON, and as a table for people."""

import math
from typing import Any

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Box, Handle, Part

_DECIMALS = 6
_MOST_NAMED = 8
_HEADINGS = (
    "id",
    "part",
    "on",
    "score",
    "joint",
    "axis",
    "origin, m",
    "open",
    "handle, m",
    "actionable",
)


def graph_record(graph: Graph, time_ns: int | None = None) -> dict[str, Any]:
    """The graph as plain lists and dictionaries. `time_ns` is that of a tracked result."""
    pairs = zip(graph.parts, graph.joints, strict=True)
    return {
        "parts": [_part(part, joint) | _tracked(part, time_ns) for part, joint in pairs],
        "joints": [_joint(joint) for joint in graph.joints],
        "bodies": [_body(body) for body in graph.bodies],
        "left_out": [
            {"reason": one.reason.value, "detail": one.detail, "labels": list(one.labels)}
            for one in graph.left_out
        ],
    }


def table(graph: Graph) -> str:
    """One row a part, in aligned columns."""
    if not graph.parts:
        nothing = "No joint found." if graph.bodies else "No door, drawer or lid found."
        return "\n".join([nothing, *left_out_lines(graph)])
    rows = [_HEADINGS, *(_row(*pair) for pair in zip(graph.parts, graph.joints, strict=True))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(lines + left_out_lines(graph))


def left_out_lines(graph: Graph) -> list[str]:
    def named(labels: tuple[int, ...]) -> str:
        more = f" and {len(labels) - _MOST_NAMED} more" * (len(labels) > _MOST_NAMED)
        return f" {', '.join(map(str, labels[:_MOST_NAMED]))}{more}".rstrip()

    return [f"Left out{named(one.labels)}: {one.detail}." for one in graph.left_out]


def position_text(joint: Joint) -> str:
    """How far open, in degrees or centimetres."""
    if joint.type is JointType.REVOLUTE:
        return f"{round(math.degrees(joint.position))} deg"
    return f"{round(100 * joint.position)} cm"


def doubts_text(joint: Joint) -> str:
    return ", ".join(doubt.value.replace("_", " ") for doubt in joint.doubts)


def _plain(numbers: Floats | float) -> Any:
    return np.asarray(numbers, dtype=float).round(_DECIMALS).tolist()


def _part(part: Part, joint: Joint) -> dict[str, Any]:
    return {
        "id": int(part.id),
        "label": part.label,
        "class": part.class_name,
        "score": _plain(part.score),
        "box": _plain(part.bounds_px),
        "outline_px": _plain(part.outline_px),
        "cut_off": bool(part.cut_off),
        "center": _plain(part.box.face_center_m),
        "room_door": bool(part.room_door),
        "panel": _box(part.box),
        "handle": _plain(part.handle.position_m) if part.handle else None,
        "grip": _grip(part.handle) if part.handle else None,
        "joint": _joint(joint),
    }


def _tracked(part: Part, time_ns: int | None) -> dict[str, Any]:
    if part.last_seen_ns is None:
        return {}
    return {"last_seen": part.last_seen_ns / 1e9, "in_view": part.last_seen_ns == time_ns}


def _body(body: Body) -> dict[str, Any]:
    guessed = bool(body.extent_guessed)
    return {"id": int(body.id), "label": body.label, **_box(body.box), "extent_guessed": guessed}


def _box(box: Box) -> dict[str, Any]:
    return {
        "center_m": _plain(box.center_m),
        "rotation": _plain(box.rotation),
        "size_m": _plain(box.size_m),
    }


def _grip(handle: Handle) -> dict[str, Any]:
    return {
        "direction": _plain(handle.direction),
        "length_m": _plain(handle.length_m),
        "standoff_m": _plain(handle.standoff_m),
    }


def _joint(joint: Joint) -> dict[str, Any]:
    return {
        "parent": int(joint.parent),
        "child": int(joint.child),
        "parent_probability": joint.parent_probability and _plain(joint.parent_probability),
        "type": joint.type.value,
        "type_probabilities": {
            kind.value: _plain(probability)
            for kind, probability in joint.type_probabilities.items()
        },
        "axis": _plain(joint.axis),
        "origin": _plain(joint.origin_m),
        "actionable": joint.actionable,
        "doubts": [doubt.value for doubt in joint.doubts],
        "axis_error_rad": _plain(joint.axis_error_rad),
        "origin_error_m": _plain(joint.origin_error_m),
        "side_probability": _plain(joint.side_probability),
        "swing_known": bool(joint.swing_known),
        "motion_seen": bool(joint.motion_seen),
        "position_unit": "rad" if joint.type is JointType.REVOLUTE else "m",
        "position": _plain(joint.position),
        "position_error": _plain(joint.position_error),
        "lower_limit": _plain(joint.lower_limit),
        "upper_limit": _plain(joint.upper_limit),
    }


def _vector_text(vector: Floats) -> str:
    return " ".join(f"{value:+.2f}" for value in vector)


def _row(part: Part, joint: Joint) -> tuple[str, ...]:
    moves = joint.type is not JointType.FIXED
    verdict = "yes" if joint.actionable else f"no: {doubts_text(joint)}"
    return (
        str(part.id),
        part.class_name,
        str(joint.parent),
        f"{part.score:.2f}",
        joint.type.value,
        _vector_text(joint.axis) if moves else "-",
        _vector_text(joint.origin_m),
        position_text(joint) if moves else "-",
        _vector_text(part.handle.position_m) if part.handle else "-",
        verdict if joint.swing_known else f"{verdict} (may open either way)",
    )
