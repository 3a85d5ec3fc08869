"""Rotations between frames, and a graph expressed in other axes."""

import math
from dataclasses import replace

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.part import Box, Part

# A body frame has x forward, y left and z up (REP 103).
R_BODY_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def rotation_from_xyzw(x: float, y: float, z: float, w: float) -> Floats:
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]], float)
    return np.eye(3) + 2 * (w * cross + cross @ cross) / math.hypot(x, y, z, w) ** 2


def xyzw_from_rotation(rotation: Floats) -> Floats:
    """The unit quaternion with w >= 0."""
    r, trace = np.asarray(rotation, float), np.trace(rotation)
    # This is 4 q q^T. Its largest row is the one that loses no precision, even at a half turn.
    outer = np.empty((4, 4))
    outer[:3, :3] = r + r.T + (1 - trace) * np.eye(3)
    outer[3] = outer[:, 3] = r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1], 1 + trace
    row = outer[outer.diagonal().argmax()]
    return row / math.copysign(float(np.linalg.norm(row)), row[3])


def rotated(graph: Graph, R_new_old: Floats, shift_m: Floats | float = 0.0) -> Graph:
    """The same graph in a frame with other axes, in which the old origin lies at `shift_m`."""

    def point(old_m: Floats) -> Floats:
        return R_new_old @ old_m + shift_m

    def box(old: Box) -> Box:
        return Box(point(old.center_m), R_new_old @ old.rotation, old.size_m)

    def part(old: Part) -> Part:
        handle = old.handle and replace(
            old.handle,
            position_m=point(old.handle.position_m),
            direction=R_new_old @ old.handle.direction,
        )
        return replace(old, box=box(old.box), handle=handle)

    return replace(
        graph,
        parts=tuple(map(part, graph.parts)),
        joints=tuple(
            replace(joint, axis=R_new_old @ joint.axis, origin_m=point(joint.origin_m))
            for joint in graph.joints
        ),
        bodies=tuple(replace(body, box=box(body.box)) for body in graph.bodies),
    )
