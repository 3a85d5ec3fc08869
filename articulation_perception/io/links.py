"""A frame for each body, part and handle: the links of the URDF, and the frames in TF."""

from typing import NamedTuple

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.vectors import cross
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Part


class Link(NamedTuple):
    """As it stands now, in the graph's frame."""

    name: str
    position_m: Floats
    rotation: Floats

    def within(self, parent: "Link") -> tuple[Floats, Floats]:
        """Its position and rotation in another link's frame."""
        offset_m = self.position_m - parent.position_m
        return offset_m @ parent.rotation, parent.rotation.T @ self.rotation


def root_link(name: str) -> Link:
    return Link(name, np.zeros(3), np.eye(3))


def body_link(body: Body, prefix: str = "") -> Link:
    return Link(f"{prefix}body_{body.id}", body.box.center_m, np.eye(3))


def part_link(part: Part, joint: Joint, prefix: str = "") -> Link:
    """At the joint's origin, and parallel to the root as it was seen.

    A tracked part's is parallel when it is closed, so that its URDF holds while it moves.
    """
    rotation = np.eye(3) if part.last_seen_ns is None else joint_turn(joint)
    return Link(part_name(part, prefix), joint.origin_m, rotation)


def part_name(part: Part, prefix: str = "") -> str:
    """A tracked part's does not hold its class, which may yet change."""
    named = part.part_class and part.last_seen_ns is None
    return f"{prefix}{part.class_name if named else 'part'}_{part.id}"


def handle_link(part: Part, parent: Link) -> Link | None:
    """Of a tracked part: x runs along the grip, and z out of the face."""
    if part.handle is None or part.last_seen_ns is None:
        return None
    along, out = part.handle.direction, part.box.rotation[:, 2]
    rotation = np.array([along, cross(out, along), out]).T
    return Link(f"{parent.name}_handle", part.handle.position_m, rotation)


def joint_name(child_name: str) -> str:
    return f"{child_name}_joint"


def joint_turn(joint: Joint) -> Floats:
    """The rotation from closed to where the part stands."""
    angle_rad = joint.position * (joint.type is JointType.REVOLUTE)
    return cv2.Rodrigues(angle_rad * joint.axis)[0].astype(float)
