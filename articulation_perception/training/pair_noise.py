"""FormNet's augmentation: the paper's depth and mask noise, and other ways to cut up a scene."""

from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.frame import Frame
from articulation_perception.io.segmented import Segmented, TrueJoint
from articulation_perception.joint import JointType
from articulation_perception.pairs.anchors import paint_surround

_SQUARE = np.ones((3, 3), np.uint8)


def mirrored_and_scaled(sample: Segmented, rng: np.random.Generator) -> Segmented:
    frame, labels, camera = sample.frame, sample.labels, sample.frame.camera
    scale, mirror = float(np.exp(rng.normal(0, 0.17))), rng.random() < 0.5
    color_rgb = frame.color_rgb
    depth_m: Array = frame.depth_m * np.float32(scale)
    if mirror:
        color_rgb, depth_m, labels = (cv2.flip(image, 1) for image in (color_rgb, depth_m, labels))
        camera = replace(camera, cx=camera.width - 1 - camera.cx)
    flip = np.array([-1.0 if mirror else 1.0, 1, 1])

    def moved(joint: TrueJoint) -> TrueJoint:
        slides = joint.type is JointType.PRISMATIC
        stretch = scale if slides else 1.0
        return replace(
            joint,
            # A mirror reverses the sense of a turn.
            axis=None if joint.axis is None else joint.axis * flip * (1 if slides else flip[0]),
            origin_m=None if joint.origin_m is None else joint.origin_m * flip * scale,
            position=joint.position and joint.position * stretch,
            limit=joint.limit and joint.limit * stretch,
        )

    joints = [moved(joint) for joint in sample.joints]
    return Segmented(Frame(color_rgb, depth_m, camera), labels, joints, sample.category)


def noisy_depth(depth_m: Array, rng: np.random.Generator) -> Array:
    """Multiplicative gamma noise, and additive Gaussian noise that is correlated in patches."""
    height, width = depth_m.shape
    shape = 10 ** rng.uniform(5.5, 7)
    gain = rng.gamma(shape, 1 / shape, (height // 6, width // 6)).astype(np.float32)
    cell_px = int(rng.integers(6, 30))
    bumps_m = rng.standard_normal((height // cell_px + 2, width // cell_px + 2), np.float32)
    bumps_m *= rng.uniform(0, 0.002)
    size = (width, height)
    return (depth_m * cv2.resize(gain, size) + cv2.resize(bumps_m, size)) * (depth_m > 0)


def noisy_masks(labels: Array, numbers: list[int], rng: np.random.Generator) -> Array:
    """Salt and pepper along each mask's boundary, then a closing. `labels` is uint8."""
    noisy, reach = labels.copy(), int(rng.integers(1, 3))
    salt_share, shift = rng.uniform(0.05, 0.5), rng.integers(-1, 2, 2)
    for number in numbers:
        x, y, width, height = cv2.boundingRect((labels == number).view(np.uint8))
        window = slice(max(0, y - 4), y + height + 4), slice(max(0, x - 4), x + width + 4)
        mask = (labels[window] == number).view(np.uint8)
        edge = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _SQUARE, iterations=reach)
        at = np.flatnonzero(edge > 0)
        mask.flat[at] = rng.random(len(at)) < salt_share + 0.2 * mask.flat[at]
        noisy[window][noisy[window] == number] = 0
        noisy[window][cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _SQUARE) > 0] = number
    return np.roll(noisy, shift, (0, 1))


def outlined(sample: Segmented, rng: np.random.Generator) -> Segmented:
    """As a detector would give it: convex parts, with the surface around them as their anchor."""
    children = {joint.child for joint in sample.joints}
    areas_px = cv2.calcHist([sample.labels], [0], None, [256], [0, 256]).ravel()
    joints = [
        joint
        for joint in sample.joints
        if joint.type is not JointType.FIXED
        and joint.parent not in children
        and areas_px[joint.child] > 400
    ][:100]
    if not joints:
        return sample
    alone = rng.random() < 0.5
    if alone:
        joints = [joints[rng.integers(len(joints))]]
    labels, drawn = np.zeros_like(sample.labels), []
    for number, joint in enumerate(joints, 1):
        hull = cv2.convexHull(cv2.findNonZero((sample.labels == joint.child).view(np.uint8)))
        cv2.fillConvexPoly(labels, hull, (number,))
        drawn.append(replace(joint, child=number))
    width_px = int(4 * 10 ** rng.random())
    for number, body in enumerate(sorted({joint.parent for joint in joints}), len(joints) + 1):
        own = np.zeros(256, np.uint8)
        own[[i for i, joint in enumerate(joints, 1) if joint.parent == body]] = 1
        paint_surround(labels, cv2.LUT(labels, own), number, width_px)
        drawn = [replace(one, parent=number) if own[one.child] else one for one in drawn]
    return replace(sample, labels=labels, joints=drawn)


def with_twins_merged(sample: Segmented) -> Segmented:
    """Some segmenters give one id to all the handles of a part."""
    numbers, first = np.arange(256, dtype=np.uint8), dict[int, int]()
    parents = {joint.parent for joint in sample.joints}
    for joint in sample.joints:
        if joint.type is JointType.FIXED and joint.child not in parents:
            numbers[joint.child] = first.setdefault(joint.parent, joint.child)
    return replace(sample, labels=cv2.LUT(sample.labels, numbers))


def thinned(sample: Segmented, most: int, rng: np.random.Generator) -> tuple[Array, list[int]]:
    """At most so many parts, each with its ancestors; the others vanish or join their parents."""
    parents = {joint.child: joint.parent for joint in sample.joints if joint.parent}
    areas_px = cv2.calcHist([sample.labels], [0], None, [256], [0, 256]).ravel()
    seen = (1 + np.flatnonzero(areas_px[1:])).tolist()
    if rng.random() < 0.15:
        most = min(most, int(rng.integers(2, len(seen) + 3)))

    def line(part: int) -> list[int]:
        return [part, *line(parents[part])] if part in parents else [part]

    kept: set[int] = set()
    for part in rng.permutation(seen).tolist():
        if len(more := kept | set(line(part))) <= most:
            kept = more
    numbers, merge = np.zeros(256, np.uint8), rng.random() < 0.5
    for part in seen:
        numbers[part] = next((one for one in line(part)[: None if merge else 1] if one in kept), 0)
    return cv2.LUT(sample.labels, numbers), sorted(kept, key=lambda part: -areas_px[part])
