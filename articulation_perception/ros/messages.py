"""Graphs and pictures as messages, and back.

rclpy does not check number types, and sends an int or a float32 in a float64 field as garbage.
So every number is converted here.
"""

import array
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Point32, Polygon, Pose, Quaternion, Vector3
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

import articulation_perception.msg as msg
from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Body, Box, Handle, Part, PartClass
from articulation_perception.segmentation import LeftOut, Omission
from articulation_perception.streams.axes import rotation_from_xyzw, xyzw_from_rotation

_JOINT_TYPES = {kind: getattr(msg.Joint, kind.name) for kind in JointType}
# Message field -> attribute of Joint, for its plain numbers.
_JOINT_NUMBERS = {
    "axis_error": "axis_error_rad",
    "origin_error": "origin_error_m",
    "side_probability": "side_probability",
    "position": "position",
    "position_error": "position_error",
    "lower_limit": "lower_limit",
    "upper_limit": "upper_limit",
}


def fill(kind: Any, names: str, numbers: Iterable[Any]) -> Any:
    """A message of floats whose fields have one-letter names: `fill(Point, "xyz", numbers)`."""
    return kind(**dict(zip(names, map(float, numbers), strict=True)))


def xyz(message: Any) -> Floats:
    return np.array([message.x, message.y, message.z])


def rotation_of(quaternion: Quaternion) -> Floats:
    return rotation_from_xyzw(quaternion.x, quaternion.y, quaternion.z, quaternion.w)


def pose_message(position_m: Floats, rotation: Floats) -> Pose:
    orientation = fill(Quaternion, "xyzw", xyzw_from_rotation(rotation))
    return Pose(position=fill(Point, "xyz", position_m), orientation=orientation)


def graph_message(graph: Graph, header: Header) -> msg.KinematicGraph:
    pairs = zip(graph.parts, graph.joints, strict=True)
    return msg.KinematicGraph(
        header=header,
        bodies=[_body_message(body, header) for body in graph.bodies],
        joints=[_joint_message(joint, _part_message(part, header)) for part, joint in pairs],
        left_out=[
            msg.LeftOut(id=label, reason=one.reason.value, detail=one.detail)
            for one in graph.left_out
            for label in one.labels or (0,)
        ],
    )


def graph_from_message(message: msg.KinematicGraph | msg.JointArray) -> Graph:
    """For subscribers in Python. Messages carry no masks, so those are empty."""
    bodies = getattr(message, "bodies", ())
    return Graph(
        parts=tuple(_part(joint.part) for joint in message.joints),
        joints=tuple(map(_joint, message.joints)),
        bodies=tuple(Body(b.id, _box(b.box), b.extent_guessed, b.label or None) for b in bodies),
        left_out=tuple(
            LeftOut(Omission(reason), tuple(one.id for one in group if one.id))
            for reason, group in groupby(getattr(message, "left_out", ()), lambda one: one.reason)
        ),
    )


def image_message(pixels: Array, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        step=pixels.nbytes // height,
        # Given bytes, rclpy would check them one by one.
        data=array.array("B", pixels.tobytes()),
    )


def info_message(camera: Camera, header: Header) -> CameraInfo:
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.c_[k, np.zeros(3)].ravel(),
    )


def _box_message(box: Box) -> msg.Box:
    pose = pose_message(box.center_m, box.rotation)
    return msg.Box(pose=pose, size=fill(Vector3, "xyz", box.size_m))


def _body_message(body: Body, header: Header) -> msg.Body:
    return msg.Body(
        id=int(body.id),
        given=body.label is not None,
        label=body.label or 0,
        last_seen=header.stamp,
        box=_box_message(body.box),
        extent_guessed=bool(body.extent_guessed),
    )


def _handle_message(handle: Handle) -> msg.Handle:
    return msg.Handle(
        position=fill(Point, "xyz", handle.position_m),
        direction=fill(Vector3, "xyz", handle.direction),
        length=float(handle.length_m),
        standoff=float(handle.standoff_m),
    )


def _part_message(part: Part, header: Header) -> msg.Part:
    return msg.Part(
        id=int(part.id),
        given=part.label is not None,
        label=part.label or 0,
        last_seen=header.stamp,
        part_class=part.class_name,
        room_door=bool(part.room_door),
        score=float(part.score),
        box=_box_message(part.box),
        cut_off=bool(part.cut_off),
        handles=[_handle_message(part.handle)] if part.handle else [],
        outline=Polygon(points=[fill(Point32, "xy", corner) for corner in part.outline_px]),
    )


def _joint_message(joint: Joint, part: msg.Part) -> msg.Joint:
    probabilities = joint.type_probabilities
    return msg.Joint(
        parent=int(joint.parent),
        child=int(joint.child),
        parent_probability=float(
            -1 if joint.parent_probability is None else joint.parent_probability
        ),
        type=_JOINT_TYPES[joint.type],
        actionable=joint.actionable,
        doubts=[doubt.value for doubt in joint.doubts],
        axis=fill(Vector3, "xyz", joint.axis),
        origin=fill(Point, "xyz", joint.origin_m),
        swing_known=bool(joint.swing_known),
        part=part,
        **{f"{kind.value}_probability": float(value) for kind, value in probabilities.items()},
        **{field: float(getattr(joint, name)) for field, name in _JOINT_NUMBERS.items()},
    )


def _box(box: msg.Box) -> Box:
    return Box(xyz(box.pose.position), rotation_of(box.pose.orientation), xyz(box.size))


def _part(part: msg.Part) -> Part:
    outline_px = np.array([(corner.x, corner.y) for corner in part.outline.points])
    handles = (
        Handle(xyz(handle.position), xyz(handle.direction), handle.length, handle.standoff)
        for handle in part.handles
    )
    return Part(
        id=part.id,
        part_class=next((kind for kind in PartClass if kind.value == part.part_class), None),
        score=part.score,
        outline_px=outline_px,
        bounds_px=np.r_[outline_px.min(axis=0), outline_px.max(axis=0)],
        mask_logits=np.zeros((1, 1), np.float32),
        box=_box(part.box),
        cut_off=part.cut_off,
        handle=next(handles, None),
        room_door=part.room_door,
        label=part.label or None,
    )


def _joint(joint: msg.Joint) -> Joint:
    probabilities = {kind: getattr(joint, f"{kind.value}_probability") for kind in JointType}
    return Joint(
        parent=joint.parent,
        child=joint.child,
        type=next(kind for kind, number in _JOINT_TYPES.items() if number == joint.type),
        type_probabilities=probabilities,
        axis=xyz(joint.axis),
        origin_m=xyz(joint.origin),
        swing_known=joint.swing_known,
        doubts=tuple(map(Doubt, joint.doubts)),
        parent_probability=None if joint.parent_probability < 0 else joint.parent_probability,
        **{name: getattr(joint, field) for field, name in _JOINT_NUMBERS.items()},
    )
