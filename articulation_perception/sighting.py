"""Parts as the network saw them, before depth has measured them."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.calibration import Calibration
from articulation_perception.contract import CLASSES, Detections, Flag
from articulation_perception.frame import Camera
from articulation_perception.geometry import outline
from articulation_perception.geometry.vectors import cross
from articulation_perception.part import PartClass
from articulation_perception.view import NetworkView

MIN_AREA_NETWORK_PX = 30.0
TWIN_OVERLAP = 0.4
MIN_HANDLE_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class Sightings:
    """One row a part, in the picture's pixels and optical frame.

    Outlines start at the upright part's top left.
    """

    class_index: Array
    score: Floats
    outline_px: Floats
    bounds_px: Floats
    edge_error_px: Floats
    unseen_edges: Array
    opens_probabilities: Floats
    flag_probabilities: Floats
    mask_logits: Floats
    mask_only: Array
    """The network has no heads for outline, hinge edge and flags; see `from_mask_alone`."""
    has_handle: Array
    handle_px: Floats
    handle_half_length_px: Floats
    """From the centre to one end."""
    handle_standoff_m: Floats
    position: Floats
    """Radians and metres, if open. These last fields are the network's guess from colour alone."""
    normal: Floats
    depth_m: Floats
    motion_in_face: Floats

    def says(self, flag: Flag) -> Array:
        return self.flag_probabilities[:, flag] > 0.5

    def is_a(self, part_class: PartClass) -> Array:
        return self.class_index == CLASSES.index(part_class)

    def on_mask(self, points_px: Floats, camera: Camera) -> Array:
        """Of each part's own points, (parts, count, 2)."""
        cells = mask_cells(self.mask_logits, points_px, camera)
        starts = np.arange(len(cells))[:, None] * self.mask_logits[0].size
        return self.mask_logits.take(starts + cells) > 0


def mask_cells(mask_logits: Floats, points_px: Floats, camera: Camera) -> Array:
    """The flat index of the cell under each point."""
    rows, columns = mask_logits.shape[-2:]
    column, row = (
        np.minimum(np.maximum((points_px[..., i] + 0.5) * (cells / side), 0), cells - 1).astype(int)
        for i, cells, side in ((0, columns, camera.width), (1, rows, camera.height))
    )
    return row * columns + column


def sightings(
    found: Detections, view: NetworkView, camera: Camera, calibration: Calibration, min_score: float
) -> Sightings | None:
    """Best first, without twins. None where there is no part."""
    logits = found.class_logits.astype(float)
    odds = np.logaddexp.reduce(logits[:, :-1], axis=1) - logits[:, -1]
    scores = _sigmoid(calibration.score_slope * odds + calibration.score_offset)
    rows = np.argsort(-scores, kind="stable")
    rows = rows[(scores[rows] >= min_score) & _sound(found)[rows]]
    rows = rows[outline.without_twins(found.outline_px[rows], TWIN_OVERLAP)]
    size = (camera.width, camera.height)
    outline_px = view.pixels(found.outline_px[rows])
    bounds_px = np.concatenate([outline_px.min(1), outline_px.max(1)], axis=1)
    for i in np.flatnonzero(((outline_px < 0) | (outline_px > size)).any((1, 2))):
        outline_px[i] = outline.cut_to_picture(outline_px[i], *size)
        bounds_px[i] = outline.bounds_px(outline_px[i], *size)
    shown = bounds_px.any(1)
    if not shown.any():
        return None
    rows, outline_px = rows[shown], outline_px[shown]

    kept = Detections(*(column[rows] for column in found))
    scale = float(np.abs(np.linalg.det(view.to_picture)) ** 0.5)
    opens = calibration.opens_slope * kept.opens_logits.astype(float)
    flags = _sigmoid(kept.flag_logits.astype(float))
    log_length, cosine, sine, standoff_dm = kept.handle_shape.astype(float).T
    angle_rad = np.arctan2(sine, cosine) / 2
    half_px = np.exp(log_length.clip(0, 6)) / 2 * np.array([np.cos(angle_rad), np.sin(angle_rad)])
    return Sightings(
        class_index=kept.class_logits[:, :-1].argmax(1),
        score=scores[rows],
        outline_px=outline_px,
        bounds_px=bounds_px[shown],
        edge_error_px=scale * kept.edge_error_px.astype(float),
        unseen_edges=outline.edges_out_of_view(outline_px, *size, margin_px=4 * scale),
        opens_probabilities=np.exp(opens - np.logaddexp.reduce(opens, axis=1, keepdims=True)),
        flag_probabilities=flags,
        mask_logits=view.maps_of_picture(kept.mask_logits),
        mask_only=~kept.flag_logits.any(1),
        has_handle=(flags[:, Flag.HAS_HANDLE] > 0.5) & (kept.handle_share > MIN_HANDLE_SHARE),
        handle_px=view.pixels(kept.handle_px),
        handle_half_length_px=(view.to_picture @ half_px).T,
        handle_standoff_m=(standoff_dm / 10).clip(0.0, 0.08),
        position=np.maximum(kept.position.astype(float), 0),
        normal=cross(kept.pose[:, :3], kept.pose[:, 3:6]) @ view.R_camera_upright.T,
        depth_m=np.exp(kept.pose[:, 6].astype(float).clip(-1.5, 2.0)),
        motion_in_face=kept.motion.astype(float),
    )


def _sound(found: Detections) -> Array:
    """Which queries are finite, and large enough. A mask that is not finite is merely empty."""
    small = (column for name, column in found._asdict().items() if name != "mask_logits")
    finite = np.isfinite(sum(column.sum(tuple(range(1, column.ndim))) for column in small))
    outline_px = np.where(finite[:, None, None], found.outline_px, 0)
    return outline.area_px(outline_px) >= MIN_AREA_NETWORK_PX


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
