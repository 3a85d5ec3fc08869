"""Motion as evidence: which joint takes a part from where it was to where it is seen."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.tracking.anchor import MIN_ON_FACE_SHARE, Anchor, Found, Sample, Survey
from articulation_perception.tracking.faces import ACROSS, Faces, Gap, Sight, gap_between
from articulation_perception.tracking.kinds import (
    AXES,
    FRONT_M,
    HINGED,
    KINDS,
    OUT,
    PIN_SIGMA_M,
    TO_HINGE,
    UNSEEN_PIN_SIGMA_M,
    LocalJoint,
    origins_m,
    travelled,
)
from articulation_perception.tracking.looks import kind_probabilities
from articulation_perception.tracking.tracks import Motions, Tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import Views

# For each kind, in radians or metres:
MIN_TRAVEL = np.where(HINGED, np.radians(2.5), 0.01)
PROOF_TRAVEL = np.where(HINGED, np.radians(7), 0.025)
"""From which motion overrules looks."""
MAX_UNPROVEN_STEP = np.where(HINGED, np.radians(20), 0.1)
SAMPLE_EVERY = np.where(HINGED, np.radians(8), 0.04)

MIN_SIGMAS, PROOF_SIGMAS = 2.5, 4.0
MAX_MISFIT = 24.0
SLIGHT_MARGIN, CLEAR_MARGIN = 2.0, 6.0
"""All are sums of squared errors, each over its variance."""
MAX_JUMP_RAD = np.radians(150)
"""From one sighting to the next."""
WATCH_SIGHTINGS = 5
NOTICED = np.array([0.02, 0.02, 0.008, 0.03, 0.03])
"""The least shift and tilt that is worth a check."""
NOTICED_SIGMAS = np.array([3, 3, 1.5, 2, 2])
NOTICED_JITTERS = 3.0
MIN_LIFT_M = 0.004
MIN_GAUGED_SHARE = 0.6
"""Of a face's points, to follow it where it was not detected."""

_EACH = np.zeros(len(KINDS), int)
_STEPS = np.linspace(-1, 1, 15)


class Outcome(Enum):
    STILL = auto()
    MOVED = auto()
    MISMEASURED = auto()
    """The view's plane is that of something else, such as an arm before the part."""


class Setting(NamedTuple):
    """What all of a frame's checks share."""

    viewpoint: Viewpoint
    shift_m: Floats
    slack_m: float
    """The shift takes the map to where this frame's pose has it, within about this much."""
    vacated: Faces
    """The resting places of the parts that have moved."""


class _Fits(NamedTuple):
    """For each kind."""

    travel: Floats
    sigma: Floats
    body_sigma: Floats
    misfit: Floats
    faces: Faces
    left_over_m: Floats
    """From those faces to the one seen."""
    beyond_edge_m: Floats


def departures(tracks: Tracks, gap: Gap, setting: Setting) -> Floats:
    """(n, 5), each view's shift and tilt from its track, less what all have in common."""
    own_m = gap.offset_m - tracks.faces.local(setting.shift_m)
    return np.concatenate([own_m, gap.turn_rad[:, :2]], axis=1)


def suspicion(tracks: Tracks, views: Views, departure: Floats) -> Floats:
    """Over 1 where a part may have moved. Creeping adds up, although the face follows it."""
    edge, turn = views.edge_sigma_m, views.turn_sigma_rad
    sigma = np.array([edge, edge, views.height_sigma_m, turn, turn]).T
    motions = tracks.motions
    # Error bounds allow for what all views share, which is no change. Their jitter is often less.
    jitter = np.sqrt(motions.jitter)
    usual = np.minimum(NOTICED_SIGMAS * sigma, NOTICED_JITTERS * jitter)
    change = np.abs(departure + motions.unchecked)
    # A face that turns about an edge also lifts its centre.
    change[:, 3:] *= change[:, 2:3] > MIN_LIFT_M
    change /= np.maximum(NOTICED, usual)
    return change.max(1) + 100 * (tracks.motions.watch > 0)


def follow(track: Tracks, view: Views, setting: Setting) -> Outcome:
    """Checks one track against its body, and moves it if it has moved."""
    anchor, motions = track.anchor[0], track.motions
    rest, first, survey, found = _surveyed(track, setting)
    # The anchor's own tilt holds against its body even if its pose was wrong.
    stood = found.face.moved(first.turn_rad * (1, 1, 0), np.zeros((1, 3)), np.zeros((1, 3)))
    fits = _fit(track, view, stood, found.covariance)

    looked = track.looks.kind_logits[0].argmax()
    cost = fits.misfit - np.log(np.maximum(kind_probabilities(track)[0], 0.05))
    best, second = np.argsort(cost)[:2]
    moved = _has_moved(best, fits, found, survey, motions)
    again = motions.suspected_kind[0] == best
    motions.suspected_kind[0] = best if moved else -1
    motions.watch[0] = max(motions.watch[0] - 1, moved and not motions.seen[0])
    if not again:
        motions.suspected_travel[0] = fits.travel[best]
    elif moved and cost[second] - cost[best] > CLEAR_MARGIN and _proves(track, fits, best, looked):
        anchor.samples.clear()
        motions.seen[0], motions.kind[0], motions.extremes[0] = True, best, 0.0

    if not (moved or motions.seen[0] or motions.travel[0]) and survey.face_remains(
        found.face, view.faces
    ):
        return Outcome.MISMEASURED
    outcome = Outcome.MOVED if moved else Outcome.STILL
    if not motions.seen[0]:
        # Until it is proven, only the motion that its looks promise is followed.
        small = abs(fits.travel[best] - motions.travel[0]) < MAX_UNPROVEN_STEP[best]
        believed = moved and best == looked and small
        motions.kind[0], motions.axis[0] = best, AXES[best]
        _move(track, rest, fits.travel[best] * believed, fits.sigma[best] * believed)
        return outcome
    kind = motions.kind[0]
    change, body_sigma = abs(fits.travel[kind] - motions.travel[0]), fits.body_sigma[kind]
    told_apart = body_sigma < MIN_TRAVEL[kind] or motions.watch[0] or change > 2 * fits.sigma[kind]
    if fits.misfit[kind] > MAX_MISFIT or not told_apart:
        return outcome
    if change > MIN_TRAVEL[kind]:
        motions.watch[0] = WATCH_SIGHTINGS
    _refine(track, view, stood, fits.travel[kind])
    _move(track, rest, fits.travel[kind], max(fits.sigma[kind], body_sigma))
    return Outcome.MOVED


def follow_undetected(track: Tracks, setting: Setting) -> None:
    """Moves on a part that is under way, if depth shows it a step further along its joint."""
    motions, kind = track.motions, track.motions.kind[0]
    rest, _, survey, found = _surveyed(track, setting)
    motions.watch[0] -= 1
    joint = LocalJoint(kind, motions.axis[0], motions.beyond_edge_m[0] * motions.seen[0])
    gauged = survey.gauge(found, joint, motions.travel[0] + MAX_UNPROVEN_STEP[kind] * _STEPS)
    if not (found.body_seen and gauged and gauged.share > MIN_GAUGED_SHARE):
        return
    if abs(gauged.travel - motions.travel[0]) > max(MIN_TRAVEL[kind], MIN_SIGMAS * gauged.sigma):
        motions.watch[0] = WATCH_SIGHTINGS
        _move(track, rest, gauged.travel, gauged.sigma)


def _surveyed(track: Tracks, setting: Setting) -> tuple[Faces, Gap, Survey, Found]:
    """The face at rest, its gap to the anchor's, and where this frame's depth has its body."""
    anchor, rest = track.anchor[0], track.moved(-track.motions.travel)
    first = gap_between(rest, anchor.face)
    survey = Survey(anchor, rest.shifted(rest.outer(first.offset_m)), setting.viewpoint)
    if len(setting.vacated):
        survey.leave_out(rest, setting.vacated)
    return rest, first, survey, survey.find_body(rest.shifted(setting.shift_m), setting.slack_m)


def _gauge(fits: _Fits, kind: int, survey: Survey, found: Found) -> bool:
    """Measures this kind's travel again, on the same points as at rest. A detection is rougher."""
    if kind > OUT or abs(fits.travel[kind]) < MIN_TRAVEL[kind] / 3:
        return False
    joint = LocalJoint(kind, AXES[kind], fits.beyond_edge_m[kind])
    gauged = survey.gauge(found, joint, fits.travel[kind, None])
    if not gauged or gauged.share < MIN_ON_FACE_SHARE:
        return False
    fits.travel[kind], fits.sigma[kind] = gauged.travel, gauged.sigma
    fits.faces[kind : kind + 1] = joint.moved(found.face, fits.travel[kind, None])
    return True


def _proves(track: Tracks, fits: _Fits, kind: int, looked: int) -> bool:
    """Whether a motion that was seen twice settles a joint that was not yet settled so."""
    motions, travel, sigma = track.motions, fits.travel[kind], fits.sigma[kind]
    news = not motions.seen[0] or motions.kind[0] != kind
    # A board held before a door looks like a drawer, but is not seen on its way there.
    under_way = abs(travel - motions.suspected_travel[0]) > max(MIN_TRAVEL[kind], 2 * sigma)
    credible = under_way or kind == looked or (HINGED[kind] and HINGED[looked])
    return bool(news and credible and abs(travel) > max(PROOF_TRAVEL[kind], PROOF_SIGMAS * sigma))


def _has_moved(kind: int, fits: _Fits, found: Found, survey: Survey, motions: Motions) -> bool:
    gauged = _gauge(fits, kind, survey, found)
    # Where every joint fits a detection as well as this one, none has moved.
    most = MAX_MISFIT if gauged else min(MAX_MISFIT, np.median(fits.misfit) - SLIGHT_MARGIN)
    far = abs(fits.travel[kind]) > max(MIN_TRAVEL[kind], MIN_SIGMAS * fits.sigma[kind])
    if not (found.body_seen and far and fits.misfit[kind] < most):
        return False
    # Depth has shown before that it left its place, where its inside may show by now.
    if gauged and motions.travel[0] and motions.kind[0] == kind:
        return True
    moved = fits.faces.row(kind)
    if not survey.face_went(found.face, moved):
        return False
    return survey.body_stayed(found.face, moved.shifted(fits.left_over_m[kind]))


def _move(track: Tracks, rest: Faces, travel: float, sigma: float) -> None:
    motions = track.motions
    motions.travel[0], motions.travel_sigma[0] = travel, sigma
    least, most = motions.extremes[0] * motions.seen[0]
    motions.extremes[0] = min(least, travel), max(most, travel)
    track.faces[:] = rest
    track.faces[:] = track.moved(motions.travel)


def _fit(track: Tracks, view: Views, stood: Faces, covariance: Floats) -> _Fits:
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
    misfit += MAX_MISFIT * HINGED * (np.abs(travel - track.motions.travel[0]) > MAX_JUMP_RAD)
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
    return _Fits(
        travel, sigma, body_variance**0.5, misfit, faces, faces.outer(gap.offset_m), beyond_m
    )


def _refine(track: Tracks, view: Views, stood: Faces, travel: float) -> None:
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
