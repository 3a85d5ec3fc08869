"""The seven ways in which a face can open, in its own axes.

0 to 3 turn about that edge, toward the front. The others slide: out of the face, along x, along y.
"""

from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.geometry.face import THICKNESS_M, motion_in_face
from articulation_perception.tracking.faces import OUTWARD, Faces

OUT, ALONG_X, ALONG_Y = 4, 5, 6
KINDS = np.arange(7)
HINGED = KINDS < OUT
FLAP = HINGED & (KINDS % 2 == 0)
"""Hinged at the top or the bottom."""
AXES = np.array(
    [motion_in_face(Opens(kind), np.ones(3), True)[0] for kind in range(ALONG_Y)] + [(0, 1, 0)]
)
TO_HINGE = np.concatenate([OUTWARD, np.zeros((3, 3))])
FRONT_M = np.array([0, 0, THICKNESS_M / 2])
PIN_SIGMA_M, UNSEEN_PIN_SIGMA_M = 0.015, 0.5
"""How far a hinge may be from the face's edge."""
MIN_TRAVEL = np.where(HINGED, np.radians(2.5), 0.01)
"""That counts as a motion, in radians or metres."""


def origins_m(faces: Faces, kind: Array, beyond_edge_m: Floats) -> Floats:
    """Local: the middle of the hinge, or of a face that slides."""
    origin_m = TO_HINGE[kind] + FRONT_M
    origin_m[:, :2] *= faces.half_m + beyond_edge_m[:, None]
    return origin_m


def travelled(
    faces: Faces, kind: Array, axis: Floats, beyond_edge_m: Floats, travel: Floats
) -> Faces:
    """The faces after their joints have moved on by `travel`."""
    step, hinged = axis * travel[:, None], HINGED[kind, None]
    return faces.moved(step * hinged, origins_m(faces, kind, beyond_edge_m), step * ~hinged)


class LocalJoint(NamedTuple):
    """Of one face."""

    kind: int
    axis: Floats
    beyond_edge_m: float

    def origin_m(self, face: Faces) -> Floats:
        return origins_m(face, np.array([self.kind]), np.array([self.beyond_edge_m]))[0]

    def moved(self, face: Faces, travels: Floats) -> Faces:
        """The face after each of these travels."""
        each = np.zeros(len(travels), int)
        return travelled(
            face[each], each + self.kind, self.axis, each + self.beyond_edge_m, travels
        )
