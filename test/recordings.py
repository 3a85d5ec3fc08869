"""Writes bags of every format, from the stand-ins in message_parts."""

from types import SimpleNamespace

import message_parts as parts
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from articulation_perception.streams.axes import xyzw_from_rotation

ROS2 = get_typestore(Stores.ROS2_HUMBLE)
ROS1 = get_typestore(Stores.ROS1_NOETIC)
ROS1.register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)
FRAME_ID = "camera_color_optical_frame"
START_S = 1000.0
FORMS = [
    *("mcap", "mcap storage", "mcap message", "mcap file"),
    *("sqlite3", "sqlite3 message", "sqlite3 file"),
    *("ros1", "ros1 lz4", "ros1 bz2"),
]
_KINDS = {
    "encoding": "sensor_msgs/msg/Image",
    "format": "sensor_msgs/msg/CompressedImage",
    "k": "sensor_msgs/msg/CameraInfo",
    "transforms": "tf2_msgs/msg/TFMessage",
}


def stamped(message, time_s, frame_id=FRAME_ID):
    message.header = parts.header(time_s, frame_id)
    return message


def camera(frame, count, prefix="/cam", frame_id=FRAME_ID, depth_late_s=0.0):
    """(recorded time, topic, message) at 10 Hz. The nth frame's depth is n mm further."""
    for index in range(count):
        time_s = START_S + index / 10
        depth = parts.image((frame.depth_m * 1000 + index).astype("<u2"), "16UC1")
        for topic, message, stamp_s in (
            ("color/image_raw", parts.image(frame.color_rgb, "rgb8"), time_s),
            ("depth/image_raw", depth, time_s + depth_late_s),
            ("color/camera_info", parts.info(frame.camera), time_s),
        ):
            yield time_s, f"{prefix}/{topic}", stamped(message, stamp_s, frame_id)


def tf(time_s, parent, child, pose):
    def named(names, values):
        return SimpleNamespace(**dict(zip(names, values, strict=True)))

    rotation = named("xyzw", xyzw_from_rotation(pose[:3, :3]))
    transform = SimpleNamespace(translation=named("xyz", pose[:3, 3]), rotation=rotation)
    link = SimpleNamespace(child_frame_id=child, transform=transform)
    return SimpleNamespace(transforms=[stamped(link, time_s, parent)])


def write_bag(path, records, form="mcap"):
    """Gives the path to open. The records go into the file in the order given."""
    storage, _, compression = form.upper().partition(" ")
    if storage == "ROS1":
        path = path.with_suffix(".bag")
        writer, types, serialize = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        types, serialize = ROS2, ROS2.serialize_cdr
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for time_s, topic, message in records:
            if not isinstance(message, bytes):
                kind = next(kind for field, kind in _KINDS.items() if hasattr(message, field))
                message = serialize(_typed(types, kind, message), kind)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            writer.write(connections[topic], round(time_s * 1e9), message)
    return path


def _typed(types, kind, loose):
    def value(name, form, detail):
        given = getattr(loose, name.lower(), None)
        if form == Nodetype.BASE:
            return 0 if given is None else given
        if form == Nodetype.NAME:
            return _typed(types, detail, given)
        (item_form, item), length = detail
        if item_form == Nodetype.NAME:
            return [_typed(types, item, each) for each in given]
        if isinstance(given, bytes):
            return np.frombuffer(given, np.uint8)
        return np.array(np.zeros(length) if given is None else given, item[0])

    fields = types.fielddefs[kind][1]
    return types.types[kind](**{name: value(name, *description) for name, description in fields})
