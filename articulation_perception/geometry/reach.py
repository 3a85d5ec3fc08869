"""How far a piece of furniture reaches behind its front, where depth shows its top or a side."""

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.geometry.cloud import in_frame
from articulation_perception.part import Box

CARCASS_M = 0.07
"""A top or side lies at most this far beyond the fronts."""
CLEARANCE_M = 0.1
"""Above the lowest front; lower points may be floor."""
STEP_M = 0.04
PLAUSIBLE_REACH_M = (0.16, 0.85)
MIN_POINTS_A_STEP = 2


def measured_reach_m(points_m: Floats, body: Box) -> float | None:
    """None if no surface runs back from the front, or if it never ends, as a wall beside it."""
    x, y, z = in_frame(points_m, body.rotation, body.face_center_m)
    half_x, half_y = body.size_m[:2] / 2
    within = (np.abs(x) < half_x + CARCASS_M) & (y < half_y + CARCASS_M) & (z < 0)
    behind_m = -z[within & (y > min(CLEARANCE_M - half_y, 0))]
    steps = int(PLAUSIBLE_REACH_M[1] / STEP_M) + 2
    seen = (
        np.bincount((behind_m / STEP_M).astype(int), minlength=steps)[:steps] >= MIN_POINTS_A_STEP
    )
    gaps = np.flatnonzero(~seen[:-1] & ~seen[1:])
    if not len(gaps) or gaps[0] * STEP_M < PLAUSIBLE_REACH_M[0]:
        return None
    return float(behind_m[behind_m < gaps[0] * STEP_M].max())
