"""Finds the plane of a sighted part: on the part, on its rim, around it, or without depth."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Flag
from articulation_perception.frame import Frame
from articulation_perception.geometry.face import face_points_px
from articulation_perception.geometry.outline import NEXT
from articulation_perception.geometry.plane import Plane, fit_plane, sample_depth
from articulation_perception.sighting import Sighting

MIN_SUPPORT = 0.12
"""Share of a face that must show its plane."""
MIN_RING_SUPPORT = 0.45
SEEN_THROUGH_M = 0.05
"""A rim this far before the plane found inside means that the sensor looked through glass."""
AROUND_OFFSET_M = 0.015
GUESS_TILT_RAD, GUESS_DEPTH_SHARE = 0.2, 0.25
MIN_FACING = 0.05
NOWHERE_PX = -1.0

_ALONG = np.linspace(0.04, 0.96, 48)[:, None, None]
_ACROSS = ((np.arange(48) * 0.618034) % 1)[:, None, None]


class Source(Enum):
    FACE = auto()
    AROUND = auto()
    GUESS = auto()


@dataclass(frozen=True, eq=False)
class Surface:
    plane: Plane
    source: Source


def find_surface(frame: Frame, sighting: Sighting) -> Surface:
    center_ray = frame.camera.rays(sighting.outline_px.mean(0))

    def usable(plane: Plane | None) -> bool:
        if plane is None:
            return False
        inverse = frame.camera.rays(sighting.outline_px) @ plane.coefficients
        facing = -plane.normal @ center_ray / np.linalg.norm(center_ray)
        return bool(facing > MIN_FACING and inverse.min() > 0)

    plane = _on_face(frame, sighting)
    rim_px = _ring_px(sighting, 0.02, 0.09)
    # Whatever hides the rim must not be taken for it.
    rim_px[~sighting.on_mask(rim_px, frame.camera)] = NOWHERE_PX
    if plane is None or _stands_before(frame, rim_px, plane):
        plane = _on_ring(frame, rim_px) or plane
    if plane and usable(plane):
        return Surface(plane, Source.FACE)
    # Black and steel fronts give no depth, but closed they lie flush with what is around them.
    plane = None if sighting.says(Flag.OPEN) else _on_ring(frame, _ring_px(sighting, -0.12, 0.02))
    if plane and usable(plane):
        return Surface(plane.loosened(center_ray, 0.02, AROUND_OFFSET_M), Source.AROUND)
    return Surface(_guessed(sighting, center_ray), Source.GUESS)


def _on_face(frame: Frame, sighting: Sighting) -> Plane | None:
    points_px = face_points_px(sighting.outline_px)
    rays, depth_m, valid = sample_depth(frame, points_px)
    shown = sighting.on_mask(points_px, frame.camera)
    valid &= shown if shown.mean() > 0.25 else True
    fit = fit_plane(rays[valid], depth_m[valid])
    return fit[0] if fit and fit[1].sum() > MIN_SUPPORT * len(points_px) else None


def _ring_px(sighting: Sighting, outer: float, inner: float) -> Floats:
    """Points (n, seen edges, 2) in a band, given as shares of the face inward from its edges."""
    corners = sighting.outline_px
    on_edge = corners + _ALONG * (corners[NEXT] - corners)
    opposite = on_edge[::-1, [2, 3, 0, 1]]
    ring = on_edge + (opposite - on_edge) * (outer + _ACROSS * (inner - outer))
    return ring[:, ~sighting.unseen_edges]


def _stands_before(frame: Frame, ring_px: Floats, plane: Plane) -> bool:
    rays, depth_m, valid = sample_depth(frame, ring_px.reshape(-1, 2))
    heights_m = plane.height_m(rays[valid] * depth_m[valid, None])
    return bool((heights_m > SEEN_THROUGH_M).sum() > MIN_RING_SUPPORT * len(rays))


def _on_ring(frame: Frame, ring_px: Floats) -> Plane | None:
    rays, depth_m, valid = sample_depth(frame, ring_px.reshape(-1, 2))
    fit = fit_plane(rays[valid], depth_m[valid])
    if fit is None:
        return None
    on_plane: Array = valid.copy()
    on_plane[valid] = fit[1]
    by_edge = on_plane.reshape(ring_px.shape[:2]).mean(0)
    # One edge alone may be a worktop's lip or the wall beside the part.
    return fit[0] if on_plane.mean() > MIN_RING_SUPPORT and (by_edge > 0.4).sum() >= 2 else None


def _guessed(sighting: Sighting, center_ray: Floats) -> Plane:
    normal = sighting.normal
    if -normal @ center_ray <= 2 * MIN_FACING * np.linalg.norm(normal) * np.linalg.norm(center_ray):
        normal = -center_ray
    plane = Plane(normal / (normal @ center_ray * sighting.depth_m), np.zeros((3, 3)))
    return plane.loosened(center_ray, GUESS_TILT_RAD, GUESS_DEPTH_SHARE * sighting.depth_m)
