"""One frame's parts as a table, in the fixed frame."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import CLASSES
from articulation_perception.geometry.bounds import NINETY_PERCENT
from articulation_perception.geometry.joints import MIN_SIDE_PROBABILITY
from articulation_perception.geometry.outline import edges_out_of_view
from articulation_perception.geometry.vectors import length
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Body, Part
from articulation_perception.tracking.columns import Columns
from articulation_perception.tracking.faces import OUTWARD, Faces, Sight
from articulation_perception.tracking.viewpoint import Viewpoint, depth_sigma_m

BORDER_SHARE = 0.01
HIDDEN_BY_M = 0.06
"""More than a handle or a worktop's lip stands before a face."""
DOUBTED_PROBABILITY = 0.7
"""For a type or side that was doubted although the detector was sure of it."""
EDGE_SIGMA_PER_M = 0.008

# Six points beside each edge.
_BESIDE = np.array(
    [
        (out[:2] + along * out[1::-1], beyond_m * out[:2])
        for out in OUTWARD
        for along in (-0.6, 0.0, 0.6)
        for beyond_m in (0.012, 0.035)
    ]
)
_NOWHERE = np.zeros(3)


@dataclass(eq=False)
class Views(Columns):
    faces: Faces
    outline_px: Floats
    bounds_px: Floats
    id: Array
    body: Array
    axis: Floats
    origin_m: Floats
    handle_m: Floats
    grip: Floats
    """The handle's direction."""
    edge_sigma_m: Floats
    height_sigma_m: Floats
    turn_sigma_rad: Floats
    # The rest is in the order of `_numbers`.
    score: Floats
    class_index: Floats
    room_door: Floats
    hinged: Floats
    type_probability: Floats
    side_probability: Floats
    swing_known: Floats
    imprecise: Floats
    position: Floats
    position_error: Floats
    grip_length_m: Floats
    """0 without a handle."""
    standoff_m: Floats
    reach_m: Floats
    """How far the body reaches behind its front."""
    reach_seen: Floats


def views_of(graph: Graph, viewpoint: Viewpoint) -> Views:
    pairs, bodies = list(zip(graph.parts, graph.joints, strict=True)), graph.bodies
    body_of = {body.id: body for body in bodies}
    vectors = np.array([_vectors(*pair) for pair in pairs]).reshape(-1, 6, 3)
    numbers = np.array([_numbers(*pair, body_of[pair[1].parent]) for pair in pairs])
    axis_error_rad, origin_error_m, *rest = numbers.reshape(-1, 16).T
    rotation = np.array([part.box.rotation for part in graph.parts]).reshape(-1, 3, 3)
    distance_m, half_m = length(vectors[:, 0]), vectors[:, 5, :2] / 2
    placed = vectors[:, :5] @ viewpoint.R_fixed_camera.T
    placed[:, :3] += viewpoint.eye_m
    center_m, origin_m, handle_m, axis, grip = placed.transpose(1, 0, 2)
    faces = Faces(
        center_m, viewpoint.R_fixed_camera @ rotation, half_m, np.empty((len(pairs), 4), int)
    )
    outline_px = np.array([part.outline_px for part in graph.parts]).reshape(-1, 4, 2)
    faces.sight = _sight(outline_px, faces, viewpoint)
    # A hinge that is out of view may also be behind something.
    if unseen := [i for i, j in enumerate(graph.joints) if Doubt.HINGE_OUT_OF_VIEW in j.doubts]:
        hinge = (faces.local(origin_m - center_m) @ OUTWARD.T).argmax(1)
        faces.sight[unseen, hinge[unseen]] = Sight.CUT.value
    edge_sigma_m = np.where(
        origin_error_m > 0, origin_error_m / NINETY_PERCENT, EDGE_SIGMA_PER_M * distance_m
    )
    return Views(
        faces,
        outline_px,
        np.array([part.bounds_px for part in graph.parts]).reshape(-1, 4),
        np.array([part.id for part in graph.parts], int),
        np.array([joint.parent for joint in graph.joints], int),
        axis,
        origin_m,
        handle_m,
        grip,
        edge_sigma_m,
        np.maximum(depth_sigma_m(distance_m), edge_sigma_m / 4),
        axis_error_rad / NINETY_PERCENT,
        *rest,
    )


def _vectors(part: Part, joint: Joint) -> tuple[Floats, ...]:
    box, handle = part.box, part.handle
    handle_m, grip = (handle.position_m, handle.direction) if handle else (_NOWHERE, _NOWHERE)
    return box.center_m, joint.origin_m, handle_m, joint.axis, grip, box.size_m


def _numbers(part: Part, joint: Joint, body: Body) -> tuple[float, ...]:
    type_probability, side_probability = (
        joint.type_probabilities[joint.type],
        joint.side_probability,
    )
    hinged, handle = joint.type is JointType.REVOLUTE, part.handle
    # The error of an origin that is out of view says nothing of the edges that are in view.
    unseen = Doubt.HINGE_OUT_OF_VIEW in joint.doubts if hinged else part.cut_off
    for doubt in joint.doubts:
        if doubt is Doubt.TYPE_UNCLEAR:
            type_probability = min(type_probability, DOUBTED_PROBABILITY)
        elif doubt is Doubt.SIDE_UNCLEAR and side_probability >= MIN_SIDE_PROBABILITY:
            side_probability = DOUBTED_PROBABILITY
    return (
        joint.axis_error_rad,
        0.0 if unseen else joint.origin_error_m,
        part.score,
        CLASSES.index(part.part_class),
        part.room_door,
        hinged,
        type_probability,
        side_probability,
        joint.swing_known,
        Doubt.IMPRECISE in joint.doubts,
        joint.position,
        joint.position_error,
        handle.length_m if handle else 0.0,
        handle.standoff_m if handle else 0.0,
        body.box.size_m[2],
        not body.extent_guessed,
    )


def _sight(outline_px: Floats, faces: Faces, viewpoint: Viewpoint) -> Array:
    heights_m = viewpoint.heights_m(faces, faces.points_m(_BESIDE[:, 0], _BESIDE[:, 1]))
    hidden = (heights_m > HIDDEN_BY_M).reshape(-1, 4, 6).sum(2) >= 3
    sight = np.where(hidden, Sight.HIDDEN.value, Sight.PLAIN.value)
    size = viewpoint.frame.camera.width, viewpoint.frame.camera.height
    sight[edges_out_of_view(outline_px, *size, BORDER_SHARE * max(size))] = Sight.CUT.value
    return sight
