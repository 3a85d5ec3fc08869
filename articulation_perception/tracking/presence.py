"""Whether parts that a frame did not show should have been seen, and are still there."""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.geometry.vectors import dot, length
from articulation_perception.tracking.faces import Faces
from articulation_perception.tracking.viewpoint import Viewpoint, depth_sigma_m

MAX_DISTANCE_M = 4.0
MIN_FACING = 0.3
MIN_PICTURE_SHARE = 0.006
IN_PLACE_M = 0.05
MIN_POINTS_IN_PLACE = 4
LIFTED_M = (0.005, 0.25)
MISSED, GONE = 0.3, 1.0
"""The evidence that a part loses when depth still shows its face, and when it shows through."""

_POINTS = 0.8 * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])


class Missing(NamedTuple):
    """What depth says of each face that the detector did not find."""

    loss: Floats
    """Of evidence; 0 if it is hidden, or too small or oblique to be detected."""
    displaced: Array
    """Something else is in its place."""
    lifted: Array
    """Something is just before its place, as the face would be if it had begun to open."""


def mistaken_for(known: Faces, seen: Faces, viewpoint: Viewpoint) -> Array:
    """Which seen faces cover a known one in the picture, off the plane in which depth shows it.

    The detector has found that part, and measured it on something else.
    """
    if not (covers := _hit(known, seen, viewpoint.eye_m)).any():
        return np.zeros(len(seen), bool)
    covers &= _hit(seen, known, viewpoint.eye_m).T
    heights_m = viewpoint.heights_m(known, known.points_m(_POINTS))
    in_place = (np.abs(heights_m) < IN_PLACE_M / 2).sum(1) >= MIN_POINTS_IN_PLACE
    off_m = dot(seen.center_m - known.center_m[:, None], known.normal[:, None])
    return (covers & in_place[:, None] & (np.abs(off_m) > IN_PLACE_M)).any(0)


def _hit(faces: Faces, others: Faces, eye_m: Floats) -> Array:
    """(faces, others), whether the line of sight through the other's centre meets the face."""
    start_m, steps_m = (
        faces.local(eye_m - faces.center_m)[:, None],
        (others.center_m - eye_m) @ faces.rotation,
    )
    crossing_m = start_m[..., :2] * steps_m[..., 2:] - steps_m[..., :2] * start_m[..., 2:]
    within = np.abs(crossing_m) < faces.half_m[:, None] * np.abs(steps_m[..., 2:])
    return within[..., 0] & within[..., 1]


def look_for(faces: Faces, viewpoint: Viewpoint) -> Missing:
    camera, sight_m = viewpoint.frame.camera, faces.center_m - viewpoint.eye_m
    distance_m = length(sight_m) + 1e-9
    facing = np.abs((sight_m * faces.normal).sum(1)) / distance_m
    heights_m = viewpoint.heights_m(faces, faces.points_m(_POINTS))
    sigma_m = depth_sigma_m(distance_m)[:, None]
    tolerance_m = IN_PLACE_M + 3 * sigma_m
    measured = np.isfinite(heights_m).sum(1)
    in_place = (np.abs(heights_m) < tolerance_m).sum(1)
    behind = (heights_m < -tolerance_m).sum(1)
    area_px = 4 * faces.half_m.prod(1) * facing * camera.fx * camera.fy / distance_m**2
    detectable = area_px > MIN_PICTURE_SHARE * camera.width * camera.height
    loss = np.where(behind >= np.maximum(4, 0.6 * measured), GONE, MISSED * (in_place >= 8))
    loss *= (distance_m < MAX_DISTANCE_M) & (facing > MIN_FACING) & (detectable | (loss == GONE))
    lifted = (heights_m > LIFTED_M[0] + 2 * sigma_m) & (heights_m < LIFTED_M[1])
    displaced = (measured > 2) & (in_place < 0.7 * measured)
    return Missing(loss, displaced, lifted.sum(1) >= MIN_POINTS_IN_PLACE)
