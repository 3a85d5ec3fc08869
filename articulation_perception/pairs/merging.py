"""Joins the detector's parts to the graph of a segmentation."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.bodies import hang_on_bodies
from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.pairs.indexing import Indexed, unused_ids
from articulation_perception.part import Part

MIN_OVERLAP = 0.55
"""Intersection over union at which a detection and a given part are the same."""
MIN_INSIDE = 0.6
SAME_AXIS_RAD, SAME_HINGE_M = math.radians(20), 0.1


def merged(frame: Frame, given: Graph, detected: Graph, indexed: Indexed, fuse: bool) -> Graph:
    """Given ids stay, and detections that no given part accounts for get ids that are free."""
    parts = {part.id: part for part in given.parts}
    joints = {joint.child: joint for joint in given.joints}
    bodies = {body.id: body for body in given.bodies}
    free_ids, matched = unused_ids(indexed.taken_ids), set()
    loose: list[tuple[Part, Joint]] = []
    shared = _overlaps(detected.parts, indexed)
    held = Counter(
        indexed.ids[inside.argmax()] for _, inside in shared if inside.max() >= MIN_INSIDE
    )
    for part, joint, (overlaps, inside) in zip(
        detected.parts, detected.joints, shared, strict=True
    ):
        same, holder = (
            indexed.ids[shares.argmax()] if indexed.ids else 0 for shares in (overlaps, inside)
        )
        # A mask of a whole fridge is mostly its larger door, and still not that door.
        furniture = same in bodies and held[same] > 1
        if overlaps.max() > MIN_OVERLAP and not furniture:
            if same in matched:
                continue
            matched.add(same)
            if same in parts:
                parts[same] = _lent(parts[same], part)
                joints[same] = fused(joints[same], joint) if fuse else joints[same]
                if part.room_door and not joint.swing_known:
                    joints[same] = replace(joints[same], swing_known=False)
            elif fuse:
                # The segmentation has the door, and not what it hangs on.
                loose.append((replace(part, id=same, label=bodies.pop(same).label), joint))
        elif inside.max() < MIN_INSIDE:
            loose.append((replace(part, id=next(free_ids)), joint))
        elif holder in bodies:
            new = next(free_ids)
            parts[new], joints[new] = (
                replace(part, id=new),
                replace(joint, child=new, parent=holder),
            )
    hung = hang_on_bodies(
        frame, [part for part, _ in loose], [replace(j, child=p.id) for p, j in loose], free_ids
    )
    pairs = [*zip(parts.values(), joints.values(), strict=True)]
    pairs += zip(hung.parts, hung.joints, strict=True)
    pairs.sort(key=lambda pair: -pair[0].score)
    return Graph(
        parts=tuple(part for part, _ in pairs),
        joints=tuple(joint for _, joint in pairs),
        bodies=(*bodies.values(), *hung.bodies),
        left_out=given.left_out,
    )


def _overlaps(parts: Sequence[Part], indexed: Indexed) -> list[tuple[Floats, Floats]]:
    """For each detection and given part: intersection over union, and over the detection."""
    if not parts:
        return []
    size, count = parts[0].mask_logits.shape[::-1], max(1, len(indexed.ids)) + 1
    index = cv2.resize(indexed.index, size, interpolation=cv2.INTER_NEAREST_EXACT)
    areas = np.bincount(index.ravel(), minlength=count)[1:]
    found = []
    for part in parts:
        under = np.bincount(index[part.mask_logits > 0], minlength=count)
        area = max(1, under.sum())
        found.append((under[1:] / (area + areas - under[1:]), under[1:] / area))
    return found


def _lent(given: Part, detection: Part) -> Part:
    return replace(
        given,
        part_class=detection.part_class,
        outline_px=detection.outline_px,
        handle=detection.handle,
        room_door=detection.room_door,
    )


def agree(a: Joint, b: Joint) -> bool:
    """Whether two joints are the same, but for their errors and their sign."""
    apart_m = distance_to_line(b.origin_m, a.origin_m, a.axis)
    same_line = a.type is not JointType.REVOLUTE or apart_m < SAME_HINGE_M
    return bool(a.type is b.type and lines_angle_rad(a.axis, b.axis) < SAME_AXIS_RAD and same_line)


def fused(formnet: Joint, detector: Joint) -> Joint:
    """FormNet names parent and type. The detector may know the hinge better, or cast a doubt."""
    doubts = []
    if agree(formnet, detector):
        surer = detector.actionable and not (formnet.actionable and formnet.swing_known)
        best = detector if surer else formnet
        if formnet.swing_known and detector.swing_known and formnet.axis @ detector.axis < 0:
            doubts = [Doubt.SIDE_UNCLEAR]
    elif formnet.type is not detector.type:
        best, doubts = formnet, [Doubt.TYPE_UNCLEAR] * detector.actionable
    else:
        best, other = sorted((formnet, detector), key=lambda joint: -joint.sureness)
        doubts = [Doubt.SIDE_UNCLEAR] * other.actionable
    doubts += [doubt for doubt in formnet.doubts if doubt is Doubt.PARENT_UNCLEAR]
    return replace(
        best.doubted(*doubts),
        parent=formnet.parent,
        child=formnet.child,
        parent_probability=formnet.parent_probability,
    )
