"""Writes results to a ROS 2 bag, as the node would have published them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from rosbags.rosbag2 import StoragePlugin, Writer

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.io.files import staged
from articulation_perception.io.takes import Take
from articulation_perception.ros import messages
from articulation_perception.ros.markers import MarkerPainter
from articulation_perception.ros.stand_ins import StandIns, serialised
from articulation_perception.streams import cdr
from articulation_perception.streams.cameras import ANY_DRIVER

NAMESPACE = "/articulation_perception"
# A name of its own, or the camera's frame would have two parents when both bags are played.
CAMERA_FRAME = "articulation_camera"
# Humble cannot read the metadata of version 9.
_VERSION: Final = 8


class BagWriter:
    """Adds each topic with its first message."""

    def __init__(self, writer: Writer) -> None:
        self.kinds = StandIns()
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, message: Any, time_ns: int) -> None:
        if topic not in self._connections:
            connection = self._writer.add_connection(topic, message.KIND, typestore=cdr.TYPES)
            self._connections[topic] = connection
        self._writer.write(self._connections[topic], time_ns, serialised(message))


@contextmanager
def new_bag(path: Path) -> Iterator[BagWriter]:
    """An MCAP bag, as a folder or as one .mcap file. It appears only when whole."""
    if os.path.lexists(path):
        raise InputError(f"{path}: it exists already, and a bag replaces nothing")
    if path.suffix.lower() in (".bag", ".db3"):
        raise InputError(f"{path}: bags are written as MCAP; name a folder or an .mcap file")
    with staged(path) as partial:
        folder = partial.with_name("bag") if path.suffix == ".mcap" else partial
        with Writer(folder, version=_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
            yield BagWriter(writer)
            if not writer.connections:
                raise InputError(f"{path}: not written, as no frame gave a result")
        if folder != partial:
            (folder / "bag.mcap").rename(partial)


def record_frames(path: Path, frames: Iterable[Frame], rate_hz: float) -> None:
    """A bag of the topics that the node reads, as a camera with 16-bit depth would give them."""
    with new_bag(path) as bag:
        kinds = bag.kinds
        for index, frame in enumerate(frames, 1):
            time_ns = round(1e9 * index / rate_hz)
            stamp = messages.time_message(kinds.Time, time_ns)
            header = kinds.Header(stamp=stamp, frame_id=ANY_DRIVER.frame)
            for topic, message in messages.camera_messages(frame, header, kinds).items():
                bag.write(f"/{topic}", message, time_ns)


class ResultBag:
    def __init__(self, bag: BagWriter) -> None:
        self._bag = bag
        self._packer, self._painter = messages.GraphPacker(bag.kinds), MarkerPainter(bag.kinds)
        self._time_ns = 0

    def write(self, take: Take, graph: Graph, overlay_rgb: Array) -> None:
        """`graph` is in the take's `result_frame`."""
        kinds, pose = self._bag.kinds, take.T_result_optical
        stamp = messages.time_message(kinds.Time, take.stamp_ns)
        header = kinds.Header(stamp=stamp, frame_id=take.result_frame)
        optical = kinds.Header(stamp=stamp, frame_id=CAMERA_FRAME)
        camera = messages.transform_message(pose[:3, 3], pose[:3, :3], header, CAMERA_FRAME, kinds)
        self._packer.next_result()
        joints = self._packer.joint_array(graph, header, take.frame.segmentation is not None)
        # Players go by this time. It runs on where stamps go back, as they do at a new source.
        period_ns = round(1e9 / take.source.rate_hz)
        self._time_ns = (
            take.stamp_ns if take.stamp_ns > self._time_ns else self._time_ns + period_ns
        )
        for topic, message in {
            "/tf": kinds.TFMessage(transforms=[camera]),
            f"{NAMESPACE}/joints": joints,
            f"{NAMESPACE}/graph": self._packer.with_bodies(joints, graph),
            # With no lifetime, markers stay while a player is paused.
            f"{NAMESPACE}/markers": self._painter.paint(graph, header, lifetime_s=0),
            f"{NAMESPACE}/camera_info": messages.info_message(take.frame.camera, optical, kinds),
            f"{NAMESPACE}/overlay": messages.image_message(overlay_rgb, "rgb8", optical, kinds),
        }.items():
            self._bag.write(topic, message, self._time_ns)
