"""The topics that carry results."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.graph import Graph
from articulation_perception.msg import JointArray, KinematicGraph
from articulation_perception.ros.markers import MarkerPainter
from articulation_perception.ros.messages import graph_message, image_message
from articulation_perception.streams.framing import Shot

_POLICIES = (
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
)


class Outputs:
    def __init__(self, node: Node) -> None:
        def publisher(kind: type, topic: str, depth: int) -> Any:
            options = QoSOverridingOptions(_POLICIES)
            return node.create_publisher(kind, topic, depth, qos_overriding_options=options)

        self._joints = publisher(JointArray, "~/joints", 5)
        self._graph = publisher(KinematicGraph, "~/graph", 5)
        self._markers = publisher(MarkerArray, "~/markers", 5)
        self._overlay = publisher(Image, "~/overlay", 1)
        self._painter = MarkerPainter()

    def publish(self, shot: Shot, found: Graph, marker_lifetime_s: float) -> KinematicGraph:
        """`found` is in the optical frame, as the pipeline gives it."""
        header = Header(stamp=shot.stamp, frame_id=shot.frame_id)
        graph = shot.in_own_frame(found)
        message = graph_message(graph, header)
        message.segmented = segmented = shot.frame.segmentation is not None
        self._joints.publish(JointArray(header=header, segmented=segmented, joints=message.joints))
        self._graph.publish(message)
        if self._markers.get_subscription_count():
            self._markers.publish(self._painter.paint(graph, header, marker_lifetime_s))
        if self._overlay.get_subscription_count():
            self._overlay.publish(image_message(draw_overlay(shot.frame, found), "rgb8", header))
        return message
