"""What depth showed on and around a part, to tell later whether it has moved against its body.

A wrong pose moves a part and its body alike, so the body is found again first.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.outline import scatter
from articulation_perception.geometry.plane import INDEPENDENT_POINTS
from articulation_perception.geometry.vectors import length
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.kinds import FRONT_M
from articulation_perception.tracking.viewpoint import Viewpoint, depth_sigma_m

MARGIN_M = 0.22
BODY_HEIGHTS_M = (-0.35, 0.06)
"""What lies further behind the face, or before it, is not its body."""
CLEAR_OF_FACE_M = 0.015
ON_FACE_M = 0.025
SQUARE_COSINE = 0.93
SEARCH_M = (0.08, 0.03, 0.01, 0.0)
"""How far a point may be from its partner, beyond depth's noise, in each round."""
POSE_SIGMA_RAD = 0.04
MIN_BODY_POINTS = 12
MIN_BODY_SHARE = 0.3
MIN_CHANGED_POINTS = 5
MAX_UNCHANGED_SHARE = 0.3

_SIDE = 18
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, _SIDE)] * 2), -1).reshape(-1, 2)
_ON_FACE = 0.9 * (2 * scatter(48) - 1)


class Sample(NamedTuple):
    """A view of a moving part, local to the face at rest."""

    center_m: Floats
    normal: Floats
    height_sigma_m: float
    turn_sigma_rad: float


@dataclass(eq=False)
class Anchor:
    """In the fixed frame, by the pose of the one picture that it was taken from."""

    face: Faces
    face_points_m: Floats
    body_points_m: Floats
    body_normals: Floats
    height_sigma_m: float
    turn_sigma_rad: float
    samples: dict[int, Sample] = field(default_factory=dict)
    """The newest from each stretch of the part's travel."""


class Found(NamedTuple):
    """Where the part would be now if it had not moved against its body."""

    face: Faces
    covariance: Floats
    """(6, 6), of a local shift and turn."""
    body_seen: bool
    face_points_m: Floats


def take_anchor(
    face: Faces, viewpoint: Viewpoint, height_sigma_m: float, turn_sigma_rad: float, open_m: float
) -> Anchor:
    """`open_m` is how much further back the body is, as behind a drawer that stands out."""
    center_m, rotation = face.center_m[0], face.rotation[0]
    on_face_m = viewpoint.surface_m(face.points_m(_ON_FACE)[0])
    on_face_m = on_face_m[np.abs((on_face_m - center_m) @ rotation[:, 2]) < ON_FACE_M]

    points_m = viewpoint.surface_m(face.points_m(_GRID, MARGIN_M * _GRID)[0])
    local_m = (points_m - center_m) @ rotation
    down_m, right_m = np.gradient(local_m.reshape(_SIDE, _SIDE, 3), axis=(0, 1))
    normals = np.cross(right_m, down_m).reshape(-1, 3)
    normals /= length(normals)[:, None] + 1e-12
    # Furniture is square. Noise in its normals would seem to fix a shift along a flat front.
    square = np.abs(normals) > SQUARE_COSINE
    normals = np.where(square.any(1, keepdims=True), square, normals)
    kept = (np.abs(local_m[:, :2]) > face.half_m + CLEAR_OF_FACE_M).any(1)
    kept &= (local_m[:, 2] > BODY_HEIGHTS_M[0] - open_m) & (local_m[:, 2] < BODY_HEIGHTS_M[1])
    kept &= square.any(1) if not open_m else np.isfinite(normals[:, 0])
    normals = normals[kept] @ rotation.T
    return Anchor(face, on_face_m, points_m[kept], normals, height_sigma_m, turn_sigma_rad)


def find_body(
    anchor: Anchor, then: Faces, now: Faces, viewpoint: Viewpoint, slack_m: float
) -> Found:
    """Lays the anchor on this frame's depth, by iterated closest planes.

    `then` is the face by the anchor's pose, and `now` by this frame's, within about `slack_m`.
    """
    points_m = (anchor.body_points_m - then.center_m) @ then.rotation[0]
    normals = anchor.body_normals @ then.rotation[0]
    slopes = np.concatenate([normals, np.cross(points_m, normals)], axis=1)
    center_m, rotation = now.center_m[0], now.rotation[0]
    sigma_m = 1.5 * float(depth_sigma_m(length(center_m - viewpoint.eye_m)))
    prior = np.diag(np.repeat([slack_m**-2, POSE_SIGMA_RAD**-2], 3))
    moved = np.zeros(6)
    for search_m in SEARCH_M:
        placed_m = center_m + points_m @ rotation.T
        apart_m = (viewpoint.surface_m(placed_m) - placed_m) @ rotation
        miss_m = np.einsum("ij,ij->i", apart_m, normals)
        reach_m = search_m + 3 * sigma_m
        near = (np.abs(miss_m) < reach_m) & (length(apart_m) < 4 * reach_m)
        weights = (1 - (miss_m[near] / reach_m) ** 2) ** 2
        weights *= min(1, INDEPENDENT_POINTS / (weights.sum() + 1e-9)) / (reach_m / 3) ** 2
        weighted = slopes[near].T * weights
        covariance = np.linalg.inv(weighted @ slopes[near] + prior)
        step = covariance @ (weighted @ miss_m[near] - prior @ moved)
        moved += step
        center_m, rotation = center_m + rotation @ step[:3], rotation @ cv2.Rodrigues(step[3:])[0]
    body_seen = near.sum() >= max(MIN_BODY_POINTS, MIN_BODY_SHARE * np.isfinite(miss_m).sum())
    on_face_m = center_m + (anchor.face_points_m - then.center_m) @ then.rotation[0] @ rotation.T
    face = Faces(center_m[None], rotation[None], now.half_m, now.sight)
    return Found(face, covariance, bool(body_seen), on_face_m)


def has_left(found: Found, moved: Faces, viewpoint: Viewpoint) -> bool:
    """Whether depth agrees that the face is no longer where it was, if it is at `moved`.

    It does not when an arm was taken for the face, or hid a piece of it.
    """
    points_m = found.face_points_m
    noise_m = 1.5 * depth_sigma_m(length(moved.center_m[0] - viewpoint.eye_m))
    change_m = np.abs((viewpoint.surface_m(points_m) - points_m) @ found.face.normal[0])
    local_m = (points_m - moved.center_m) @ moved.rotation[0] - FRONT_M
    beside = (np.abs(local_m[:, :2]) > moved.half_m).any(1)
    expected_m = np.where(beside, 3 * noise_m, np.abs(local_m[:, 2]))
    telling = (expected_m > 1.5 * noise_m) & np.isfinite(change_m)
    unchanged = change_m < np.minimum(expected_m / 2, 2 * noise_m)
    return bool(
        telling.sum() >= MIN_CHANGED_POINTS and unchanged[telling].mean() < MAX_UNCHANGED_SHARE
    )
