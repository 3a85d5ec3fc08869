"""Motion as evidence: whether a part has moved against its body, how, and how far."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.tracking.anchor import MIN_ON_FACE_SHARE, Found, Survey
from articulation_perception.tracking.faces import Faces, Gap, gap_between
from articulation_perception.tracking.joint_fit import MAX_MISFIT, Fits, fit_kinds, refine_joint
from articulation_perception.tracking.kinds import AXES, HINGED, KINDS, MIN_TRAVEL, OUT, LocalJoint
from articulation_perception.tracking.looks import kind_probabilities
from articulation_perception.tracking.tracks import Motions, Tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import Views

# For each kind, in radians or metres:
PROOF_TRAVEL = np.where(HINGED, np.radians(7), 0.025)
"""From which motion overrules looks."""
MAX_UNPROVEN_STEP = np.where(HINGED, np.radians(20), 0.1)

MIN_SIGMAS, PROOF_SIGMAS = np.where(KINDS == OUT, 3.0, 2.5), 4.0
"""An error in the body's depth looks just like a drawer's travel."""
AT_ONCE_SIGMAS = 4.5
"""Depth errs in patches as large as a face. A smaller start of a motion must be seen twice."""
SLIGHT_MARGIN, CLEAR_MARGIN = 2.0, 6.0
"""Of one kind's misfit below another's."""
WATCH_SIGHTINGS = 5
MIN_GAUGED_SHARE, MIN_PROVEN_SHARE = 0.6, 0.4
"""Of a face's points, to follow it where it was not detected; and once its joint is proven."""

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
    pose_sigma_m: float
    """Of such shifts lately, along one axis."""
    vacated: Faces
    """The resting places of the parts that have moved."""


def follow(track: Tracks, view: Views, setting: Setting) -> Outcome:
    """Checks one track against its body, and moves it if it has moved."""
    anchor, motions = track.anchor[0], track.motions
    rest, first, survey, found = _surveyed(track, setting)
    # The anchor's own tilt holds against its body even if its pose was wrong.
    stood = found.face.moved(first.turn_rad * (1, 1, 0), np.zeros((1, 3)), np.zeros((1, 3)))
    fits = fit_kinds(track, view, stood, found.covariance)

    looked = track.looks.kind_logits[0].argmax()
    cost = fits.misfit - np.log(np.maximum(kind_probabilities(track)[0], 0.05))
    best, second = np.argsort(cost)[:2]
    # One ambiguous view does not take back the motion that is being followed.
    if motions.travel[0] and second == motions.kind[0] and cost[second] - cost[best] < CLEAR_MARGIN:
        best, second = second, best
    gauged = _gauge(fits, best, survey, found)
    moved = _has_moved(best, fits, found, survey, motions, gauged)
    again = motions.suspected_kind[0] == best
    motions.suspected_kind[0] = best if moved else -1
    motions.watch[0] = max(motions.watch[0] - 1, moved and not motions.seen[0])
    if not again:
        motions.suspected_travel[0] = fits.travel[best]
    elif moved and cost[second] - cost[best] > CLEAR_MARGIN and _proves(track, fits, best, looked):
        anchor.samples.clear()
        motions.seen[0], motions.kind[0], motions.extremes[0] = True, best, 0.0

    at_rest = not (moved or motions.seen[0] or motions.travel[0])
    if at_rest and survey.face_remains(found.face, view.faces):
        return Outcome.MISMEASURED
    outcome = Outcome.MOVED if moved else Outcome.STILL
    if not motions.seen[0]:
        # Until it is proven, only the motion that its looks promise is followed.
        small = abs(fits.travel[best] - motions.travel[0]) < MAX_UNPROVEN_STEP[best]
        clear = again or abs(fits.travel[best]) > AT_ONCE_SIGMAS * fits.sigma[best]
        believed = moved and clear and best == looked and small and (gauged or best > OUT)
        motions.kind[0], motions.axis[0] = best, AXES[best]
        _move(track, rest, fits.travel[best] * believed, fits.sigma[best] * believed)
        return outcome
    kind = motions.kind[0]
    change, body_sigma = abs(fits.travel[kind] - motions.travel[0]), fits.body_sigma[kind]
    watched = motions.watch[0] or motions.lost[0]
    told_apart = body_sigma < MIN_TRAVEL[kind] or watched or change > 2 * fits.sigma[kind]
    if fits.misfit[kind] > MAX_MISFIT:
        _lose(motions)
        # Until another joint is proven instead, a face that only that one reaches is another's.
        return Outcome.MISMEASURED if moved else Outcome.STILL
    if not told_apart:
        return outcome
    if change > MIN_TRAVEL[kind]:
        motions.watch[0] = WATCH_SIGHTINGS
    refine_joint(track, view, stood, fits.travel[kind])
    _move(track, rest, fits.travel[kind], max(fits.sigma[kind], body_sigma))
    return Outcome.MOVED


def suspect_undetected(track: Tracks, setting: Setting) -> None:
    """Starts to watch a still part, if depth shows it a step out on a joint of its type.

    A gripper on its handle often hides a part from the detector just as it begins to move.
    """
    motions, looked = track.motions, track.looks.kind_logits[0].argmax()
    _, _, survey, found = _surveyed(track, setting)
    if not found.body_seen:
        return
    best = MIN_GAUGED_SHARE
    for kind in dict.fromkeys([looked, *KINDS[HINGED & HINGED[looked]]]):
        joint = LocalJoint(kind, AXES[kind], 0.0)
        gauged = survey.gauge(found, joint, MAX_UNPROVEN_STEP[kind] * _STEPS)
        if not gauged or gauged.share <= best:
            continue
        if abs(gauged.travel) < max(MIN_TRAVEL[kind], AT_ONCE_SIGMAS * gauged.sigma):
            return
        moved = joint.moved(found.face, np.array([gauged.travel]))
        if survey.face_went(found.face, moved) and survey.body_stayed(found.face, moved):
            best, motions.suspected_travel[0] = gauged.share, gauged.travel
            motions.suspected_kind[0] = motions.kind[0] = kind
            motions.axis[0], motions.watch[0] = joint.axis, WATCH_SIGHTINGS


def follow_undetected(track: Tracks, setting: Setting) -> None:
    """Moves on a part that is under way, if depth shows it a step further along its joint.

    Far enough out, that proves the joint as a second sighting would.
    """
    motions, kind = track.motions, track.motions.kind[0]
    rest, _, survey, found = _surveyed(track, setting)
    motions.watch[0] -= 1
    joint = LocalJoint(kind, motions.axis[0], motions.beyond_edge_m[0] * motions.seen[0])
    last = motions.suspected_travel[0] if motions.unexplained[0] else motions.travel[0]
    gauged = survey.gauge(found, joint, last + MAX_UNPROVEN_STEP[kind] * _STEPS)
    least = MIN_PROVEN_SHARE if motions.seen[0] else MIN_GAUGED_SHARE
    if not (found.body_seen and gauged and gauged.share > least):
        _lose(motions)
        return
    travel, sigma, _ = gauged
    motions.travel_sigma[0] = min(motions.travel_sigma[0], sigma)
    if abs(travel - last) < max(MIN_TRAVEL[kind], MIN_SIGMAS[kind] * sigma * ~motions.seen[0]):
        return
    motions.watch[0] = WATCH_SIGHTINGS
    # Something that comes toward a face looks like that face closing.
    far = abs(travel) > max(PROOF_TRAVEL[kind], PROOF_SIGMAS * sigma, abs(last))
    if far and not motions.seen[0] and survey.tells_joints_apart(rest, joint, travel):
        motions.seen[0], motions.extremes[0] = True, 0.0
    if motions.unexplained[0] and not motions.seen[0]:
        motions.suspected_travel[0] = travel
    else:
        _move(track, rest, travel, sigma)


def _surveyed(track: Tracks, setting: Setting) -> tuple[Faces, Gap, Survey, Found]:
    """The face at rest, its gap to the anchor's, and where this frame's depth has its body."""
    anchor, rest = track.anchor[0], track.moved(-track.motions.travel)
    first = gap_between(rest, anchor.face)
    survey = Survey(anchor, rest.shifted(rest.outer(first.offset_m)), setting.viewpoint)
    if len(setting.vacated):
        survey.leave_out(rest, setting.vacated)
    return rest, first, survey, survey.find_body(rest.shifted(setting.shift_m), setting.slack_m)


def _gauge(fits: Fits, kind: int, survey: Survey, found: Found) -> bool:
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


def _proves(track: Tracks, fits: Fits, kind: int, looked: int) -> bool:
    """Whether a motion that was seen twice settles a joint that was not yet settled so."""
    motions, travel, sigma = track.motions, fits.travel[kind], fits.sigma[kind]
    news = not motions.seen[0] or motions.kind[0] != kind
    # An arm before a door can look like a drawer, or with the door's other half like a door ajar.
    # But it is not seen on its way there.
    under_way = abs(travel - motions.suspected_travel[0]) > max(MIN_TRAVEL[kind], 2 * sigma)
    # And what looks like no drawer does not sink into its body.
    credible = kind == looked or (under_way and not (kind == OUT and travel < 0))
    return bool(news and credible and abs(travel) > max(PROOF_TRAVEL[kind], PROOF_SIGMAS * sigma))


def _has_moved(
    kind: int, fits: Fits, found: Found, survey: Survey, motions: Motions, gauged: bool
) -> bool:
    # Where every joint fits a detection as well as this one, none has moved.
    most = MAX_MISFIT if gauged else min(MAX_MISFIT, np.median(fits.misfit) - SLIGHT_MARGIN)
    far = abs(fits.travel[kind]) > max(MIN_TRAVEL[kind], MIN_SIGMAS[kind] * fits.sigma[kind])
    if not (found.body_seen and far and fits.misfit[kind] < most):
        return False
    # Depth has shown before that it left its place, where its inside may show by now.
    if gauged and motions.travel[0] and motions.kind[0] == kind:
        return True
    moved = fits.faces.row(kind)
    if not survey.face_went(found.face, moved):
        return False
    return survey.body_stayed(found.face, moved.shifted(fits.left_over_m[kind]))


def _lose(motions: Motions) -> None:
    """A part that is not found on its joint may have gone on unseen, or have another joint."""
    motions.travel_sigma[0] += MIN_TRAVEL[motions.kind[0]] * ~motions.lost[0]


def _move(track: Tracks, rest: Faces, travel: float, sigma: float) -> None:
    motions = track.motions
    motions.travel[0], motions.travel_sigma[0] = travel, sigma
    least, most = motions.extremes[0] * motions.seen[0]
    motions.extremes[0] = min(least, travel), max(most, travel)
    track.faces[:] = rest
    track.faces[:] = track.moved(motions.travel)
