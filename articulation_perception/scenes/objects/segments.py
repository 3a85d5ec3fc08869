"""The true segmentation of a render, and the joints between its segments."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.scenes.labels import Json
from articulation_perception.scenes.links import Solids, transform

MIN_AREA_PX = 40
MAX_SEGMENTS = 255


def label_segments(solids: Solids, shapes: Array, T_world_camera: Floats) -> tuple[Array, Json]:
    """The picture of ids, which count from 1 in no order that means anything, and the truth."""
    owners = np.append(solids.segment_of_shape + 1, 0)[shapes]
    areas_px = np.bincount(owners.ravel(), minlength=len(solids.segments) + 1)[1:]
    seen = np.flatnonzero(areas_px >= MIN_AREA_PX)[:MAX_SEGMENTS]
    ids = np.zeros(len(solids.segments) + 1, np.uint8)
    ids[seen + 1] = np.random.default_rng(areas_px).permutation(len(seen)) + 1

    T_camera_world, joints = np.linalg.inv(T_world_camera), []
    for index in seen.tolist():
        segment = solids.segments[index]
        if not ids[segment.parent + 1]:
            continue
        motion, T_camera_link = segment.motion, T_camera_world @ segment.T_world_link
        joint: Json = {"parent": int(ids[segment.parent + 1]), "child": int(ids[index + 1])}
        joint |= {"type": "fixed", "axis": None, "origin": None}
        if motion:
            axis = (T_camera_link[:3, :3] @ motion.axis).round(6).tolist()
            joint |= {"type": motion.type, "axis": axis}
            joint |= {"position": round(motion.position, 5), "limit": round(motion.limit, 5)}
            if motion.type == "revolute":
                origin_m = transform(T_camera_link, np.array(motion.origin))
                joint["origin"] = origin_m.round(5).tolist()
        joints.append(joint)
    return ids[owners], {"parts": len(seen), "joints": joints}
