"""Which parts seem to have moved, and so are worth the time that a check takes."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.tracking.faces import Gap
from articulation_perception.tracking.tracks import Motions, Tracks
from articulation_perception.tracking.views import Views

NOTICED = np.array([0.02, 0.02, 0.008, 0.03, 0.03])
"""The least shift and tilt that is worth a check."""
NOTICED_SIGMAS = np.array([3, 3, 1.5, 2, 2])
NOTICED_JITTERS = 3.0
MIN_LIFT_M, PLAIN_TILT_RAD = 0.004, 0.05
JITTER_GAIN = 0.25


def departures(tracks: Tracks, gap: Gap, shift_m: Floats) -> Floats:
    """(n, 5), each view's shift and tilt from its track, less what all have in common."""
    own_m = gap.offset_m - tracks.faces.local(shift_m)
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
    # A face that turns about an edge also lifts its centre, which noise in its tilt does not.
    change[:, 3:] *= (change[:, 2:3] > MIN_LIFT_M) | (change[:, 3:] > PLAIN_TILT_RAD)
    change /= np.maximum(NOTICED, usual)
    return change.max(1) + 100 * ((motions.watch > 0) | motions.unexplained | motions.lost)


def note_jitter(motions: Motions, departure: Floats) -> None:
    """One view can only raise it so far, or the start of a motion would hide the rest."""
    squared = np.minimum(departure**2, NOTICED_JITTERS**2 * motions.jitter + 1e-6)
    motions.jitter += JITTER_GAIN * (squared - motions.jitter)
