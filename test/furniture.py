"""The graph of a cupboard with a door and a drawer. It faces -y, and z is up."""

from dataclasses import replace

import numpy as np

from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Box, Handle, Part, PartClass

DOOR, DRAWER, BODY = 1, 2, 3
FACING = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
DOOR_GRIP_M, DRAWER_GRIP_M = np.array([0.45, -0.03, 0.4]), np.array([0.25, -0.03, 0.7])


def cupboard_graph(last_seen_ns=None):
    def part(part_id, kind, z_m, height_m, handle):
        box = Box(np.array([0.25, 0.01, z_m]), FACING, np.array([0.5, height_m, 0.02]))
        pixels = np.zeros((4, 2)), np.zeros(4), np.zeros((1, 1), np.float32)
        return Part(part_id, kind, 0.9, *pixels, box, False, handle, last_seen_ns=last_seen_ns)

    def joint(child, kind, axis, origin_m, limit):
        sure = {each: float(each is kind) for each in JointType}
        vectors = np.array(axis, float), np.array(origin_m)
        return Joint(BODY, child, kind, sure, *vectors, 0.02, 0.01, 1, True, 0, 0.01, 0, limit, ())

    upright, level = np.eye(3)[2], np.eye(3)[0]
    body = Box(np.array([0.25, 0.27, 0.4]), FACING, np.array([0.5, 0.8, 0.5]))
    return Graph(
        parts=(
            part(DOOR, PartClass.DOOR, 0.3, 0.6, Handle(DOOR_GRIP_M, upright, 0.12, 0.03)),
            part(DRAWER, PartClass.DRAWER, 0.7, 0.2, Handle(DRAWER_GRIP_M, level, 0.12, 0.03)),
        ),
        joints=(
            joint(DOOR, JointType.REVOLUTE, (0, 0, -1), (0, 0, 0.3), 1.5),
            joint(DRAWER, JointType.PRISMATIC, (0, -1, 0), (0.25, 0, 0.7), 0.3),
        ),
        bodies=(Body(BODY, body, False, last_seen_ns=last_seen_ns),),
    )


def changed(graph, part_id, part=(), joint=()):
    """The graph with other values for some fields of one part and its joint."""
    return replace(
        graph,
        parts=tuple(replace(p, **dict(part)) if p.id == part_id else p for p in graph.parts),
        joints=tuple(replace(j, **dict(joint)) if j.child == part_id else j for j in graph.joints),
    )
