"""Finds the plane of each sighted part: on the part, on its rim, around it, or without depth."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Flag
from articulation_perception.frame import Camera, Frame
from articulation_perception.geometry.face import face_points_px
from articulation_perception.geometry.outline import UNIT_SQUARE, corner_weights
from articulation_perception.geometry.plane import Plane, fit_planes, sample_depth
from articulation_perception.geometry.vectors import dot, length, times
from articulation_perception.sighting import Sightings

MIN_SUPPORT = 0.12
"""Share of a face that must show its plane."""
MIN_RING_SUPPORT = 0.45
SEEN_THROUGH_M = 0.05
"""A rim this far before the plane found inside means that the sensor looked through glass."""
AROUND_OFFSET_M = 0.015
GUESS_TILT_RAD, GUESS_DEPTH_SHARE = 0.2, 0.25
MIN_FACING = 0.05
RING_STEPS = 32


class Source(IntEnum):
    FACE = 0
    AROUND = 1
    GUESS = 2


@dataclass(frozen=True, eq=False)
class Surfaces:
    planes: Plane
    sources: Array


def _ring(outer: float, inner: float) -> Floats:
    """Corner weights of points in a band, given as shares of the face inward from its edges."""
    along = np.linspace(0.04, 0.96, RING_STEPS)[:, None, None]
    inward = outer + (np.arange(RING_STEPS) * 0.618034 % 1)[:, None, None] * (inner - outer)
    steps = np.roll(UNIT_SQUARE, -1, 0) - UNIT_SQUARE
    shares = UNIT_SQUARE + along * steps + inward * np.roll(steps, -1, 0)
    return corner_weights(shares.reshape(-1, 2))


_RIM, _AROUND = _ring(0.02, 0.09), _ring(-0.12, 0.02)


def find_surfaces(frame: Frame, seen: Sightings) -> Surfaces:
    camera = frame.camera
    planes, found = _on_faces(frame, seen)
    rays, depth_m, valid = sample_depth(frame, rim_px := _RIM @ seen.outline_px)
    in_view = np.tile(~seen.unseen_edges, RING_STEPS)
    # Whatever hides the rim must not be taken for it.
    valid &= in_view & seen.on_mask(rim_px, camera)
    before = valid & (planes.height_m(rays * depth_m[..., None]) > SEEN_THROUGH_M)
    if len(rows := np.flatnonzero(~found | (before.sum(1) > MIN_RING_SUPPORT * in_view.sum(1)))):
        on_rim, good = _on_rings(rays[rows], depth_m[rows], valid[rows], in_view[rows])
        planes, found[rows[good]] = planes.with_rows(rows[good], on_rim[good]), True
    found &= _faces_camera(planes, seen.outline_px, camera)
    sources = np.where(found, Source.FACE, Source.GUESS)

    # Black and steel fronts give no depth, but closed they lie flush with what is around them.
    if len(rows := np.flatnonzero((sources == Source.GUESS) & ~seen.says(Flag.OPEN))):
        outline_px = seen.outline_px[rows]
        rays, depth_m, valid = sample_depth(frame, _AROUND @ outline_px)
        around, good = _on_rings(rays, depth_m, valid & in_view[rows], in_view[rows])
        good &= _faces_camera(around, outline_px, camera)
        around = around.loosened(camera.rays(outline_px.mean(1)), 0.02, AROUND_OFFSET_M)
        planes, sources[rows[good]] = planes.with_rows(rows[good], around[good]), Source.AROUND
    if len(rows := np.flatnonzero(sources == Source.GUESS)):
        planes = planes.with_rows(rows, _guessed(seen, camera)[rows])
    return Surfaces(planes, sources)


def _on_faces(frame: Frame, seen: Sightings) -> tuple[Plane, Array]:
    points_px = face_points_px(seen.outline_px)
    rays, depth_m, valid = sample_depth(frame, points_px)
    shown = seen.on_mask(points_px, frame.camera)
    fit = fit_planes(rays, depth_m, valid & (shown | (shown.mean(1, keepdims=True) <= 0.25)))
    return fit.plane, fit.on_plane.mean(1) > MIN_SUPPORT


def _on_rings(rays: Floats, depth_m: Floats, valid: Array, in_view: Array) -> tuple[Plane, Array]:
    fit = fit_planes(rays, depth_m, valid)
    by_edge = fit.on_plane.reshape(-1, RING_STEPS, 4).mean(1)
    supported = fit.on_plane.sum(1) > MIN_RING_SUPPORT * in_view.sum(1)
    # One edge alone may be a worktop's lip or the wall beside the part.
    return fit.plane, supported & ((by_edge > 0.4).sum(1) >= 2)


def _faces_camera(planes: Plane, outline_px: Floats, camera: Camera) -> Array:
    rays = camera.rays(outline_px)
    center = rays.mean(1)
    facing = -dot(planes.normal, center) > MIN_FACING * length(center)
    return facing & (times(rays, planes.coefficients).min(1) > 0)


def _guessed(seen: Sightings, camera: Camera) -> Plane:
    ray = camera.rays(seen.outline_px.mean(1))
    facing = -dot(seen.normal, ray) > 2 * MIN_FACING * length(seen.normal) * length(ray)
    normal = np.where(facing[:, None], seen.normal, -ray)
    plane = Plane(normal / (dot(normal, ray) * seen.depth_m)[:, None], np.zeros((len(ray), 3, 3)))
    return plane.loosened(ray, GUESS_TILT_RAD, GUESS_DEPTH_SHARE * seen.depth_m)
