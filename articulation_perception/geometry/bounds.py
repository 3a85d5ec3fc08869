"""Carries the errors of an outline and of its plane over to the joint."""

import numpy as np

from articulation_perception.contract import Opens
from articulation_perception.frame import Camera
from articulation_perception.geometry.outline import NEXT
from articulation_perception.geometry.plane import Plane
from articulation_perception.part import Part
from articulation_perception.sighting import Sighting

NINETY_PERCENT = 1.645
AXIS_FLOOR_RAD = 0.01
ORIGIN_FLOOR_M = 0.004


def error_bounds(
    camera: Camera, seen: Sighting, plane: Plane, opens: Opens, part: Part
) -> tuple[float, float]:
    """For the axis in radians and the origin in metres, before calibration."""
    corners_px = seen.outline_px
    edges_px = corners_px[NEXT] - corners_px
    across_px = edges_px[:, ::-1] * (1, -1) / (np.linalg.norm(edges_px, axis=1)[:, None] + 1e-9)
    middles_px = corners_px + edges_px / 2
    moved_px = middles_px + across_px * seen.edge_error_px[:, None]
    corners_m, middles_m, moved_m = plane.lift(
        camera.rays(np.array([corners_px, middles_px, moved_px]))
    )
    edge_errors_m = np.linalg.norm(moved_m - middles_m, axis=1)

    if opens is Opens.OUT:
        axis_rad = plane.normal_sigma_rad
    else:
        # A true rectangle lifted onto its true plane has square corners; any skew shows an error.
        edges_m = (corners_m[NEXT] - corners_m) @ part.box.rotation[:, :2]
        lengths_m = np.linalg.norm(edges_m, axis=1) + 1e-9
        weights = lengths_m**2 * ~seen.unseen_edges + 1e-12
        skews = edges_m[range(4), [1, 0, 1, 0]] / lengths_m
        turn_rad = np.sqrt(np.average(skews**2 + (edge_errors_m / lengths_m) ** 2, weights=weights))
        axis_rad = np.hypot(plane.normal_sigma_rad, turn_rad) / np.sqrt(2)

    if opens in (Opens.OUT, Opens.SLIDE):
        origin_m = np.hypot(edge_errors_m.mean(), plane.depth_sigma_m(part.box.face_center_m))
    else:
        origin_m = np.hypot(edge_errors_m[opens], plane.depth_sigma_m(middles_m[opens]))
    return (
        NINETY_PERCENT * float(np.hypot(axis_rad, AXIS_FLOOR_RAD)),
        NINETY_PERCENT * float(np.hypot(origin_m, ORIGIN_FLOOR_M)),
    )
