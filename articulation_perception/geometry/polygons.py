"""From a shape as a labelling tool drew it to the outline of a face."""

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.outline import area_px

_MAX_TILT_RAD = np.radians(60)
"""Up to this, a face seen askew has no clear top left, and the labelled one is kept."""


def enclosing_outline(points_px: Floats) -> Floats | None:
    """Four of the hull's edges, continued until they meet; None where the hull has fewer.

    So a corner that is rounded, hidden or beyond the picture comes back.
    """
    hull = cv2.convexHull(points_px.astype(np.float32))[:, 0].astype(float)
    while len(hull) > 4:
        edges = np.roll(hull, -1, axis=0) - hull
        before, after = np.roll(edges, 1, axis=0), np.roll(edges, -1, axis=0)
        turn = _cross(before, after)
        # Without an edge, its two neighbours meet this far beyond its start, if they converge.
        reach = _cross(edges, after) / np.maximum(turn, 1e-12)
        gone = int(np.where(turn > 1e-9, reach * _cross(before, edges), np.inf).argmin())
        hull[gone] += reach[gone] * before[gone]
        hull = np.delete(hull, (gone + 1) % len(hull), axis=0)
    if len(hull) < 4:
        return None
    return np.roll(hull, -top_left(hull), axis=0)


def top_left(outline_px: Floats) -> int:
    """The corner of a clockwise outline from which its edges run most nearly right and down."""
    return min(range(4), key=lambda corner: _tilt_rad(np.roll(outline_px, -corner, axis=0)))


def in_order(corners_px: Floats) -> Floats:
    """Four corners clockwise from the top left, in whatever order they were clicked."""
    edges = np.roll(corners_px, -1, axis=0) - corners_px
    crossed = (_cross(edges, np.roll(edges, -1, axis=0)) < 0).sum() > 1
    if area_px(corners_px) > 0 and not crossed and _tilt_rad(corners_px) < _MAX_TILT_RAD:
        return corners_px
    outline_px = enclosing_outline(corners_px)
    if outline_px is None:
        raise ValueError(f"{corners_px.tolist()} are not the corners of a face")
    return outline_px


def _tilt_rad(outline_px: Floats) -> float:
    edges = np.roll(outline_px, -1, axis=0) - outline_px
    top, right, bottom, left = np.exp(1j * np.arctan2(edges[:, 1], edges[:, 0]))
    return float(abs(np.angle(top - bottom + 1j * (left - right))))


def _cross(a: Floats, b: Floats) -> Floats:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
