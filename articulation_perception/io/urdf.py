"""A graph as URDF. Its root link is the graph's frame, and position 0 is closed."""

import math
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.io import links
from articulation_perception.io.links import Link
from articulation_perception.io.report import doubts_text, position_text
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import GRIP_THICKNESS_M, Box

ROOT_LINK = "camera_optical_frame"
# URDF demands these of every joint that moves, and nothing here measures them.
EFFORT, VELOCITY = 100.0, 1.0


def urdf(graph: Graph, name: str = "scene", root_link: str = ROOT_LINK, prefix: str = "") -> str:
    """With each joint at its `position`, every box is where it was seen.

    A joint with doubts is written as fixed, so that no planner moves it. The `prefix` goes before
    the names of all links but the root.
    """
    robot, root = Element("robot", name=name), links.root_link(root_link)
    SubElement(robot, "link", name=root.name)
    pairs = list(zip(graph.parts, graph.joints, strict=True))
    link_of = {body.id: links.body_link(body, prefix) for body in graph.bodies}
    link_of |= {part.id: links.part_link(part, joint, prefix) for part, joint in pairs}
    for body in graph.bodies:
        _add_link(robot, link_of[body.id], body.box)
        _add_fixed(robot, root, link_of[body.id])
    for part, joint in pairs:
        link = link_of[part.id]
        _add_link(robot, link, part.box)
        if joint.actionable and joint.type is not JointType.FIXED:
            _add_moving(robot, link_of[joint.parent], link, joint)
        else:
            element = _add_fixed(robot, link_of[joint.parent], link)
            if joint.doubts:
                element.append(Comment(f" perhaps {joint.type.value}: {doubts_text(joint)} "))
        if part.handle and (grip := links.handle_link(part, link)):
            size_m = np.array([part.handle.length_m, GRIP_THICKNESS_M, GRIP_THICKNESS_M])
            _add_link(robot, grip, Box(grip.position_m, grip.rotation, size_m))
            _add_fixed(robot, link, grip)
    indent(robot)
    return '<?xml version="1.0"?>\n' + tostring(robot, "us-ascii").decode() + "\n"


def _add_link(robot: Element, link: Link, box: Box) -> None:
    element = SubElement(robot, "link", name=link.name)
    for role in ("visual", "collision"):
        shape = SubElement(element, role)
        _add_origin(shape, *Link(role, box.center_m, box.rotation).within(link))
        SubElement(SubElement(shape, "geometry"), "box", size=_text(box.size_m))


def _add_joint(robot: Element, parent: Link, child: Link, kind: JointType) -> Element:
    element = SubElement(robot, "joint", name=links.joint_name(child.name), type=kind.value)
    SubElement(element, "parent", link=parent.name)
    SubElement(element, "child", link=child.name)
    _add_origin(element, *child.within(parent))
    return element


def _add_fixed(robot: Element, parent: Link, child: Link) -> Element:
    return _add_joint(robot, parent, child, JointType.FIXED)


def _add_moving(robot: Element, parent: Link, child: Link, joint: Joint) -> None:
    slid_m = joint.position * joint.axis * (joint.type is JointType.PRISMATIC)
    closed = Link(child.name, child.position_m - slid_m, links.joint_turn(joint).T @ child.rotation)
    element = _add_joint(robot, parent, closed, joint.type)
    SubElement(element, "axis", xyz=_text(joint.axis @ child.rotation))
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
