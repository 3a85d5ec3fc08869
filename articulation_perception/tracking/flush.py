"""How far a part stands open, by the closed parts beside it.

The detector measures that against whatever depth shows around the part, which may be an open
neighbour or the carcass behind the fronts. Closed neighbours show where the front truly is.
"""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.face import THICKNESS_M
from articulation_perception.geometry.position import (
    CLOSED_ERROR_M,
    CLOSED_ERROR_RAD,
    GUESS_ERROR_M,
    GUESS_ERROR_RAD,
    MEASURED_ERROR_RAD,
)
from articulation_perception.geometry.vectors import cross, dot, length
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.kinds import FRONT_M
from articulation_perception.tracking.views import Views

MAX_GAP_M = 0.08
MAX_OFF_FRONT_M = 0.04
"""For a hinge."""
PARALLEL = 0.98
SHUT_M, SHUT_RAD = THICKNESS_M + CLOSED_ERROR_M, MEASURED_ERROR_RAD
"""A part that seems open by less is closed, as most are: a front may lie on its carcass."""
ERROR_M, ERROR_RAD = 1.5 * CLOSED_ERROR_M, 1.5 * CLOSED_ERROR_RAD


def remeasure(views: Views, known_open: Array) -> None:
    """Corrects the position of each view that looks open, and its error."""
    looks_open = views.position > 0
    if not looks_open.any():
        return
    closed = views.faces[~(looks_open | known_open)]
    for i in np.flatnonzero(looks_open).tolist():
        view = views.row(i)
        if view.hinged[0]:
            found, shut, doubt, error = _swings(view, closed), SHUT_RAD, GUESS_ERROR_RAD, ERROR_RAD
        else:
            found, shut, doubt, error = _travels(view, closed), SHUT_M, GUESS_ERROR_M, ERROR_M
        if (np.abs(found) < error).any():
            view.position[0], view.position_error[0] = 0.0, error / 1.5
        elif len(near := found[np.abs(found - view.position) < doubt]):
            # A neighbour may be ajar itself.
            view.position[0], view.position_error[0] = near.max(), error
        view.position *= view.position > shut


def _travels(view: Views, closed: Faces) -> Floats:
    """How far a drawer stands before each neighbour."""
    face = view.faces
    local_m = closed.local(face.center_m[0] - closed.center_m)
    beside = (np.abs(local_m[:, :2]) < closed.half_m + face.half_m + MAX_GAP_M).all(1)
    if abs(view.axis[0] @ face.normal[0]) < PARALLEL:
        return np.empty(0)
    return local_m[beside & (closed.normal @ face.normal[0] > PARALLEL), 2]


def _swings(view: Views, closed: Faces) -> Floats:
    """The angles of a door from the neighbours that its hinge runs along."""
    face, axis, hinge_m = view.faces, view.axis[0], view.origin_m[0]
    local_m = np.abs(closed.local(hinge_m - closed.center_m) - FRONT_M)
    beside = (local_m[:, :2] < closed.half_m + 2 * face.half_m + MAX_GAP_M).all(1)
    beside &= (local_m[:, 2] < MAX_OFF_FRONT_M) & (length(cross(closed.normal, axis)) > PARALLEL)
    normals, outward = closed.normal[beside], face.center_m[0] + face.outer(FRONT_M)[0] - hinge_m
    return np.arctan2(normals @ outward, dot(cross(normals, axis), outward))
