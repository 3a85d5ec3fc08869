"""Crops and enlargements of a frame, with its labels moved to match."""

from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.evaluation.truth import TruePart, Truth
from articulation_perception.frame import MIN_SIDE_PX, Camera, Frame
from articulation_perception.geometry.outline import within

_MIN_SHARE_IN_VIEW = 0.5


def resized(frame: Frame, width: int, height: int) -> Frame:
    camera = frame.camera.resized(width, height)
    color_rgb = cv2.resize(frame.color_rgb, (width, height), interpolation=cv2.INTER_LINEAR)
    # Blending depths would invent surfaces across edges and holes.
    depth_m: Array = cv2.resize(
        frame.depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT
    )
    return replace(frame, color_rgb=color_rgb, depth_m=depth_m, camera=camera)


def cropped(frame: Frame, center_px: Floats, share: float) -> Frame:
    """A share of each side, as near `center_px` as it can be with the principal point in it."""
    camera = frame.camera
    full, principal = np.array([camera.width, camera.height]), np.array([camera.cx, camera.cy])
    size = np.clip(np.round(share * full), MIN_SIDE_PX, full).astype(int)
    corner = np.clip(center_px - size / 2, principal - 0.98 * size + 1, principal - 0.02 * size)
    x, y = np.clip(corner, 0, full - size).astype(int).tolist()
    width, height = size.tolist()
    window = np.s_[y : y + height, x : x + width]
    view = replace(camera, width=width, height=height, cx=camera.cx - x, cy=camera.cy - y)
    return Frame(frame.color_rgb[window], frame.depth_m[window], view, frame.up_camera)


def moved_px(pixels: Floats, old: Camera, new: Camera) -> Floats:
    """Points (..., 2) or a box (4,), as another view from the same place sees them."""
    return new.project(old.rays(pixels.reshape(-1, 2))).reshape(pixels.shape)


def moved_truth(truth: Truth, old: Camera, new: Camera) -> Truth:
    """Parts that mostly leave the view are ignored; hinges and handles that leave it, unknown."""
    old_view_px = moved_px(_picture_px(old), old, new)
    parts, ignore_px = [], [moved_px(box, old, new) for box in truth.ignore_px]
    for true in truth.parts:
        outline_px = moved_px(true.outline_px, old, new)
        area_before, _ = _intersection(outline_px, old_view_px)
        area_after, seen_px = _intersection(outline_px, _picture_px(new))
        bounds_px = moved_px(true.bounds_px, old, new)
        if area_after <= _MIN_SHARE_IN_VIEW * area_before:
            ignore_px.append(bounds_px)
            continue
        bounds_px = np.clip(bounds_px.reshape(2, 2), seen_px.min(axis=0), seen_px.max(axis=0))
        true = replace(true, outline_px=outline_px, bounds_px=bounds_px.ravel())
        parts.append(_with_moved_points(true, old, new))
    zoom_squared = new.fx * new.fy / (old.fx * old.fy)
    return Truth(tuple(parts), tuple(ignore_px), truth.min_area_px * zoom_squared)


def _with_moved_points(true: TruePart, old: Camera, new: Camera) -> TruePart:
    def leaves(point_m: Floats) -> bool:
        return _sees(old, point_m) and not _sees(new, point_m)

    if true.origin_m is not None and leaves(true.origin_m):
        true = replace(true, origin_m=None)
    if true.handle_px is None or leaves(old.rays(true.handle_px)):
        return replace(true, handle_px=None, handle_depth_m=None)
    return replace(true, handle_px=moved_px(true.handle_px, old, new))


def _picture_px(camera: Camera) -> Floats:
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (camera.width, camera.height) - 0.5


def _sees(camera: Camera, point_m: Floats) -> bool:
    low, _, high, _ = _picture_px(camera)
    pixel = camera.project(point_m)
    return bool(np.all((low <= pixel) & (pixel <= high)))


def _intersection(outline_px: Floats, window_px: Floats) -> tuple[float, Floats]:
    corners_px = within(outline_px, window_px)
    return (cv2.contourArea(corners_px.astype(np.float32)) if len(corners_px) else 0.0), corners_px
