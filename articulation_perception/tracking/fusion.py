"""Adds a view of each track to it: its face, and its handle."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import rotations
from articulation_perception.tracking.faces import OPPOSITE, OUTWARD, Faces, Gap, offsets_m
from articulation_perception.tracking.tracks import EDGES, HEIGHT, TURN, Spread, Tracks
from articulation_perception.tracking.views import Views

POSE_SIGMA = np.array([0.004] * 5 + [0.004] * 3)
"""The least that the camera's pose adds to a view's errors, in metres and radians."""
WANDER = np.array([0.0005] * 5 + [0.0003] * 3)
"""From one sighting to the next, so that old views fade."""
ASTRAY = np.array([0.04] * 5 + [0.1] * 3)
"""A face that sighting after sighting puts this far off is there: the fixed frame has jumped."""
ASTRAY_GAIN, CATCH_UP = 0.25, 0.4
MIN_HALF_M = 0.005
PER_POSE_SIGMA = np.array([2.0] * 5 + [1.0] * 3)
"""Poses err alike for many frames, so their error counts double."""
SELF_DOUBT = np.array([0.0] * 5 + [3.0] * 3)
"""The first views of a small face may be tilted far more than they claim, and be the outliers."""
CLEARLY_OFF_M, MAX_EDGE_VOTES = 0.02, 4
OTHER_HANDLE_M = 0.06
MAX_HANDLE_VOTES = 8
MEMORY = 0.97
"""Of a mean's weight, from one sighting to the next."""


def fuse(tracks: Tracks, views: Views, gap: Gap, shift_m: Floats, pose_sigma_m: float) -> None:
    """All of this frame's views are off by `shift_m`, and frames usually by `pose_sigma_m`."""
    faces, spread = tracks.faces, tracks.spread
    spread.best_edge_sigma_m = np.minimum(spread.best_edge_sigma_m, views.edge_sigma_m)
    spread.best_turn_sigma_rad = np.minimum(spread.best_turn_sigma_rad, views.turn_sigma_rad)
    sigma, innovation = np.empty((2, len(faces), 8))
    sigma[:, EDGES], innovation[:, EDGES] = views.edge_sigma_m[:, None], gap.edges_m
    sigma[:, HEIGHT], innovation[:, HEIGHT] = views.edge_sigma_m, gap.height_m
    sigma[:, TURN], innovation[:, TURN] = views.turn_sigma_rad[:, None], gap.turn_rad
    own_m = gap.edges_m - faces.local(shift_m) @ OUTWARD.T
    measured = np.ones(sigma.shape, bool)
    measured[:, EDGES], anew, forgotten = _edges_measured(tracks, gap, own_m, sigma[:, EDGES])
    spread.variance[:, EDGES][forgotten] = 1e6
    step = _filter(spread, innovation, sigma, measured, pose_sigma_m)

    # An edge that was not measured moves with the opposite one, and is at least where it was seen.
    edges_m = step[:, EDGES]
    moved_m = offsets_m(edges_m, gap.shared, step[:, HEIGHT])
    edges_m = np.where(measured[:, EDGES], edges_m, -(edges_m * gap.shared)[:, OPPOSITE])
    never_seen = (faces.sight == 0) & ~anew
    edges_m = np.where(never_seen, np.maximum(edges_m, own_m), edges_m)
    center_m = edges_m @ OUTWARD / 2
    center_m[:, 2] = step[:, HEIGHT]

    _fuse_handle(tracks, views, gap)
    tracks.grips.shape[:, :2] += (moved_m - center_m)[:, :2]
    tracks.motions.unchecked += np.concatenate([moved_m, step[:, TURN][:, :2]], axis=1)
    tracks.faces = Faces(
        faces.center_m + faces.outer(center_m),
        faces.rotation @ rotations(step[:, TURN]),
        np.maximum(faces.half_m + edges_m @ np.abs(OUTWARD[:, :2]) / 2, MIN_HALF_M),
        np.where(anew, gap.sight, faces.sight),
    )


def gains(old_weight: Floats, weight: Floats | Array) -> Floats:
    """How far a fading mean moves toward a new value. Adds `weight` to `old_weight`, in place."""
    old_weight *= np.where(weight > 0, MEMORY, 1.0)
    old_weight += weight
    return weight / (old_weight + 1e-12)


def _edges_measured(
    tracks: Tracks, gap: Gap, own_m: Floats, sigma_m: Floats
) -> tuple[Array, Array, Array]:
    """The edges that these views measure, that take their sight, and that forget their place.

    Whatever was seen of a face lies within it. So a view with a cut or hidden edge can still push
    it outward, and outvote views that claimed to see the edge further in.
    """
    known, spread = tracks.faces.sight, tracks.spread
    if gap.shared.all():
        spread.edge_votes = np.minimum(spread.edge_votes + 1, MAX_EDGE_VOTES)
        return gap.shared, ~gap.shared, ~gap.shared
    clearly_m, better = CLEARLY_OFF_M + 2 * sigma_m, gap.sight > known
    out_m = np.minimum(own_m + (own_m * gap.shared)[:, OPPOSITE], own_m) * (gap.sight < known)
    against = (out_m > clearly_m) | better & (own_m < -clearly_m)
    votes = np.minimum(spread.edge_votes + (gap.sight == known) - against, MAX_EDGE_VOTES)
    anew = np.where(against, votes <= 0, better)
    spread.edge_votes = np.where(anew, 1, votes)
    # What stands before an edge often only touches it, as a worktop does.
    agrees = (gap.sight * known > 0) & (np.abs(own_m) < 2 * np.minimum(sigma_m, CLEARLY_OFF_M))
    return gap.shared | anew | agrees | (out_m > sigma_m), anew, anew & ~agrees


def _filter(
    spread: Spread, innovation: Floats, sigma: Floats, measured: Array, pose_sigma_m: float
) -> Floats:
    """A Kalman step for each component, which heeds an outlier only when it keeps coming."""
    noise, squared = sigma**2 + POSE_SIGMA**2, innovation**2
    far = np.maximum(ASTRAY, 3 * np.sqrt(noise))
    known = measured & (spread.variance < 1)
    spread.astray += known * ASTRAY_GAIN * (np.clip(innovation / far, -1, 1) - spread.astray)
    lasting = np.maximum(2 * np.abs(spread.astray) - 1, 0)
    spread.lag = np.where(known, lasting * np.abs(innovation), spread.lag)
    variance = spread.variance + WANDER**2 + known * (CATCH_UP * spread.lag) ** 2
    noise += (1 - lasting) * (pose_sigma_m * PER_POSE_SIGMA) ** 2
    # What the track's own uncertainty does not explain makes a view count for less.
    surprise = (1 - lasting) * np.maximum(squared - 4 * variance, 0) / 4
    variance += known * surprise * SELF_DOUBT * (variance / (variance + noise)) ** 2
    gain = measured * variance / (variance + noise + surprise)
    spread.variance = (1 - gain) * variance
    return gain * innovation


def _fuse_handle(tracks: Tracks, views: Views, gap: Gap) -> None:
    """Of two handles, the one seen more often is kept: their mean would be neither."""
    faces, grips, seen = tracks.faces, tracks.grips, views.grip_length_m > 0
    x_m, y_m, _ = (faces.local(views.handle_m - faces.center_m) - gap.offset_m).T
    x, y, _ = faces.local(views.grip).T
    shape = np.array([x_m, y_m, views.standoff_m, views.grip_length_m, x * x - y * y, 2 * x * y]).T
    side = np.where(gap.from_behind, -1.0, 1.0)
    # Views agree on a long bar's line, but not on where its middle is.
    off_m = ((shape - grips.shape)[:, :2] @ (1, 1j)) * np.exp(-1j * np.arctan2(y, x))
    half_length_m = np.maximum(shape[:, 3], grips.shape[:, 3]) / 2
    apart_m = np.hypot(np.maximum(np.abs(off_m.real) - half_length_m, 0), off_m.imag)
    grips.sightings += seen
    same = (apart_m < OTHER_HANDLE_M) & (side == grips.side)
    votes = np.minimum(grips.votes + seen * np.where(same, 1, -1), MAX_HANDLE_VOTES)
    replaced = votes < 0
    grips.votes, grips.side = np.abs(votes), np.where(replaced, side, grips.side)
    grips.weight *= ~replaced
    gain = gains(grips.weight, (seen & (same | replaced)) / views.edge_sigma_m**2)
    grips.shape += gain[:, None] * (shape - grips.shape)
