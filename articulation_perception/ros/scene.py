"""The map for ROS's standard tools: joint states, TF frames and a URDF."""

import time
from importlib.util import find_spec
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from articulation_perception.arrays import Floats
from articulation_perception.geometry.bodies import closed_box
from articulation_perception.graph import Graph
from articulation_perception.io import links
from articulation_perception.io.urdf import urdf
from articulation_perception.joint import Joint
from articulation_perception.part import Body, Part
from articulation_perception.ros.kinds import ROS
from articulation_perception.ros.messages import transform_message
from articulation_perception.ros.outputs import is_heard, result_publisher
from articulation_perception.ros.quick import QUICK
from articulation_perception.ros.reuse import Reuse
from articulation_perception.ros.transforms import own_prefix

URDF_EVERY_S = 2.0
URDF_TOLERANCE = 0.01
"""Of lengths, axes and limits. RViz loads each new URDF from scratch."""


class ScenePublisher:
    def __init__(self, node: Node, fixed_frame: str) -> None:
        self._root, self._prefix = links.root_link(fixed_frame), own_prefix(node)
        self._states = result_publisher(node, JointState, "~/joint_states", 5)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._description = node.create_publisher(String, "~/robot_description", latched)
        self._tf = find_spec("tf2_msgs") and node.create_publisher(ROS.TFMessage, "/tf", 100)
        self._reuse: Reuse[list[Any]] = Reuse()
        self._graph: Graph | None = None
        self._described: dict[tuple[Any, ...], Floats] = {}
        self._described_s = -URDF_EVERY_S

    def publish(self, header: Header, graph: Graph) -> None:
        self._graph, pairs = graph, list(zip(graph.parts, graph.joints, strict=True))
        if is_heard(self._states):
            names = [links.joint_name(links.part_name(part, self._prefix)) for part in graph.parts]
            positions = [float(joint.position) for joint in graph.joints]
            self._states.publish(JointState(header=header, name=names, position=positions))
        if self._tf and pairs:
            self._reuse.next_result()
            get, body_of = self._reuse.get, {body.id: body for body in graph.bodies}
            frames = [frame for body in graph.bodies for frame in get(self._body_frames, body)]
            for part, joint in pairs:
                frames += get(self._part_frames, part, joint, body_of[joint.parent])
            for frame in frames:
                frame.header.stamp = header.stamp
            self._tf.publish(QUICK.TFMessage(transforms=frames))

    def describe(self) -> None:
        """Publishes the URDF anew if it has changed. It is slow, so call it between frames."""
        graph, now_s = self._graph, time.monotonic()
        due = now_s - self._described_s >= URDF_EVERY_S
        if graph is None or not due or not self._description.get_subscription_count():
            return
        old, new, self._described_s = self._described, _gist(graph), now_s
        reshaped = old.keys() != new.keys()
        if reshaped or any(np.abs(old[key] - new[key]).max() > URDF_TOLERANCE for key in old):
            self._described = new
            text = urdf(graph, root_link=self._root.name, prefix=self._prefix)
            self._description.publish(String(data=text))

    def _body_frames(self, body: Body) -> list[Any]:
        return [_frame(links.body_link(body, self._prefix), self._root)]

    def _part_frames(self, part: Part, joint: Joint, body: Body) -> list[Any]:
        link = links.part_link(part, joint, self._prefix)
        frames = [_frame(link, links.body_link(body, self._prefix))]
        if handle := links.handle_link(part, link):
            frames.append(_frame(handle, link))
        return frames


def _frame(link: links.Link, parent: links.Link) -> Any:
    header = QUICK.Header(frame_id=parent.name)
    return transform_message(*link.within(parent), header, link.name, QUICK)


def _gist(graph: Graph) -> dict[tuple[Any, ...], Floats]:
    """What a URDF of the graph says, and does not change as its joints move."""
    gist: dict[tuple[Any, ...], Floats] = {
        (body.id,): body.box.face_corners_m for body in graph.bodies
    }
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        key = part.id, joint.parent, joint.type, joint.actionable, part.handle is None
        box = closed_box(part.box, joint) if joint.actionable else part.box
        gist[key] = np.r_[box.face_corners_m.ravel(), joint.axis, joint.upper_limit / 10]
    return gist
