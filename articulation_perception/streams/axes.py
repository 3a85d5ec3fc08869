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
    # Plain floats: the node calls this dozens of times a frame.
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(rotation, float).tolist()
    # This is 4 q q^T. Its largest row is the one that loses no precision, even at a half turn.
    outer = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    row = outer[max(range(4), key=lambda index: outer[index][index])]
    return np.array(row) / math.copysign(math.hypot(*row), row[3])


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
