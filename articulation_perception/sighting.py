"""Parts as the network saw them, before depth has measured them."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.calibration import Calibration
from articulation_perception.contract import CLASSES, Detections, Flag
from articulation_perception.frame import Camera
from articulation_perception.geometry import outline
from articulation_perception.part import PartClass
from articulation_perception.view import NetworkView

MIN_AREA_NETWORK_PX = 30.0
TWIN_OVERLAP = 0.4
MIN_HANDLE_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class HandleSighting:
    center_px: Floats
    half_length_px: Floats
    """From the centre to one end."""
    standoff_m: float


@dataclass(frozen=True, eq=False)
class Sighting:
    """In the picture's pixels and optical frame; outlines start at the upright part's top left."""

    part_class: PartClass
    score: float
    outline_px: Floats
    bounds_px: Floats
    edge_error_px: Floats
    unseen_edges: Array
    opens_probabilities: Floats
    flag_probabilities: Floats
    mask_logits: Floats
    handle: HandleSighting | None
    position: Floats
    """Radians and metres, if open. These last fields are the network's guess from colour alone."""
    normal: Floats
    depth_m: float
    motion_in_face: Floats
    mask_only: bool = False
    """The network has no heads for outline, hinge edge and flags; see `from_mask_alone`."""

    def says(self, flag: Flag) -> bool:
        return bool(self.flag_probabilities[flag] > 0.5)

    def on_mask(self, points_px: Floats, camera: Camera) -> Array:
        last = np.array(self.mask_logits.shape[::-1]) - 1
        cells = (points_px + 0.5) * ((last + 1) / (camera.width, camera.height))
        cells = np.minimum(np.maximum(cells, 0), last).astype(int)
        return self.mask_logits[cells[..., 1], cells[..., 0]] > 0


def sightings(
    found: Detections, view: NetworkView, camera: Camera, calibration: Calibration, min_score: float
) -> list[Sighting]:
    """Best first, without twins."""
    logits = found.class_logits.astype(float)
    odds = np.logaddexp.reduce(logits[:, :-1], axis=1) - logits[:, -1]
    scores = _sigmoid(calibration.score_slope * odds + calibration.score_offset)
    low_px, high_px = found.outline_px.min(1), found.outline_px.max(1)
    touching = (low_px[:, None] < high_px).all(-1) & (high_px[:, None] > low_px).all(-1)
    kept: dict[int, Sighting] = {}
    for index in np.argsort(-scores, kind="stable").tolist():
        if not scores[index] >= min_score:
            break
        outline_px = found.outline_px[index]
        rivals = (found.outline_px[other] for other in kept if touching[index, other])
        if any(outline.overlap(outline_px, rival_px) > TWIN_OVERLAP for rival_px in rivals):
            continue
        one = Detections(*(column[index] for column in found))
        finite = all(np.isfinite(column).all() for column in one)
        if not finite or outline.area_px(outline_px) < MIN_AREA_NETWORK_PX:
            continue
        sighting = _sighting(one, float(scores[index]), view, camera, calibration)
        if sighting.bounds_px.any():
            kept[index] = sighting
    return list(kept.values())


def _sighting(
    one: Detections, score: float, view: NetworkView, camera: Camera, calibration: Calibration
) -> Sighting:
    size = (camera.width, camera.height)
    outline_px = outline.cut_to_picture(view.pixels(one.outline_px), *size)
    scale = float(np.abs(np.linalg.det(view.to_picture)) ** 0.5)
    part_class = CLASSES[one.class_logits[:-1].argmax()]
    opens = calibration.opens_slope * one.opens_logits.astype(float)
    flags = _sigmoid(one.flag_logits.astype(float))
    has_handle = flags[Flag.HAS_HANDLE] > 0.5 and one.handle_share > MIN_HANDLE_SHARE
    return Sighting(
        part_class=part_class,
        score=score,
        outline_px=outline_px,
        bounds_px=outline.bounds_px(outline_px, *size),
        edge_error_px=scale * one.edge_error_px.astype(float),
        unseen_edges=outline.edges_out_of_view(outline_px, *size, margin_px=4 * scale),
        opens_probabilities=np.exp(opens - np.logaddexp.reduce(opens)),
        flag_probabilities=flags,
        mask_logits=view.map_of_picture(one.mask_logits),
        handle=_handle(one, view) if has_handle else None,
        position=np.maximum(one.position.astype(float), 0),
        normal=view.R_camera_upright @ np.cross(one.pose[:3], one.pose[3:6]),
        depth_m=float(np.exp(np.clip(one.pose[6], -1.5, 2.0))),
        motion_in_face=one.motion.astype(float),
        mask_only=not one.flag_logits.any(),
    )


def _handle(one: Detections, view: NetworkView) -> HandleSighting:
    log_length, cosine, sine, standoff_dm = one.handle_shape.astype(float)
    angle_rad = np.arctan2(sine, cosine) / 2
    half_px = (
        np.exp(np.clip(log_length, 0, 6)) / 2 * np.array([np.cos(angle_rad), np.sin(angle_rad)])
    )
    standoff_m = float(np.clip(standoff_dm / 10, 0.0, 0.08))
    return HandleSighting(view.pixels(one.handle_px), view.to_picture @ half_px, standoff_m)


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
