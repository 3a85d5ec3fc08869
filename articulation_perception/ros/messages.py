"""Graphs and pictures as messages, and back.

rclpy does not check number types, and sends an int or a float32 in a float64 field as garbage.
So every number is converted here. Given other `kinds`, none of this needs ROS.
"""

import array
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Body, Box, Handle, Part, PartClass
from articulation_perception.ros.kinds import ROS, Kinds
from articulation_perception.ros.reuse import Reuse
from articulation_perception.segmentation import LeftOut, Omission
from articulation_perception.streams.axes import rotation_from_xyzw, xyzw_from_rotation
from articulation_perception.streams.images import in_millimetres
from articulation_perception.streams.pairing import stamp_ns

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
_PROBABILITIES = {kind: f"{kind.value}_probability" for kind in JointType}


def xyz_message(kind: Any, numbers: ArrayLike) -> Any:
    """A Point or a Vector3."""
    x, y, z = np.asarray(numbers, float).tolist()
    return kind(x=x, y=y, z=z)


def quaternion_message(rotation: Floats, kinds: Kinds = ROS) -> Any:
    x, y, z, w = xyzw_from_rotation(rotation).tolist()
    return kinds.Quaternion(x=x, y=y, z=z, w=w)


def xyz(message: Any) -> Floats:
    return np.array([message.x, message.y, message.z])


def rotation_of(quaternion: Any) -> Floats:
    return rotation_from_xyzw(quaternion.x, quaternion.y, quaternion.z, quaternion.w)


def matrix_of(transform: Any) -> Floats:
    """A Transform as (4, 4)."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation_of(transform.rotation), xyz(transform.translation)
    return matrix


def time_message(kind: Any, time_ns: int) -> Any:
    """A Time or a Duration."""
    sec, nanosec = divmod(int(time_ns), 1_000_000_000)
    return kind(sec=sec, nanosec=nanosec)


def pose_message(position_m: Floats, rotation: Floats, kinds: Kinds = ROS) -> Any:
    orientation = quaternion_message(rotation, kinds)
    return kinds.Pose(position=xyz_message(kinds.Point, position_m), orientation=orientation)


def box_message(box: Box, kinds: Kinds = ROS) -> Any:
    pose = pose_message(box.center_m, box.rotation, kinds)
    return kinds.Box(pose=pose, size=xyz_message(kinds.Vector3, box.size_m))


def transform_message(
    position_m: Floats, rotation: Floats, header: Any, child: str, kinds: Kinds = ROS
) -> Any:
    """A TransformStamped: where the frame `child` is in the header's."""
    transform = kinds.Transform(
        translation=xyz_message(kinds.Vector3, position_m),
        rotation=quaternion_message(rotation, kinds),
    )
    return kinds.TransformStamped(header=header, child_frame_id=child, transform=transform)


class GraphPacker:
    """Makes KinematicGraphs, and reuses the messages of tracked pieces that have not changed."""

    def __init__(self, kinds: Kinds = ROS) -> None:
        self._kinds = kinds
        self._reuse: Reuse[Any] = Reuse()

    def next_result(self) -> None:
        """Call it between results."""
        self._reuse.next_result()

    def joint_array(self, graph: Graph, header: Any, segmented: bool = False) -> Any:
        joints = [
            self._reuse.get(self._joint, part, joint, _stand_in_stamp(part, header))
            for part, joint in zip(graph.parts, graph.joints, strict=True)
        ]
        return self._kinds.JointArray(header=header, segmented=segmented, joints=joints)

    def with_bodies(self, joint_array: Any, graph: Graph) -> Any:
        """The KinematicGraph that goes with the graph's JointArray."""
        get, header = self._reuse.get, joint_array.header
        return self._kinds.KinematicGraph(
            header=header,
            segmented=joint_array.segmented,
            bodies=[get(self._body, body, _stand_in_stamp(body, header)) for body in graph.bodies],
            joints=joint_array.joints,
            left_out=[
                self._kinds.LeftOut(id=label, reason=one.reason.value, detail=one.detail)
                for one in graph.left_out
                for label in one.labels or (0,)
            ],
        )

    def _piece(self, piece: Part | Body, stamp: Any) -> dict[str, Any]:
        """The fields that parts and bodies share. `stamp` stands in for one that is not tracked."""
        kinds, seen_ns = self._kinds, piece.last_seen_ns
        return {
            "id": int(piece.id),
            "given": piece.label is not None,
            "label": piece.label or 0,
            "tracked": seen_ns is not None,
            "last_seen": stamp if seen_ns is None else time_message(kinds.Time, seen_ns),
            "box": box_message(piece.box, kinds),
        }

    def _body(self, body: Body, stamp: Any) -> Any:
        guessed = bool(body.extent_guessed)
        return self._kinds.Body(**self._piece(body, stamp), extent_guessed=guessed)

    def _handle(self, handle: Handle) -> Any:
        return self._kinds.Handle(
            position=xyz_message(self._kinds.Point, handle.position_m),
            direction=xyz_message(self._kinds.Vector3, handle.direction),
            length=float(handle.length_m),
            standoff=float(handle.standoff_m),
        )

    def _part(self, part: Part, stamp: Any) -> Any:
        corners = [self._kinds.Point32(x=x, y=y) for x, y in part.outline_px.astype(float).tolist()]
        return self._kinds.Part(
            **self._piece(part, stamp),
            part_class=part.class_name,
            room_door=bool(part.room_door),
            score=float(part.score),
            cut_off=bool(part.cut_off),
            handles=[self._handle(part.handle)] if part.handle else [],
            outline=self._kinds.Polygon(points=corners),
        )

    def _joint(self, part: Part, joint: Joint, stamp: Any) -> Any:
        kinds, probabilities = self._kinds, joint.type_probabilities
        return kinds.Joint(
            parent=int(joint.parent),
            child=int(joint.child),
            parent_probability=float(
                -1 if joint.parent_probability is None else joint.parent_probability
            ),
            type=getattr(kinds.Joint, joint.type.name),
            actionable=joint.actionable,
            doubts=[doubt.value for doubt in joint.doubts],
            axis=xyz_message(kinds.Vector3, joint.axis),
            origin=xyz_message(kinds.Point, joint.origin_m),
            swing_known=bool(joint.swing_known),
            motion_seen=bool(joint.motion_seen),
            part=self._part(part, stamp),
            **{_PROBABILITIES[kind]: float(value) for kind, value in probabilities.items()},
            **{field: float(getattr(joint, name)) for field, name in _JOINT_NUMBERS.items()},
        )


def _stand_in_stamp(piece: Part | Body, header: Any) -> Any:
    return header.stamp if piece.last_seen_ns is None else None


def graph_from_message(message: Any) -> Graph:
    """From a KinematicGraph or a JointArray. Messages carry no masks, so those are empty."""
    return Graph(
        parts=tuple(_part(joint.part) for joint in message.joints),
        joints=tuple(map(_joint, message.joints)),
        bodies=tuple(map(_body, getattr(message, "bodies", ()))),
        left_out=tuple(
            LeftOut(Omission(reason), tuple(one.id for one in group if one.id))
            for reason, group in groupby(getattr(message, "left_out", ()), lambda one: one.reason)
        ),
    )


def image_message(pixels: Array, encoding: str, header: Any, kinds: Kinds = ROS) -> Any:
    height, width = pixels.shape[:2]
    return kinds.Image(
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        step=pixels.nbytes // height,
        # Given bytes, rclpy would check them one by one.
        data=array.array("B", pixels.tobytes()),
    )


def info_message(camera: Camera, header: Any, kinds: Kinds = ROS) -> Any:
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return kinds.CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.c_[k, np.zeros(3)].ravel(),
    )


def camera_messages(frame: Frame, header: Any, kinds: Kinds = ROS) -> dict[str, Any]:
    """By the node's own topics, as a camera with 16-bit depth would give them."""
    return {
        "color/camera_info": info_message(frame.camera, header, kinds),
        "color/image": image_message(frame.color_rgb, "rgb8", header, kinds),
        "depth/image": image_message(in_millimetres(frame.depth_m), "16UC1", header, kinds),
    }


def _box(box: Any) -> Box:
    return Box(xyz(box.pose.position), rotation_of(box.pose.orientation), xyz(box.size))


def _last_seen_ns(piece: Any) -> int | None:
    return stamp_ns(piece.last_seen) if piece.tracked else None


def _body(body: Any) -> Body:
    label = body.label or None
    return Body(body.id, _box(body.box), body.extent_guessed, label, _last_seen_ns(body))


def _part(part: Any) -> Part:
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
        last_seen_ns=_last_seen_ns(part),
    )


def _joint(joint: Any) -> Joint:
    probabilities = {kind: getattr(joint, field) for kind, field in _PROBABILITIES.items()}
    return Joint(
        parent=joint.parent,
        child=joint.child,
        type=next(kind for kind in JointType if getattr(joint, kind.name) == joint.type),
        type_probabilities=probabilities,
        axis=xyz(joint.axis),
        origin_m=xyz(joint.origin),
        swing_known=joint.swing_known,
        motion_seen=joint.motion_seen,
        doubts=tuple(map(Doubt, joint.doubts)),
        parent_probability=None if joint.parent_probability < 0 else joint.parent_probability,
        **{name: getattr(joint, field) for field, name in _JOINT_NUMBERS.items()},
    )
