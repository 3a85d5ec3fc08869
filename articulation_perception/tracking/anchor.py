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
from articulation_perception.geometry.vectors import cross, dot, length, unit
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.kinds import FRONT_M, HINGED, PIN_SIGMA_M, LocalJoint
from articulation_perception.tracking.viewpoint import Viewpoint, depth_sigma_m

MARGIN_M = 0.25
BODY_HEIGHTS_M = (-0.2, 0.06)
"""What lies further behind the face, or before it, is not its body."""
SURROUNDINGS_M, SURROUNDINGS_WEIGHT = 1.0, 0.2
"""Such things have a say only where little of the body shows, as around a desk's drawer."""
CLEAR_OF_FACE_M = 0.015
ON_FACE_M = 0.025
SQUARE_COSINE = 0.93
SEARCH_M = (0.08, 0.03, 0.01, 0.0)
"""How far a point may be from its partner, beyond depth's noise, in each round."""
POSE_SIGMA_RAD = 0.04
MAX_POSE_SIGMAS = 4.0
MIN_BODY_POINTS, MAX_BODY_POINTS = 12, 250
MIN_BODY_SHARE = 0.3
MIN_ON_FACE_SHARE = 0.5
MIN_TELLING_POINTS = 4
MAX_UNCHANGED_SHARE = 0.3
MIN_GAUGED_POINTS = 16
INDEPENDENT_FACE_POINTS = 10

_SIDE = 22
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, _SIDE)] * 2), -1).reshape(-1, 2)
_ON_FACE = 0.9 * (2 * scatter(64) - 1)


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
    body_weights: Floats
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


class Gauged(NamedTuple):
    """A part's travel by depth alone."""

    travel: float
    sigma: float
    share: float
    """Of the face's points that have depth, how many it shows there."""


def take_anchor(
    face: Faces, viewpoint: Viewpoint, height_sigma_m: float, turn_sigma_rad: float, open_m: float
) -> Anchor:
    """`open_m` is how much further back the body is, as behind a drawer that stands out."""
    center_m, rotation = face.center_m[0], face.rotation[0]
    on_face_m = viewpoint.surface_m(face.points_m(_ON_FACE)[0])
    on_face_m = on_face_m[np.abs((on_face_m - center_m) @ rotation[:, 2]) < ON_FACE_M]

    points_m = viewpoint.surface_m(face.points_m(_GRID, MARGIN_M * _GRID)[0])
    local_m = (points_m - center_m) @ rotation
    grid_m = local_m.reshape(_SIDE, _SIDE, 3)
    normals = unit(cross(_steps_m(grid_m), _steps_m(grid_m.swapaxes(0, 1)).swapaxes(0, 1)))
    normals = normals.reshape(-1, 3)
    # Furniture is square. Noise in its normals would seem to fix a shift along a flat front.
    square = np.abs(normals) > SQUARE_COSINE
    normals = np.where(square.any(1, keepdims=True), square, normals)
    outside_m, height_m = (np.abs(local_m[:, :2]) - face.half_m).max(1), local_m[:, 2]
    kept = (outside_m > CLEAR_OF_FACE_M) & (np.abs(height_m) < SURROUNDINGS_M)
    kept &= square.any(1) if not open_m else np.isfinite(normals[:, 0])
    own = (height_m > BODY_HEIGHTS_M[0] - open_m) & (height_m < BODY_HEIGHTS_M[1])
    weights = np.where(own, 1.0, SURROUNDINGS_WEIGHT)[kept]
    every = 1 + len(weights) // MAX_BODY_POINTS
    kept, weights = np.flatnonzero(kept)[::every], weights[::every]
    body = points_m[kept], normals[kept] @ rotation.T, weights
    return Anchor(face, on_face_m, *body, height_sigma_m, turn_sigma_rad)


def _steps_m(grid_m: Floats) -> Floats:
    """To the next row or from the last, whichever is shorter, as the other may jump off an edge."""
    steps_m = np.full((len(grid_m) + 1, *grid_m.shape[1:]), 1e3)
    steps_m[1:-1] = np.nan_to_num(grid_m[1:] - grid_m[:-1], nan=1e3)
    lengths_m = length(steps_m)
    return np.where((lengths_m[1:] < lengths_m[:-1])[..., None], steps_m[1:], steps_m[:-1])


class Survey:
    """An anchor's points, local to the face at rest, to be laid on one frame's depth."""

    def __init__(self, anchor: Anchor, then: Faces, viewpoint: Viewpoint) -> None:
        """`then` is the face at rest, by the anchor's pose."""
        center_m, rotation = then.center_m[0], then.rotation[0]
        self._viewpoint = viewpoint
        self._face_m = (anchor.face_points_m - center_m) @ rotation
        self._body_m = (anchor.body_points_m - center_m) @ rotation
        self._normals = anchor.body_normals @ rotation
        self._weights = anchor.body_weights
        self._sigma_m = 1.5 * float(depth_sigma_m(length(center_m - viewpoint.eye_m)))

    def leave_out(self, now: Faces, others: Faces) -> None:
        """Neighbours that have moved are no part of the body."""
        placed_m = now.center_m + self._body_m @ now.rotation[0].T
        local_m = np.abs((placed_m - others.center_m[:, None]) @ others.rotation)
        within = (local_m[..., :2] < others.half_m[:, None]).all(2) & (local_m[..., 2] < 0.05)
        kept = ~within.any(0)
        self._body_m, self._normals = self._body_m[kept], self._normals[kept]
        self._weights = self._weights[kept]

    def find_body(self, now: Faces, slack_m: float) -> Found:
        """By iterated closest planes, from where this frame's pose has it within `slack_m`."""
        slopes = np.concatenate([self._normals, cross(self._body_m, self._normals)], axis=1)
        center_m, rotation = now.center_m[0], now.rotation[0]
        prior = np.diag([slack_m**-2] * 3 + [POSE_SIGMA_RAD**-2] * 3)
        moved = np.zeros(6)
        for search_m in SEARCH_M:
            reach_m = search_m + 3 * self._sigma_m
            miss_m, weights = self._body_misses(center_m, rotation, reach_m)
            near = weights > 0
            share = min(0.5, 2 * INDEPENDENT_POINTS / (weights.sum() + 1e-9))
            weighted = slopes[near].T * (weights[near] * share / self._sigma_m**2)
            covariance = np.linalg.inv(weighted @ slopes[near] + prior)
            step = covariance @ (weighted @ miss_m[near] - prior @ moved)
            moved += step
            center_m = center_m + rotation @ step[:3]
            rotation = rotation @ cv2.Rodrigues(step[3:])[0]
        body_seen = near.sum() >= max(MIN_BODY_POINTS, MIN_BODY_SHARE * np.isfinite(miss_m).sum())
        body_seen &= moved @ prior @ moved < MAX_POSE_SIGMAS**2
        face = Faces(center_m[None], rotation[None], now.half_m, now.sight)
        return Found(face, covariance, bool(body_seen))

    def gauge(self, found: Found, joint: LocalJoint, guesses: Floats) -> Gauged | None:
        """The travel, near one of the guesses, that lays the face's points on depth.

        The joint must move the face out of its plane.
        """
        reach_m = 3 * self._sigma_m
        misses_m, fits = self._face_misses(joint.moved(found.face, guesses), reach_m + 0.01)
        best = fits.sum(1).argmax()
        travel, miss_m, fit = guesses[best], misses_m[best], fits[best]
        # How far each point rises for a unit of travel, and for an error in the joint's place.
        slopes, hinged = np.ones((len(miss_m), 2)), HINGED[joint.kind]
        if hinged:
            slopes[:, 0] = cross(joint.axis, self._face_m - joint.origin_m(found.face))[:, 2]
        place_variance = found.covariance[2, 2] + hinged * (PIN_SIGMA_M * np.sin(travel)) ** 2
        prior = np.diag([1.0, 1 / place_variance])
        for again in (True, False):
            if (near := fit > 0).sum() < MIN_GAUGED_POINTS:
                return None
            weighted = slopes.T * (fit * INDEPENDENT_FACE_POINTS / fit.sum() / self._sigma_m**2)
            covariance = np.linalg.inv(weighted @ slopes + prior)
            travel += covariance[0] @ weighted[:, near] @ miss_m[near]
            if again:
                moved = joint.moved(found.face, np.array([travel]))
                (miss_m,), (fit,) = self._face_misses(moved, reach_m)
        variance = covariance[0, 0] + hinged * joint.axis**2 @ found.covariance.diagonal()[3:]
        return Gauged(travel, variance**0.5, near.sum() / np.isfinite(miss_m).sum())

    def tells_joints_apart(self, rest: Faces, joint: LocalJoint, travel: float) -> bool:
        """Whether the face is so far out that most of it cannot fit both a turn and a slide."""
        moved = joint.moved(rest, np.array([travel]))
        return bool(length(moved.center_m - rest.center_m)[0] > 6 * self._sigma_m)

    def face_remains(self, stood: Faces, seen: Faces) -> bool:
        """Whether depth shows a good piece of the face where it stood, clear of the plane seen."""
        placed_m = stood.center_m + self._face_m @ stood.rotation[0].T
        surface_m = self._viewpoint.surface_m(placed_m)
        there = np.abs((surface_m - placed_m) @ stood.normal[0]) < 2 * self._sigma_m
        clear = np.abs((surface_m - seen.center_m) @ seen.normal[0]) > ON_FACE_M + 3 * self._sigma_m
        return bool((there & clear).sum() > MAX_UNCHANGED_SHARE * len(placed_m))

    def body_stayed(self, stood: Faces, moved: Faces) -> bool:
        """Whether the body fits clearly better where it was found than if it had moved too."""
        stayed, went = (
            self._body_misses(face.center_m[0], face.rotation[0], 3 * self._sigma_m)[1]
            for face in (stood, moved)
        )
        for_it, against = np.maximum(stayed - went, 0).sum(), np.maximum(went - stayed, 0).sum()
        return bool(for_it > 2 * against + MIN_TELLING_POINTS / 2)

    def face_went(self, stood: Faces, moved: Faces) -> bool:
        """Whether depth shows the face in its new place, and no longer in its old one.

        It does not when an arm was taken for the face, or hid a piece of it.
        """
        old_m, new_m = (f.center_m + self._face_m @ f.rotation[0].T for f in (stood, moved))
        seen_m = self._viewpoint.surface_m(np.array([old_m, new_m]))
        off_old_m = np.abs((seen_m[0] - old_m) @ stood.normal[0])
        off_new_m = np.abs((seen_m[1] - new_m) @ moved.normal[0])
        measured = np.isfinite(off_new_m).sum()
        if (off_new_m < ON_FACE_M / 2 + 2 * self._sigma_m).sum() <= MIN_ON_FACE_SHARE * measured:
            return False
        local_m = (old_m - moved.center_m) @ moved.rotation[0] - FRONT_M
        beside = (np.abs(local_m[:, :2]) > moved.half_m).any(1)
        expected_m = np.where(beside, 3 * self._sigma_m, np.abs(local_m[:, 2]))
        telling = (expected_m > 1.5 * self._sigma_m) & np.isfinite(off_old_m)
        unchanged = off_old_m[telling] < np.minimum(expected_m[telling] / 2, 2 * self._sigma_m)
        return bool(len(unchanged) > MIN_TELLING_POINTS and unchanged.mean() < MAX_UNCHANGED_SHARE)

    def _body_misses(
        self, center_m: Floats, rotation: Floats, reach_m: float
    ) -> tuple[Floats, Floats]:
        """How far depth is from each point's plane, and how well that fits, up to its weight."""
        placed_m = center_m + self._body_m @ rotation.T
        apart_m = (self._viewpoint.surface_m(placed_m) - placed_m) @ rotation
        miss_m, fit = _fit_of(apart_m, self._normals, reach_m)
        return miss_m, fit * self._weights

    def _face_misses(self, faces: Faces, reach_m: float) -> tuple[Floats, Floats]:
        """The same for the face's points, with a row for each place where it may be."""
        placed_m = faces.center_m[:, None] + self._face_m @ faces.rotation.swapaxes(1, 2)
        apart_m = self._viewpoint.surface_m(placed_m) - placed_m
        return _fit_of(apart_m, faces.normal[:, None], reach_m)


def _fit_of(apart_m: Floats, normals: Floats, reach_m: float) -> tuple[Floats, Floats]:
    miss_m = dot(apart_m, normals)
    # Seen edge-on, a plane would fit whatever lies behind it.
    near = (np.abs(miss_m) < reach_m) & (length(apart_m) < 4 * reach_m)
    return miss_m, np.where(near, (1 - (miss_m / reach_m) ** 2) ** 2, 0.0)
