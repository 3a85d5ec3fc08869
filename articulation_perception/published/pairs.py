"""The published FormNet's input for a pair of parts, and the way from its answer to a joint."""

import math
from itertools import combinations

import cv2
import numpy as np
import torch

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import MAX_DEPTH_M
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.networks.trunk import IMAGENET_DEVIATION, IMAGENET_MEAN
from articulation_perception.pairs.flows import cross_planes
from articulation_perception.pairs.modes import TYPES
from articulation_perception.published import formnet

PLANE_POINTS = 500


class PairView:
    """A frame and its map of parts, at the network's size."""

    def __init__(self, frame: Frame, labels: Array) -> None:
        size = formnet.SIZE_PX
        depth_m, self.labels = (
            cv2.resize(one, size, interpolation=cv2.INTER_NEAREST_EXACT)
            for one in (frame.depth_m.astype(np.float32), labels)
        )
        depth_m[~((depth_m > 0) & (depth_m < MAX_DEPTH_M))] = 0
        color = (cv2.resize(frame.color_rgb, size) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        self._rgbd = np.dstack([color, depth_m]).transpose(2, 0, 1).astype(np.float32)
        self._camera = frame.camera.resized(*size)

    def pictures(self, anchor: int, part: int) -> Floats:
        return np.concatenate([self._rgbd, np.array([self.labels == anchor, self.labels == part])])

    def points_m(self, part: int) -> tuple[Floats, Array, Array]:
        """Of the part's pixels that have depth, with their rows and columns."""
        rows, columns = np.nonzero((self.labels == part) & (self._rgbd[3] > 0))
        rays = self._camera.rays(np.column_stack([columns, rows]))
        return rays * self._rgbd[3, rows, columns, None], rows, columns


def find_joints(network: formnet.PublishedFormNet, frame: Frame) -> Graph:
    """A graph of joints alone. The paper names no parents, so the larger part is the anchor."""
    assert frame.segmentation
    view, device = PairView(frame, frame.segmentation.labels), next(network.parameters()).device
    ids, areas_px = np.unique(view.labels[view.labels > 0], return_counts=True)
    joints = []
    for anchor, part in combinations(ids[np.argsort(-areas_px)].tolist(), 2):
        with torch.no_grad():
            logits, flow_m = network(torch.from_numpy(view.pictures(anchor, part))[None].to(device))
        if not (chosen := int(logits.argmax())):
            continue
        points_m, rows, columns = view.points_m(part)
        kind, axis, origin_m = motion_of(points_m, flow_m[0].cpu().numpy()[:, rows, columns].T)
        if network.classes_only:
            kind = TYPES[chosen - 1]
        joints.append(_joint(anchor, part, kind, axis, origin_m))
    return Graph(joints=tuple(joints))


def motion_of(points_m: Floats, flow_m: Floats) -> tuple[JointType, Floats, Floats]:
    """Type, axis and origin by the paper's RANSAC planes. A part without depth is fixed."""
    if len(points_m) < 3:
        return JointType.FIXED, np.array([0.0, 0.0, 1.0]), np.zeros(3)
    some = np.random.default_rng(0).permutation(len(points_m))[:PLANE_POINTS]
    center_m = points_m.mean(0)
    radius_m = math.sqrt(3 * points_m.var(0).sum())
    motion = cross_planes((points_m[some] - center_m) / radius_m, flow_m[some] / radius_m)
    return TYPES[motion.kind], motion.axis, center_m + radius_m * motion.origin


def _joint(anchor: int, part: int, kind: JointType, axis: Floats, origin_m: Floats) -> Joint:
    """The network states no errors, so the joint claims nothing."""
    return Joint(
        parent=anchor,
        child=part,
        type=kind,
        type_probabilities=dict.fromkeys(JointType, 1 / len(JointType)),
        axis=axis,
        origin_m=origin_m,
        axis_error_rad=math.pi / 2,
        origin_error_m=MAX_DEPTH_M,
        side_probability=0.0,
        swing_known=False,
        position=0.0,
        position_error=math.pi,
        lower_limit=0.0,
        upper_limit=0.0,
        doubts=(Doubt.IMPRECISE, Doubt.PARENT_UNCLEAR),
    )
