"""A graph as URDF. Its root link is the camera's optical frame, and position 0 is closed."""

import math
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.io.report import doubts_text, position_text
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Box

ROOT_LINK = "camera_optical_frame"
# URDF demands these of every joint that moves, and nothing here measures them.
EFFORT, VELOCITY = 100.0, 1.0


def urdf(graph: Graph, name: str = "scene") -> str:
    """With each joint at its `position`, every box is where it was seen.

    A joint with doubts is written as fixed, so that no planner moves it.
    """
    robot = Element("robot", name=name)
    SubElement(robot, "link", name=ROOT_LINK)
    # Each link's frame as it was seen: parallel to the camera's, at the joint's origin.
    origins_m = {body.id: body.box.center_m for body in graph.bodies}
    origins_m |= {joint.child: joint.origin_m for joint in graph.joints}
    names = {body.id: f"body_{body.id}" for body in graph.bodies}
    names |= {
        part.id: f"{part.part_class.value if part.part_class else 'part'}_{part.id}"
        for part in graph.parts
    }
    for body in graph.bodies:
        _add_link(robot, names[body.id], body.box, origins_m[body.id])
        element = _add_joint(robot, ROOT_LINK, names[body.id], JointType.FIXED)
        _add_origin(element, origins_m[body.id], np.eye(3))
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        _add_link(robot, names[part.id], part.box, joint.origin_m)
        kind = joint.type if joint.actionable else JointType.FIXED
        element = _add_joint(robot, names[joint.parent], names[part.id], kind)
        _add_motion(element, joint, kind, joint.origin_m - origins_m[joint.parent])
    indent(robot)
    return '<?xml version="1.0"?>\n' + tostring(robot, "us-ascii").decode() + "\n"


def _add_link(robot: Element, name: str, box: Box, origin_m: Floats) -> None:
    link = SubElement(robot, "link", name=name)
    for role in ("visual", "collision"):
        shape = SubElement(link, role)
        _add_origin(shape, box.center_m - origin_m, box.rotation)
        SubElement(SubElement(shape, "geometry"), "box", size=_text(box.size_m))


def _add_joint(robot: Element, parent: str, child: str, kind: JointType) -> Element:
    element = SubElement(robot, "joint", name=f"{child}_joint", type=kind.value)
    SubElement(element, "parent", link=parent)
    SubElement(element, "child", link=child)
    return element


def _add_motion(element: Element, joint: Joint, kind: JointType, offset_m: Floats) -> None:
    if joint.doubts:
        element.append(Comment(f" perhaps {joint.type.value}: {doubts_text(joint)} "))
    if kind is JointType.FIXED:
        _add_origin(element, offset_m, np.eye(3))
        return
    closing = -joint.position * joint.axis
    if kind is JointType.REVOLUTE:
        _add_origin(element, offset_m, cv2.Rodrigues(closing)[0].astype(float))
    else:
        _add_origin(element, offset_m + closing, np.eye(3))
    SubElement(element, "axis", xyz=_text(joint.axis))
    limits = {"lower": joint.lower_limit, "upper": joint.upper_limit}
    limits |= {"effort": EFFORT, "velocity": VELOCITY}
    SubElement(element, "limit", {name: f"{value:.6f}" for name, value in limits.items()})
    element.append(Comment(f" seen at {position_text(joint)} "))


def _add_origin(parent: Element, position_m: Floats, r: Floats) -> None:
    """URDF turns by roll, pitch and yaw about the fixed x, y and z."""
    yaw = math.atan2(r[1, 0], r[0, 0])
    c, s = math.cos(yaw), math.sin(yaw)
    # Taken after the yaw is undone, these stay right where the pitch is a quarter turn.
    pitch = math.atan2(-r[2, 0], c * r[0, 0] + s * r[1, 0])
    roll = math.atan2(s * r[0, 2] - c * r[1, 2], c * r[1, 1] - s * r[0, 1])
    SubElement(parent, "origin", xyz=_text(position_m), rpy=_text(np.array([roll, pitch, yaw])))


def _text(numbers: Floats) -> str:
    return " ".join(f"{number:.6f}" for number in numbers)
