"""Carries the errors of outlines and of their planes over to the joints."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.frame import Camera
from articulation_perception.geometry.outline import NEXT
from articulation_perception.geometry.plane import Plane
from articulation_perception.geometry.vectors import dot, length
from articulation_perception.part import Box
from articulation_perception.sighting import Sightings

NINETY_PERCENT = 1.645
AXIS_FLOOR_RAD = 0.01
ORIGIN_FLOOR_M = 0.004


def error_bounds(
    camera: Camera, seen: Sightings, planes: Plane, opens: Array, boxes: Box
) -> tuple[Floats, Floats]:
    """For the axes in radians and the origins in metres, before calibration."""
    corners_px = seen.outline_px
    edges_px = corners_px[:, NEXT] - corners_px
    across_px = edges_px[..., ::-1] * (1, -1) / (length(edges_px)[..., None] + 1e-9)
    middles_px = corners_px + edges_px / 2
    moved_px = middles_px + across_px * seen.edge_error_px[..., None]
    corners_m, middles_m, moved_m = planes.lift(
        camera.rays(np.array([corners_px, middles_px, moved_px]))
    )
    edge_errors_m = length(moved_m - middles_m)

    # A true rectangle lifted onto its true plane has square corners; any skew shows an error.
    edges_m = (corners_m[:, NEXT] - corners_m) @ boxes.rotation[..., :2]
    lengths_m = length(edges_m) + 1e-9
    weights = lengths_m**2 * ~seen.unseen_edges + 1e-12
    turns = (edges_m[:, [0, 1, 2, 3], [1, 0, 1, 0]] ** 2 + edge_errors_m**2) / lengths_m**2
    tilt_rad = planes.normal_sigma_rad
    in_plane_rad = np.sqrt((tilt_rad**2 + dot(turns, weights) / weights.sum(1)) / 2)
    axis_rad = np.where(opens == Opens.OUT, tilt_rad, in_plane_rad)

    # A hinge lies on its edge, and a slide's origin amid all four.
    shares = np.vstack([np.eye(4), np.full((2, 4), 0.25)])[opens]
    depth_sigma_m = planes.depth_sigma_m(shares[:, None] @ middles_m)[:, 0]
    origin_m = np.hypot(dot(shares, edge_errors_m), depth_sigma_m)
    return (
        NINETY_PERCENT * np.hypot(axis_rad, AXIS_FLOOR_RAD),
        NINETY_PERCENT * np.hypot(origin_m, ORIGIN_FLOOR_M),
    )
