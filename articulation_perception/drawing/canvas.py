"""Smooth lines, arrows and labels on a picture, in sizes that follow the picture's."""

from functools import lru_cache

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.drawing.colors import Color
from articulation_perception.frame import Camera

INK: Color = (22, 24, 30)

_NEAR_M = 0.05
_SUBPIXEL_BITS = 4
# Far outside any picture, and still inside OpenCV's fixed-point range.
_MAX_PX = 30_000
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def visible_pixels(camera: Camera, curve_m: Floats) -> Floats:
    """Pixels (n, 2) of the first stretch of a curve that lies in front of the camera."""
    ahead = curve_m[:, 2] >= _NEAR_M
    kept = []
    for index, point_m in enumerate(curve_m):
        if index and ahead[index] != ahead[index - 1]:
            step_m = point_m - curve_m[index - 1]
            kept.append(point_m - step_m * (point_m[2] - _NEAR_M) / step_m[2])
            if not ahead[index]:
                break
        if ahead[index]:
            kept.append(point_m)
    return camera.project(np.array(kept).reshape(-1, 3))


class Canvas:
    """Draws on a copy of a picture. Widths are in pixels of a 640x480 picture."""

    def __init__(self, picture_rgb: Array) -> None:
        self.rgb = picture_rgb.copy()
        self._height, self._width = picture_rgb.shape[:2]
        self.scale = max(0.7, (self._width * self._height / (640 * 480)) ** 0.5)
        self._taken = np.zeros((self._height, self._width), np.uint8)

    def tint(self, mask_logits: Floats, color: Color, opacity: float) -> None:
        """Colours a coarse mask that spans the picture, enlarging only the region that it fills."""
        zoom = np.array([self._width, self._height]) / mask_logits.shape[::-1]
        x, y, width, height = cv2.boundingRect((mask_logits > 0).astype(np.uint8))
        if not width:
            return
        x0, y0 = (np.maximum([x - 1, y - 1], 0) * zoom).astype(int)
        x1, y1 = np.ceil(np.array([x + width + 1, y + height + 1]) * zoom).astype(int)
        region = self.rgb[y0:y1, x0:x1]
        enlarge = np.column_stack([np.diag(zoom), (zoom - 1) / 2 - (x0, y0)])
        logits = cv2.warpAffine(
            mask_logits, enlarge, region.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )
        blend = np.column_stack([(1 - opacity) * np.eye(3), opacity * np.array(color)])
        cv2.copyTo(cv2.transform(region, blend), (logits > 0).view(np.uint8), region)

    def line(self, pixels: Floats, color: Color, width: float, dashed: bool = False) -> None:
        """A line through pixels (n, 2), edged in dark so that it shows on any background."""
        if len(pixels) < 2:
            return
        points = _fixed_point(pixels)
        strokes = self._dashes(points) if dashed else [points]
        thickness = max(1, round(width * self.scale))
        for shade, edge in ((INK, max(1, round(1.5 * self.scale))), (color, 0)):
            cv2.polylines(
                self.rgb, strokes, False, shade, thickness + edge, cv2.LINE_AA, _SUBPIXEL_BITS
            )

    def outline(self, corners_px: Floats, color: Color, width: float, dashed: bool = False) -> None:
        self.line(np.vstack([corners_px, corners_px[:1]]), color, width, dashed)

    def arrow(self, pixels: Floats, color: Color, width: float, dashed: bool = False) -> None:
        """A line with a head at its end; nothing where it would be shorter than that head."""
        inside = ((pixels >= 0) & (pixels < (self._width, self._height))).all(axis=1)
        if inside.any():  # End at the border, so that the head shows.
            pixels = pixels[: np.flatnonzero(inside)[-1] + 1]
        head_px = (3 + 3 * width) * self.scale
        clear = np.flatnonzero(np.linalg.norm(pixels - pixels[-1:], axis=1) >= head_px)
        if not len(clear):
            return
        shaft, tip = pixels[: clear[-1] + 1], pixels[-1]
        back = (shaft[-1] - tip) * head_px / np.linalg.norm(shaft[-1] - tip)
        wing = 0.45 * np.array([-back[1], back[0]])
        head = np.array([tip, tip + back + wing, tip + back - wing])
        self.outline(head, INK, 0.5)
        self.line(np.vstack([shaft, tip + back]), color, width, dashed)
        cv2.fillConvexPoly(self.rgb, _fixed_point(head), color, cv2.LINE_AA, _SUBPIXEL_BITS)

    def dots(self, pixels: Floats, color: Color, radius: float) -> None:
        for center in _fixed_point(pixels).tolist():
            for shade, size in ((INK, radius + 1), (color, radius)):
                size_fixed = round(size * self.scale * 2**_SUBPIXEL_BITS)
                cv2.circle(self.rgb, center, size_fixed, shade, -1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def keep_clear(self, pixels: Floats) -> None:
        """Asks later labels to stay off a line."""
        points = [_fixed_point(pixels)]
        cv2.polylines(self._taken, points, False, (1,), round(8 * self.scale), shift=_SUBPIXEL_BITS)

    def label(self, text: str, centers_px: Floats, color: Color) -> None:
        """Text on a dark tag, at the first of the centres (n, 2) where it hides least."""
        tag = _tag(text, color, self.scale)[: self._height, : self._width]
        height, width = tag.shape[:2]
        room = (self._width - width, self._height - height)
        corners = np.clip(centers_px - (width / 2, height / 2), 0, room).astype(int)
        spots = [np.s_[y : y + height, x : x + width] for x, y in corners]
        spot = min(spots, key=lambda spot: np.count_nonzero(self._taken[spot]))
        self._taken[spot] = 1
        self.rgb[spot] = cv2.addWeighted(tag, 0.88, self.rgb[spot], 0.12, 0)

    def label_width_px(self, text: str) -> int:
        return _tag(text, INK, self.scale).shape[1]

    def _dashes(self, points: Array) -> list[Array]:
        along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
        period = 11 * self.scale * 2**_SUBPIXEL_BITS
        ends = np.arange(0, along[-1], period)[:, None] + (0, period / 2)
        dashes = np.stack([np.interp(ends, along, values) for values in points.T], axis=-1)
        return list(dashes.astype(np.int32))


def _fixed_point(pixels: Floats) -> Array:
    return np.round(np.clip(pixels, -_MAX_PX, _MAX_PX) * 2**_SUBPIXEL_BITS).astype(np.int32)


@lru_cache(maxsize=256)
def _tag(text: str, color: Color, scale: float) -> Array:
    size, weight, margin = 0.42 * max(scale, 0.85), max(1, int(scale)), round(3 * scale)
    (width, height), _ = cv2.getTextSize(text, _FONT, size, weight)
    tag = np.full((height + 2 * margin, width + 2 * margin, 3), INK, np.uint8)
    baseline = (margin, margin + round(0.85 * height))
    cv2.putText(tag, text, baseline, _FONT, size, color, weight, cv2.LINE_AA)
    return tag
