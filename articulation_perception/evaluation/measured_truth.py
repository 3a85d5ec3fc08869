"""True joints for labelled outlines, from the planes that the frame's own depth shows."""

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Opens
from articulation_perception.evaluation.matching import area
from articulation_perception.evaluation.truth import TruePart, Truth
from articulation_perception.frame import Frame
from articulation_perception.geometry import outline
from articulation_perception.geometry.face import face_points_px
from articulation_perception.geometry.plane import Plane, fit_planes, sample_depth
from articulation_perception.geometry.vectors import dot, length, unit
from articulation_perception.io.labels import Labels, PartLabel
from articulation_perception.joint import JointType

MIN_AREA = 0.004
"""Of the picture."""
MAX_DISTANCE_M = 4.0
MIN_SHARE_ON_PLANE = 0.7
MAX_CORNER_COSINE = 0.17
"""Ten degrees from square."""
MAX_SIDE_M, MAX_CABINET_SIDE_M = 2.6, 1.3


def measured_truth(frame: Frame, labels: Labels) -> Truth:
    """Small and far parts are ignored. One whose depth is no rectangle has no known joint."""
    size = (frame.camera.width, frame.camera.height)
    min_area_px = MIN_AREA * size[0] * size[1]
    parts, ignore_px = [], list(labels.ignore_px)
    for part in labels.parts:
        bounds_px = outline.bounds_px(part.outline_px, *size)
        rays, depth_m, valid = sample_depth(frame, face_points_px(part.outline_px[None]))
        far = valid.any() and np.median(depth_m[valid]) > MAX_DISTANCE_M
        if far or area(bounds_px) < min_area_px:
            ignore_px.append(bounds_px)
            continue
        fit = fit_planes(rays, depth_m, valid)
        flat = fit.on_plane.sum() > MIN_SHARE_ON_PLANE * valid.sum()
        parts.append(_true_part(frame, part, bounds_px, fit.plane[0] if flat else None))
    return Truth(tuple(parts), tuple(ignore_px), min_area_px)


def _true_part(frame: Frame, part: PartLabel, bounds_px: Floats, plane: Plane | None) -> TruePart:
    camera, opens = frame.camera, part.opens
    hinge_edge = int(opens) if opens is not None and opens < Opens.OUT else None
    unseen = outline.edges_out_of_view(part.outline_px, camera.width, camera.height, 3.0)
    axis = origin_m = handle_depth_m = None
    signed = False
    if plane and _is_rectangle(corners_m := plane.lift(camera.rays(part.outline_px)), unseen):
        edges_m = corners_m[outline.NEXT] - corners_m
        if opens is Opens.OUT:
            axis, signed = plane.normal, True
        elif hinge_edge is not None and not unseen[hinge_edge]:
            axis = -unit(edges_m[hinge_edge])
            origin_m = corners_m[hinge_edge] + edges_m[hinge_edge] / 2
            # A room door may swing either way, and an open one may show its inner face.
            cabinet = length(edges_m).max() < MAX_CABINET_SIDE_M and not unseen.any()
            signed = bool(cabinet and not part.open)
        if part.handle_px is not None:
            handle_depth_m = float(plane.lift(camera.rays(part.handle_px[None]))[0, 2])
    return TruePart(
        part_class=part.part_class,
        outline_px=part.outline_px,
        bounds_px=bounds_px,
        open=bool(part.open),
        type=JointType.PRISMATIC if opens in (Opens.OUT, Opens.SLIDE) else JointType.REVOLUTE,
        hinge_edge=hinge_edge,
        axis=axis,
        origin_m=origin_m,
        signed=signed,
        position=part.position,
        handle_px=part.handle_px,
        handle_depth_m=handle_depth_m,
    )


def _is_rectangle(corners_m: Floats, unseen: Array) -> bool:
    edges_m = corners_m[outline.NEXT] - corners_m
    cosines = dot(unit(edges_m), unit(edges_m)[outline.NEXT])[~unseen & ~unseen[outline.NEXT]]
    return bool((np.abs(cosines) < MAX_CORNER_COSINE).all() and length(edges_m).max() < MAX_SIDE_M)
