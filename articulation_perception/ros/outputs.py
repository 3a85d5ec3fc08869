"""The topics that carry results."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.msg import JointArray, KinematicGraph
from articulation_perception.ros.events import NO_PUBLISHER_EVENTS
from articulation_perception.ros.markers import MarkerPainter
from articulation_perception.ros.messages import GraphPacker, image_message
from articulation_perception.ros.quick import QUICK
from articulation_perception.ros.stand_ins import StandIns, serialised

_POLICIES = (
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
)


def result_publisher(node: Node, kind: type, topic: str, depth: int) -> Any:
    options = QoSOverridingOptions(_POLICIES)
    return node.create_publisher(
        kind, topic, depth, event_callbacks=NO_PUBLISHER_EVENTS, qos_overriding_options=options
    )


def is_heard(publisher: Any) -> bool:
    """Now, or perhaps later if its messages are kept."""
    kept = publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    return kept or publisher.get_subscription_count() > 0


class Result(NamedTuple):
    header: Header
    graph: Graph
    frame: Frame
    picture_header: Header
    in_view: Callable[[], Graph]
    """What to draw on the frame."""

    @property
    def segmented(self) -> bool:
        return self.frame.segmentation is not None


class Outputs:
    """A message is made only if someone will get it."""

    def __init__(self, node: Node) -> None:
        self._joints = result_publisher(node, JointArray, "~/joints", 5)
        self._graph = result_publisher(node, KinematicGraph, "~/graph", 5)
        self._markers = result_publisher(node, MarkerArray, "~/markers", 5)
        self._overlay = result_publisher(node, Image, "~/overlay", 1)
        # Stand-ins become bytes in half of rclpy's time. Markers' layout is ROS's to change.
        self._packer, self._painter = GraphPacker(StandIns()), MarkerPainter(QUICK)

    def publish(self, result: Result, lifetime_s: float) -> Callable[[], KinematicGraph]:
        """The lifetime is the markers'. Gives the way to the graph's message."""
        header, graph = result.header, result.graph
        joints = cache(lambda: self._packer.joint_array(graph, header, result.segmented))
        if is_heard(self._joints):
            self._joints.publish(serialised(joints()))
        whole = cache(lambda: serialised(self._packer.with_bodies(joints(), graph)))
        if is_heard(self._graph):
            self._graph.publish(whole())
        if self._markers.get_subscription_count():
            self._markers.publish(self._painter.paint(graph, header, lifetime_s))
        if self._overlay.get_subscription_count():
            overlay_rgb = draw_overlay(result.frame, result.in_view())
            self._overlay.publish(image_message(overlay_rgb, "rgb8", result.picture_header))
        # Last, as it takes a while to free the older messages.
        self._packer.next_result()
        return cache(lambda: deserialize_message(whole(), KinematicGraph))
