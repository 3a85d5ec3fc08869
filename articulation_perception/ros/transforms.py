"""TF, listened to only once it is needed."""

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.ros.kinds import ROS
from articulation_perception.ros.messages import matrix_of
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.tracking.tracker import JUMP_BACK_NS

_WAIT_S = 0.2
_DEPTH = 100
_AUTHORITY = "default_authority"


def own_prefix(node: Node) -> str:
    """Of the frames that the node publishes, so that they clash with no robot's or other node's."""
    return f"{node.get_fully_qualified_name().lstrip('/')}/"


class Transforms:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._own = f"{own_prefix(node)}body_".encode()
        self._subscriptions: list[Any] = []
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
        # As tf2's listener does, but that would unpack each of the node's own frames again.
        latched = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscriptions = [
            self._node.create_subscription(ROS.TFMessage, "/tf", self._add, _DEPTH, raw=True),
            self._node.create_subscription(ROS.TFMessage, "/tf_static", self._add_static, latched),
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def look_up(self, target: str, source: str, stamp: Any) -> Floats:
        """T_target_source at the stamp. It waits a little, so keep it off the executor's thread."""
        if self._buffer is None:
            raise InputError("TF needs the package tf2_ros_py, which is not installed")
        try:
            found = self._buffer.lookup_transform(
                target, source, Time(nanoseconds=stamp_ns(stamp)), Duration(seconds=_WAIT_S)
            )
        except self._failure as error:
            cause = " ".join(str(error).split())
            raise InputError(f"no TF from {source!r} to {target!r}: {cause}") from error
        return matrix_of(found.transform)

    def _add(self, data: bytes) -> None:
        if self._own in data:
            return
        for transform in deserialize_message(data, ROS.TFMessage).transforms:
            # After a bag loops, tf2 would refuse every transform as too old. Static ones survive.
            child, now_ns = transform.child_frame_id, stamp_ns(transform.header.stamp)
            if now_ns < self._newest_ns.get(child, now_ns) - JUMP_BACK_NS:
                self._buffer.clear()
                self._newest_ns.clear()
            self._newest_ns[child] = now_ns
            self._buffer.set_transform(transform, _AUTHORITY)

    def _add_static(self, message: Any) -> None:
        for transform in message.transforms:
            self._buffer.set_transform_static(transform, _AUTHORITY)
