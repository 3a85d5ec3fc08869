"""TF, listened to only once it is needed."""

from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.ros.messages import rotation_of, xyz
from articulation_perception.streams.pairing import stamp_ns

_WAIT_S = 0.2
_JUMP_BACK_NS = 500_000_000


class Transforms:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._listener: Any = None
        self._buffer: Any = None
        self._failure: Any = None
        self._newest_ns: dict[str, int] = {}
        self._asked = False

    def listen(self) -> None:
        """Call it on the executor's thread. A robot's /tf is costly to read in Python."""
        if self._asked:
            return
        self._asked = True
        try:
            import tf2_ros
        except ImportError:
            return
        self._failure, self._buffer = tf2_ros.TransformException, tf2_ros.Buffer()
        # The listener hands each transform to the two methods below.
        self._listener = tf2_ros.TransformListener(self, self._node)

    def close(self) -> None:
        if self._listener:
            self._listener.unregister()

    def look_up(self, target: str, source: str, stamp: Any) -> Floats:
        """T_target_source at the stamp. It waits a little, so keep it off the executor's thread."""
        if self._buffer is None:
            raise InputError("TF needs the package tf2_ros_py, which is not installed")
        try:
            found = self._buffer.lookup_transform(
                target, source, Time.from_msg(stamp), Duration(seconds=_WAIT_S)
            ).transform
        except self._failure as error:
            cause = " ".join(str(error).split())
            raise InputError(f"no TF from {source!r} to {target!r}: {cause}") from error
        T_target_source = np.eye(4)
        T_target_source[:3, :3] = rotation_of(found.rotation)
        T_target_source[:3, 3] = xyz(found.translation)
        return T_target_source

    def set_transform(self, transform: Any, authority: str) -> None:
        # After a bag loops, tf2 would refuse every transform as too old. Static ones survive this.
        child, now_ns = transform.child_frame_id, stamp_ns(transform.header.stamp)
        if now_ns < self._newest_ns.get(child, now_ns) - _JUMP_BACK_NS:
            self._buffer.clear()
            self._newest_ns.clear()
        self._newest_ns[child] = now_ns
        self._buffer.set_transform(transform, authority)

    def set_transform_static(self, transform: Any, authority: str) -> None:
        self._buffer.set_transform_static(transform, authority)
