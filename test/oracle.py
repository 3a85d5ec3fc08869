"""A flawless network: the answer that a rendered frame's labels call for."""

import cv2
import numpy as np

from articulation_perception.calibration import Calibration
from articulation_perception.contract import CLASSES, Detections, Flag
from articulation_perception.pipeline import measure
from articulation_perception.training.augment import View
from articulation_perception.training.samples import load_sample
from articulation_perception.training.targets import example
from articulation_perception.view import NetworkView


def true_detections(folder):
    sample = load_sample(folder / "label.json")
    old, new = (
        np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        for camera in (sample.camera, sample.camera.resized(512, 384))
    )
    true = example(sample, View(np.eye(3), new, new @ np.linalg.inv(old)))
    parts = type(true.parts)(*(column[: true.count] for column in true.parts))
    part_map = cv2.resize(true.part_map, (128, 96), interpolation=cv2.INTER_NEAREST_EXACT)
    flags = np.nan_to_num(parts.flags)
    flags[:, Flag.HAS_HANDLE] = np.isfinite(parts.handle_px[:, 0])
    return Detections(
        class_logits=9 * np.eye(len(CLASSES) + 1)[parts.class_index.astype(int)],
        outline_px=parts.outline_px,
        edge_error_px=np.ones((true.count, 4)),
        opens_logits=9 * parts.opens,
        flag_logits=18 * flags - 9,
        mask_logits=np.where(part_map == parts.map_value[:, None, None], 5.0, -5.0),
        handle_px=np.nan_to_num(parts.handle_px),
        handle_share=np.ones(true.count),
        handle_shape=np.nan_to_num(parts.handle_shape),
        position=np.nan_to_num(parts.position),
        pose=np.nan_to_num(parts.pose),
        motion=np.nan_to_num(parts.motion),
    )


def measured(frame, found):
    return measure(frame, NetworkView(frame), found, Calibration(), 0.5)
