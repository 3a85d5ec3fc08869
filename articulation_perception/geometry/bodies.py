"""Groups parts whose closed fronts adjoin, and gives each group a body."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.frame import Frame
from articulation_perception.geometry.cloud import sparse_cloud
from articulation_perception.geometry.reach import measured_reach_m
from articulation_perception.geometry.vectors import cross
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Body, Box, Part

MAX_TILT_RAD = 0.3
MAX_STEP_M = 0.08
MAX_GAP_M = 0.12
FURNITURE_DEPTH_M = 0.5
DOOR_FRAME_DEPTH_M = 0.1


def hang_on_bodies(
    frame: Frame, parts: Sequence[Part], joints: Sequence[Joint], free_ids: Iterator[int]
) -> Graph:
    if not parts:
        return Graph()
    points_m = sparse_cloud(frame).points_m
    closed = [closed_box(part.box, joint) for part, joint in zip(parts, joints, strict=True)]
    may_share = np.array(
        [
            not part.room_door and Doubt.NO_DEPTH not in joint.doubts
            for part, joint in zip(parts, joints, strict=True)
        ]
    )
    bodies: list[Body] = []
    hung = list(joints)
    columns = zip(*((box.center_m, box.rotation, box.size_m) for box in closed), strict=True)
    fronts = Box(*map(np.array, columns))
    for members in _groups(fronts, may_share):
        depth_m = DOOR_FRAME_DEPTH_M if parts[members[0]].room_door else FURNITURE_DEPTH_M
        box = _behind(fronts[members], depth_m)
        reach_m = measured_reach_m(points_m, box) if may_share[members[0]] else None
        if reach_m:
            center_m = box.face_center_m - box.rotation[:, 2] * reach_m / 2
            box = Box(center_m, box.rotation, np.array([*box.size_m[:2], reach_m]))
        bodies.append(Body(next(free_ids), box, extent_guessed=reach_m is None))
        for i in members:
            hung[i] = replace(joints[i], parent=bodies[-1].id)
    return Graph(tuple(parts), tuple(hung), tuple(bodies))


def closed_box(box: Box, joint: Joint) -> Box:
    """The part at position 0, with its outer side as its front."""
    if joint.position == 0:
        return box
    if joint.type is JointType.PRISMATIC:
        return replace(box, center_m=box.center_m - joint.position * joint.axis)
    arm_m = box.center_m - joint.origin_m
    seen_from_outside = cross(joint.axis, arm_m) @ box.rotation[:, 2] > 0
    rotation = box.rotation if seen_from_outside else box.rotation * (-1, 1, -1)
    back = cv2.Rodrigues(-joint.position * joint.axis)[0]
    return Box(joint.origin_m + back @ arm_m, back @ rotation, box.size_m)


def _groups(boxes: Box, may_share: Array) -> list[list[int]]:
    centers_m, rotations, halves_m = boxes.center_m, boxes.rotation, boxes.size_m / 2
    # Entry [i, j] describes box j in the frame of box i.
    turns = rotations.swapaxes(1, 2)[:, None] @ rotations
    offsets_m = np.abs((centers_m - centers_m[:, None]) @ rotations)
    gaps_m = offsets_m - halves_m[:, None] - np.einsum("ijbc,jc->ijb", np.abs(turns), halves_m)
    adjoin = (turns[..., 2, 2] > np.cos(MAX_TILT_RAD)) & (offsets_m[..., 2] < MAX_STEP_M)
    adjoin &= (gaps_m[..., :2].max(-1) < MAX_GAP_M) & np.outer(may_share, may_share)
    linked = adjoin | adjoin.T | np.eye(len(adjoin), dtype=bool)
    for _ in range(len(adjoin).bit_length()):
        linked = linked @ linked
    groups: dict[int, list[int]] = {}
    for member, first in enumerate(linked.argmax(1).tolist()):
        groups.setdefault(first, []).append(member)
    return list(groups.values())


def _behind(fronts: Box, most_depth_m: float) -> Box:
    rotation = fronts.rotation[fronts.size_m.prod(1).argmax()]
    corners_m = fronts.face_corners_m.reshape(-1, 3) @ rotation
    low_m, high_m = corners_m.min(0), corners_m.max(0)
    high_m[2] = statistics.median(corners_m[:, 2].tolist()) - fronts.size_m[0, 2]
    low_m[2] = high_m[2] - min(most_depth_m, (high_m - low_m)[:2].max())
    return Box(rotation @ (low_m + high_m) / 2, rotation, high_m - low_m)
