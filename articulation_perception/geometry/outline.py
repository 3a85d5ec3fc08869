"""Outlines (4, 2) in pixels, clockwise from the top left; edge i joins corners i and i + 1."""

from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats

NEXT = [1, 2, 3, 0]
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_ALONG = np.linspace(0.0, 1.0, 9)[:, None]


def area_px(outline_px: Floats) -> Any:
    """Of one outline or of many; positive when clockwise in the picture."""
    first, second = (outline_px[..., i + 2, :] - outline_px[..., i, :] for i in (0, 1))
    return (first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]) / 2


def bounds_px(outline_px: Floats, width: int, height: int) -> Floats:
    """x0, y0, x1, y1 of what lies within the picture; all zero if nothing does."""
    inside = _within_picture(outline_px, width, height)
    return np.concatenate([inside.min(0), inside.max(0)]) if len(inside) else np.zeros(4)


def _within_picture(outline_px: Floats, width: int, height: int) -> Floats:
    if ((outline_px >= 0) & (outline_px <= (width, height))).all():
        return outline_px
    return within(outline_px, UNIT_SQUARE * (width, height)).clip(0, (width, height))


def within(outline_px: Floats, window_px: Floats) -> Floats:
    """The corners of what two outlines' hulls share; none if they only touch.

    OpenCV's own intersection can lose it all where edges nearly coincide, as cut ones do.
    """
    corners, window = (_hull(one)[:, 0].tolist() for one in (outline_px, window_px))
    for (x0, y0), (x1, y1) in zip(window, window[1:] + window[:1], strict=True):
        depths = [(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for x, y in corners]
        kept = []
        for i, (x, y) in enumerate(corners):
            if depths[i] * depths[i - 1] < 0:
                share, (from_x, from_y) = depths[i] / (depths[i] - depths[i - 1]), corners[i - 1]
                kept.append((x + share * (from_x - x), y + share * (from_y - y)))
            if depths[i] >= 0:
                kept.append((x, y))
        corners = kept
    return np.array(corners if len(corners) > 2 else []).reshape(-1, 2)


def without_twins(outlines_px: Floats, most_overlap: float) -> list[int]:
    """The indices of the outlines whose intersection over union with no earlier one is greater."""
    hulls = [_hull(outline_px) for outline_px in outlines_px]
    areas = np.array([cv2.contourArea(hull) for hull in hulls])
    enough = most_overlap / (1 + most_overlap) * (areas[:, None] + areas)
    low_px, high_px = outlines_px.min(1), outlines_px.max(1)
    sides_px = np.minimum(high_px[:, None], high_px) - np.maximum(low_px[:, None], low_px)
    # Outlines share no more than their bounds do.
    rivals = (np.maximum(sides_px, 0).prod(-1) > enough).tolist()
    kept: list[int] = []
    for i, hull in enumerate(hulls):
        shared = ((j, cv2.intersectConvexConvex(hull, hulls[j])[0]) for j in kept if rivals[i][j])
        if not any(area > enough[i, j] for j, area in shared):
            kept.append(i)
    return kept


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
    start_px, end_px = outline_px[..., None, :], outline_px[..., NEXT, None, :]
    points_px = start_px + _ALONG * (end_px - start_px)
    seen = (points_px > margin_px) & (points_px < (width - margin_px, height - margin_px))
    return (seen[..., 0] & seen[..., 1]).sum(-1) < 0.4 * len(_ALONG)


def scatter(count: int) -> Floats:
    """Even points (count, 2) in the unit square, with no rows to fall in with those of pixels."""
    return (np.arange(1, count + 1)[:, None] * (0.7548776662, 0.5698402910)) % 1


def corner_weights(shares: Floats) -> Floats:
    """(n, 4), which times an outline gives the points at shares (n, 2) across and down it."""
    u, v = shares.T
    return np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
