"""Which joint takes a face from where it was to where it is seen, and where that joint lies."""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.tracking.anchor import Anchor, Sample
from articulation_perception.tracking.faces import ACROSS, Faces, Sight, gap_between
from articulation_perception.tracking.kinds import (
    AXES,
    FRONT_M,
    HINGED,
    KINDS,
    OUT,
    PIN_SIGMA_M,
    TO_HINGE,
    UNSEEN_PIN_SIGMA_M,
    origins_m,
    travelled,
)
from articulation_perception.tracking.tracks import Tracks
from articulation_perception.tracking.views import Views

SAMPLE_EVERY = np.where(HINGED, np.radians(8), 0.04)
MAX_MISFIT = 24.0
"""A sum of squared errors, each over its variance."""
HALF_TURN_RAD, MAX_JUMP_RAD = np.radians(150), np.radians(45)
"""A door must be seen on its way to a half turn: at most so far before it."""

_EACH = np.zeros(len(KINDS), int)


class Fits(NamedTuple):
    """For each kind."""

    travel: Floats
    sigma: Floats
    body_sigma: Floats
    misfit: Floats
    faces: Faces
    left_over_m: Floats
    """From those faces to the one seen."""
    beyond_edge_m: Floats


def fit_kinds(track: Tracks, view: Views, stood: Faces, covariance: Floats) -> Fits:
    anchor, seen = track.anchor[0], view.faces
    center_m, normal = stood.local(seen.center_m - stood.center_m)[0], stood.local(seen.normal)[0]
    height_sigma_m = np.hypot(view.height_sigma_m[0], anchor.height_sigma_m) / 2
    turn_sigma_rad = np.hypot(view.turn_sigma_rad[0], anchor.turn_sigma_rad) / np.sqrt(2)
    edge_sigma_m = 1.5 * view.edge_sigma_m[0]
    each, beyond_m = stood[_EACH], np.zeros(len(KINDS))

    # The plane gives the angle but for a half turn, which the centre decides.
    arm_m = center_m + FRONT_M - origins_m(each, KINDS, beyond_m)
    rough_rad = np.arctan2(arm_m[:, 2], -(arm_m * TO_HINGE).sum(1))
    angle_rad = np.arctan2(TO_HINGE @ normal, normal[2])
    angle_rad += np.pi * np.round((rough_rad - angle_rad) / np.pi)
    travel = np.where(HINGED, angle_rad, AXES @ gap_between(stood, seen).offset_m[0])

    # The hinge is where the plane, as seen, crosses the plane at rest.
    sine = np.sin(travel) * HINGED
    turned = TO_HINGE * sine[:, None] + np.outer(np.cos(travel), (0, 0, 1))
    miss_m = ((arm_m - FRONT_M) * turned).sum(1) + FRONT_M[2]
    unseen = np.append(stood.sight[0] == Sight.CUT, [False] * 3) & (miss_m * sine > 0)
    pin_variance = np.where(unseen, UNSEEN_PIN_SIGMA_M, PIN_SIGMA_M) ** 2
    height_variance = height_sigma_m**2 + covariance[2, 2] + 0.003**2
    beyond_m = miss_m * sine * pin_variance / (height_variance + sine**2 * pin_variance)

    faces = travelled(each, KINDS, AXES, beyond_m, travel)
    gap = gap_between(faces, seen[_EACH])
    # Whatever was seen of a face lies within it.
    compared = gap.shared | (gap.edges_m > 0) & (each.sight == Sight.PLAIN)
    edge_variance = edge_sigma_m**2 + np.minimum(covariance.diagonal()[ACROSS], 0.03**2)
    misfit = np.minimum(compared * gap.edges_m**2 / edge_variance, MAX_MISFIT / 2).sum(1)
    misfit += gap.height_m**2 / (height_variance + (0.03 * ~HINGED * travel) ** 2)
    misfit += beyond_m**2 / pin_variance
    # A door's twin across its hinge looks just like that door after a half turn.
    jump_rad = np.abs(travel - track.motions.travel[0])
    twin = (np.maximum(np.abs(travel), jump_rad) > HALF_TURN_RAD) & (jump_rad > MAX_JUMP_RAD)
    misfit += MAX_MISFIT * (HINGED & twin)
    turn_variance = (1.5 * turn_sigma_rad) ** 2 + covariance.diagonal()[3:] + 0.01**2
    misfit += (gap.turn_rad**2 / turn_variance).sum(1)

    body_variance = np.where(
        HINGED, AXES**2 @ covariance.diagonal()[3:], AXES**2 @ covariance.diagonal()[:3]
    )
    own_sigma = np.where(
        HINGED, turn_sigma_rad, np.where(KINDS == OUT, height_sigma_m, edge_sigma_m)
    )
    # A flat body leaves a shift along it open. The gap that a sliding door opens settles that.
    sigma = np.sqrt(own_sigma**2 + body_variance * (KINDS <= OUT))
    return Fits(
        travel, sigma, body_variance**0.5, misfit, faces, faces.outer(gap.offset_m), beyond_m
    )


def refine_joint(track: Tracks, view: Views, stood: Faces, travel: float) -> None:
    """Fits the axis, and a hinge's place, to all of the motion so far. The looks are the prior."""
    anchor: Anchor = track.anchor[0]
    motions, kind, seen = track.motions, track.motions.kind[0], view.faces
    if HINGED[kind]:
        center_m = stood.local(seen.center_m - stood.center_m)[0]
    else:
        gap = gap_between(stood, seen)
        center_m = np.where(_unmeasured(gap.shared[0]), travel * AXES[kind], gap.offset_m[0])
    anchor.samples[round(travel / SAMPLE_EVERY[kind])] = Sample(
        center_m, stood.local(seen.normal)[0], view.edge_sigma_m[0], view.turn_sigma_rad[0]
    )
    centers_m, normals, sigmas_m, sigmas_rad = map(
        np.array, zip(*anchor.samples.values(), strict=True)
    )
    # All share the errors of the anchor, so together they count as a few.
    share, axis = min(1.0, 3 / len(normals)), AXES[kind]
    prior = track.spread.best_turn_sigma_rad[0] ** -2
    if not HINGED[kind]:
        axis = prior * axis + share * (centers_m @ axis / (2 * sigmas_m) ** 2) @ centers_m
        motions.axis[0] = axis / np.linalg.norm(axis)
        return
    # The axis lies in every plane that the face passes through, and so does the hinge.
    outward = TO_HINGE[kind]
    sine, weights = normals @ outward, share / (2 * sigmas_rad**2)
    skew = -(weights * sine) @ (normals @ axis) / (prior + weights @ sine**2)
    motions.axis[0] = (axis + skew * outward) / np.hypot(1, skew)
    edge_m = origins_m(stood, motions.kind, np.zeros(1))
    facing = np.sign((np.cross(axis, centers_m - edge_m) * normals).sum(1))
    miss_m = ((centers_m - edge_m) * normals).sum(1) + facing * FRONT_M[2]
    unseen, weights = stood.sight[0, kind] == Sight.CUT, share / sigmas_m**2
    prior = (UNSEEN_PIN_SIGMA_M if unseen else PIN_SIGMA_M) ** -2
    motions.beyond_edge_m[0] = (weights * sine) @ miss_m / (prior + weights @ sine**2)


def _unmeasured(shared: Array) -> Array:
    """The local axes that no shared edge crosses."""
    return np.array([not shared[1::2].any(), not shared[::2].any(), False])
