"""Outlines (4, 2) in pixels, clockwise from the top left; edge i joins corners i and i + 1."""

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats

NEXT = [1, 2, 3, 0]
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def area_px(outline_px: Floats) -> float:
    """Positive when clockwise in the picture."""
    x, y = outline_px.T
    return float(x @ y[NEXT] - y @ x[NEXT]) / 2


def bounds_px(outline_px: Floats, width: int, height: int) -> Floats:
    """x0, y0, x1, y1 of what lies within the picture; all zero if nothing does."""
    inside = _within_picture(outline_px, width, height)
    return np.concatenate([inside.min(0), inside.max(0)]) if len(inside) else np.zeros(4)


def _within_picture(outline_px: Floats, width: int, height: int) -> Floats:
    if ((outline_px >= 0) & (outline_px <= (width, height))).all():
        return outline_px
    picture = UNIT_SQUARE * np.array([width, height], np.float32)
    area, corners = cv2.intersectConvexConvex(_hull(outline_px), picture)
    return corners[:, 0].astype(float).clip(0, (width, height)) if area > 0 else np.zeros((0, 2))


def overlap(a_px: Floats, b_px: Floats) -> float:
    """Intersection over union."""
    a, b = _hull(a_px), _hull(b_px)
    shared = max(cv2.intersectConvexConvex(a, b)[0], 0.0)
    return shared / max(cv2.contourArea(a) + cv2.contourArea(b) - shared, 1e-9)


def _hull(outline_px: Floats) -> Array:
    return cv2.convexHull(outline_px.astype(np.float32))


def cut_to_picture(outline_px: Floats, width: int, height: int) -> Floats:
    """The least of the face that holds all of it that shows; edges in view keep their lines."""
    cut = outline_px.astype(float)
    inside = _within_picture(cut, width, height)
    if inside is cut or not len(inside):
        return cut
    if cv2.isContourConvex(cut.astype(np.float32)):
        to_face = cv2.getPerspectiveTransform(cut.astype(np.float32), UNIT_SQUARE)
        shares = cv2.perspectiveTransform(inside[None], to_face)[0].clip(0, 1)
        piece = shares.min(0) + UNIT_SQUARE * np.ptp(shares, axis=0)
        cut = cv2.perspectiveTransform(piece[None], np.linalg.inv(to_face))[0]
    # An edge that is left wholly beyond a border is pulled onto it, along its two neighbours.
    for axis, sign, border in ((0, -1, 0), (0, 1, width), (1, -1, 0), (1, 1, height)):
        beyond = sign * (cut[:, axis] - border)
        outside = np.flatnonzero(beyond > -0.01)
        if len(outside) == 2 and (outside[1] - outside[0]) % 2:
            for corner in outside:
                inner = next(i % 4 for i in (corner - 1, corner + 1) if i % 4 not in outside)
                share = max(beyond[corner], 0) / (max(beyond[corner], 0) - beyond[inner])
                cut[corner] += share * (cut[inner] - cut[corner])
    return cut


def edges_out_of_view(outline_px: Floats, width: int, height: int, margin_px: float) -> Array:
    """Which edges run along the picture's border or mostly beyond it, and so were not seen."""
    along = np.linspace(0.0, 1.0, 9)[:, None, None]
    points_px = outline_px + along * (outline_px[NEXT] - outline_px)
    seen = (points_px > margin_px) & (points_px < (width - margin_px, height - margin_px))
    return seen.all(-1).mean(0) < 0.4


def scatter(count: int) -> Floats:
    """Even points (count, 2) in the unit square, with no rows to fall in with those of pixels."""
    return (np.arange(1, count + 1)[:, None] * (0.7548776662, 0.5698402910)) % 1


def grid_px(outline_px: Floats, u: Floats, v: Floats) -> Floats:
    """Points (n, 2) at shares `u` across and `v` down the outline."""
    return np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=-1) @ outline_px
