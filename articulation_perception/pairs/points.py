"""Points on each part of a segmentation: on the rim of its mask, inside it and just beyond it."""

from typing import NamedTuple

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import MIN_DEPTH_M
from articulation_perception.geometry.vectors import cross, unit
from articulation_perception.pairs.boxes import fit_boxes
from articulation_perception.pairs.contract import POINTS, RIM_POINTS, TOKEN_STEP, PartPoints
from articulation_perception.pairs.normals import DepthMap
from articulation_perception.view import NetworkView

MIN_FLAT_SHARE = 0.55
BEYOND_PX = 3.0
"""At a width of 640 pixels, as are the steps inward."""
_INWARD_PX = np.arange(5.0)
_INSIDE = POINTS - RIM_POINTS
_RIM_SHARES = (np.arange(RIM_POINTS) + 0.5) / RIM_POINTS
_INSIDE_SHARES = (np.arange(_INSIDE) + np.arange(_INSIDE) * 0.618034 % 1) / _INSIDE
_TRIPLES = np.array([np.random.default_rng(seed).permutation(_INSIDE)[:3] for seed in range(40)])


class _Pixels(NamedTuple):
    rim_px: Floats
    tangents: Floats
    inside_px: Floats
    area_px: Floats
    measured_px: Floats


def sample_parts(
    frame: Frame, view: NetworkView, index: Array, count: int, up: Floats | None = None
) -> PartPoints:
    """`index` is uint8, with 1 to `count` for parts that each have some depth, and 0 elsewhere.

    Unless it is given, `up` is found from the depth.
    """
    depth, camera = DepthMap(frame, index), frame.camera
    each = [_pixels(index, depth.valid, number) for number in range(1, count + 1)]
    found = _Pixels(*(np.array(column, float) for column in zip(*each, strict=True)))
    own, scale = np.arange(1, count + 1)[:, None], max(1.0, camera.width / 640)
    outward = unit(found.tangents[..., ::-1] * (-1, 1))
    pixels = np.concatenate([found.rim_px, found.inside_px], 1)
    rays = camera.rays(pixels)

    inside_m = depth.read(found.inside_px)[0]
    span_m = np.ptp(rays[:, :RIM_POINTS], axis=1).max(-1) * np.median(inside_m, axis=1)
    planes, flat_share = _main_planes(rays[:, RIM_POINTS:], inside_m, span_m)
    flat = flat_share > MIN_FLAT_SHARE
    depth_m = np.concatenate([_rim_depth(depth, found.rim_px, scale * outward, own), inside_m], 1)
    # Masks spill onto what is behind and before their parts.
    near_m, middle_m, far_m = np.sort(inside_m)[:, [_INSIDE // 8, _INSIDE // 2, -_INSIDE // 8]].T
    slack_m = 0.6 * (far_m - near_m) + 0.4 * span_m + 0.01
    low_m, high_m = np.maximum(near_m - slack_m, MIN_DEPTH_M)[:, None], (far_m + slack_m)[:, None]
    measured = (depth_m >= low_m) & (depth_m <= high_m)
    on_plane_m = 1 / np.einsum("pni,pi->pn", rays, planes).clip(1 / high_m, 1 / low_m)
    depth_m = np.where(measured, depth_m, np.where(flat[:, None], on_plane_m, middle_m[:, None]))
    points_m = rays * depth_m[..., None]

    reach_px = np.rint(np.sqrt(found.area_px) / 12).clip(1, round(8 * scale))[:, None]
    normals = depth.normals(pixels, depth_m, own, reach_px)
    if up is None:
        up = depth.up(normals[:, RIM_POINTS:].reshape(-1, 3), view.R_camera_upright)
    poles = np.where(flat[:, None], unit(planes), up)
    center_m, rotation, half_size_m = fit_boxes(points_m, normals, poles, up)

    rim = slice(0, RIM_POINTS, TOKEN_STEP)
    beyond_px = pixels[:, rim] + scale * BEYOND_PX * outward[:, rim]
    x, y = np.moveaxis(beyond_px, -1, 0)
    cut_off = (x < 0) | (y < 0) | (x > camera.width - 1) | (y > camera.height - 1)
    beyond_depth_m, beyond_index = depth.read(beyond_px)
    seen = (beyond_depth_m > 0) & ~cut_off
    beyond_m = camera.rays(beyond_px) * beyond_depth_m[..., None] - points_m[:, rim]

    def padded(of_rim: Array) -> Array:
        return np.concatenate([of_rim, np.zeros_like(of_rim)], 1)

    flags = [padded(np.ones_like(seen)), measured[:, ::TOKEN_STEP], padded(cut_off), padded(seen)]
    to_network = np.linalg.inv(view.to_picture)
    network_px = (pixels[:, ::TOKEN_STEP] - view.pixels(np.zeros(2))) @ to_network.T
    log_area = np.log(found.area_px / index.size) / 3 + 2
    shares = [log_area, found.measured_px / found.area_px, flat_share]
    arrays = PartPoints(
        points_m=points_m,
        normals=normals,
        flags=np.stack(flags, -1),
        beyond_m=padded(beyond_m * seen[..., None]),
        beyond_part=padded(beyond_index * ~cut_off) - 1.0,
        picture_xy=(2 * network_px + 1) / (INPUT_WIDTH, INPUT_HEIGHT) - 1,
        center_m=center_m,
        rotation=rotation,
        half_size_m=half_size_m,
        summary=np.column_stack([up @ rotation, *shares]),
        present=np.ones(count),
    )
    return PartPoints(*(np.ascontiguousarray(array, np.float32) for array in arrays))


def _pixels(index: Array, valid: Array, number: int) -> tuple[Array, Array, Array, int, int]:
    whole = (index == number).view(np.uint8)
    x, y, width, height = cv2.boundingRect(whole)
    window = slice(y, y + height), slice(x, x + width)
    mask = whole[window]
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(x, y))[0]
    specks = max(map(len, contours)) // 25
    rim = np.concatenate([contour for contour in contours if len(contour) > specks])[:, 0]
    at = (_RIM_SHARES * len(rim)).astype(int)
    tangents = rim.take(at + 2, 0, mode="wrap") - rim[at - 2]

    measured = mask & valid[window]
    measured_px = cv2.countNonZero(measured)
    for step in (max(1, int((measured_px / 400) ** 0.5)), 1):
        rows, columns = np.nonzero(measured[::step, ::step])
        if len(rows) >= _INSIDE:
            break
    chosen = (_INSIDE_SHARES * len(rows)).astype(int)
    inside = np.column_stack([step * columns[chosen] + x, step * rows[chosen] + y])
    return rim[at], tangents, inside, cv2.countNonZero(mask), measured_px


def _rim_depth(depth: DepthMap, rim_px: Floats, outward: Floats, own: Array) -> Floats:
    """The median of a few steps inward, since the edges of depth and mask never quite agree."""
    steps_m, parts = depth.read(rim_px[:, :, None] - _INWARD_PX[:, None] * outward[:, :, None])
    usable = (parts == own[..., None]) & (steps_m > 0)
    ordered_m = np.sort(np.where(usable, steps_m, np.inf))
    middle = np.maximum(usable.sum(-1, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(ordered_m, middle, -1)[..., 0]


def _main_planes(rays: Floats, depth_m: Floats, span_m: Floats) -> tuple[Floats, Floats]:
    """Each part's largest plane, as in `geometry.plane`, and the share of its points on it."""
    points_m = rays * depth_m[..., None]
    noise_m = 0.003 + 0.004 * depth_m.mean(1) ** 2
    tolerance_m = np.minimum(noise_m, 0.04 * span_m + 0.001)[:, None]
    a, b, c = (points_m[:, corner] for corner in _TRIPLES.T)
    normals = unit(cross(b - a, c - a))
    misses_m = np.abs(normals @ points_m.swapaxes(1, 2) - (normals * a).sum(-1, keepdims=True))
    misses_m[(normals**2).sum(-1) < 0.5] = np.inf
    best = np.minimum(misses_m, tolerance_m[..., None]).sum(-1).argmin(1)
    on_plane = misses_m[np.arange(len(best)), best] < tolerance_m
    for _ in range(2):
        weighted = rays.swapaxes(1, 2) * (on_plane[:, None] + 1e-6)
        moments = weighted @ rays + np.diag([1e-9, 1e-9, 0])
        planes = np.linalg.solve(moments, weighted @ (1 / depth_m)[..., None])
        heights_m = (points_m @ planes - 1)[..., 0] / np.linalg.norm(planes, axis=1)
        on_plane = np.abs(heights_m) < tolerance_m
    return planes[..., 0], on_plane.mean(1)
