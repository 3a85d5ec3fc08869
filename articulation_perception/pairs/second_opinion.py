"""FormNet's view of the detector's parts, each against the surface of its body."""

from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.frame import MIN_SIDE_PX, Camera, Frame
from articulation_perception.geometry.neighbours import TRUSTED_SCORE
from articulation_perception.geometry.vectors import unit
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint
from articulation_perception.pairs.anchors import paint_surround, surround_px
from articulation_perception.pairs.given import PairNetwork, entry
from articulation_perception.pairs.indexing import index_parts
from articulation_perception.pairs.modes import MODE_TYPES, TYPES, nearest_mode, softmax
from articulation_perception.pairs.points import sample_parts
from articulation_perception.part import PartClass
from articulation_perception.segmentation import Segmentation
from articulation_perception.view import NetworkView

MOST_CHECKED = 2
"""Of a frame's actionable joints, least sure first. That bounds the time."""
WORKING_WIDTH_PX = 320
"""A wider frame is thinned to between this and twice this, since FormNet reads few points."""
MIN_AGREEMENT = 0.01
"""Of FormNet's unsoftened probability."""


def second_opinion(frame: Frame, graph: Graph, network: PairNetwork, below: float) -> Graph:
    """The same graph, with a doubt on joints less sure than `below` that FormNet finds unlikely."""
    actionable = [
        i for i, joint in enumerate(graph.joints) if joint.actionable and joint.sureness < below
    ]
    # A lower `min_score` must not take the check away from the parts that were there.
    actionable.sort(key=lambda i: (graph.parts[i].score < TRUSTED_SCORE, graph.joints[i].sureness))
    checked = actionable[:MOST_CHECKED]
    if not checked:
        return graph
    step = max(1, min(frame.camera.width // WORKING_WIDTH_PX, frame.camera.height // MIN_SIDE_PX))
    frame = _thinned(frame, step)
    labels = np.zeros(frame.depth_m.shape, np.uint8)
    for number, i in enumerate(checked, 1):
        corners_px = np.rint(graph.parts[i].outline_px.clip(-1e4, 1e4) / step).astype(np.int32)
        cv2.fillPoly(labels, [corners_px], (number,))
    parents = [graph.joints[i].parent for i in checked]
    anchors = [len(checked) + 1 + parents.index(parent) for parent in parents]
    for anchor in sorted(set(anchors)):
        own = np.zeros(256, np.uint8)
        own[1 : len(checked) + 1] = np.equal(anchors, anchor)
        paint_surround(labels, cv2.LUT(labels, own), anchor, surround_px(frame.camera))
    indexed = index_parts(Segmentation(labels), frame)
    if len(indexed.ids) < 2:
        return graph
    points = sample_parts(frame, NetworkView(frame), indexed.index, len(indexed.ids), _up(graph))
    mode_logits, joints = network(points).mode_logits, list(graph.joints)
    for number, (i, anchor) in enumerate(zip(checked, anchors, strict=True), 1):
        if number in indexed.ids and anchor in indexed.ids:
            child, joint = indexed.ids.index(number), joints[i]
            mode = nearest_mode(joint.type, joint.axis, joint.origin_m, entry(points, child))
            joints[i] = _judged(joint, mode, softmax(mode_logits[child, indexed.ids.index(anchor)]))
    return replace(graph, joints=tuple(joints))


def _up(graph: Graph) -> Floats | None:
    """Doors and drawers stand upright, which is quicker to read than gravity from the depth."""
    ups = [
        part.box.rotation[:, 1]
        for part, joint in zip(graph.parts, graph.joints, strict=True)
        if joint.actionable and part.part_class is not PartClass.LID and not part.cut_off
    ]
    return unit(np.mean(ups, axis=0)) if ups else None


def _thinned(frame: Frame, step: int) -> Frame:
    depth_m, camera = np.ascontiguousarray(frame.depth_m[::step, ::step]), frame.camera
    intrinsics = (value / step for value in (camera.fx, camera.fy, camera.cx, camera.cy))
    thin = Camera(depth_m.shape[1], depth_m.shape[0], *intrinsics)
    return Frame(frame.color_rgb[::step, ::step], depth_m, thin, frame.up_camera)


def _judged(joint: Joint, mode: int, chances: Floats) -> Joint:
    if chances @ MODE_TYPES[:, TYPES.index(joint.type)] < MIN_AGREEMENT:
        return joint.doubted(Doubt.TYPE_UNCLEAR)
    return joint.doubted(Doubt.SIDE_UNCLEAR) if chances[mode] < MIN_AGREEMENT else joint
