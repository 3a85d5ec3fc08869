"""A node that follows the graph and talks to move_group with calls that block."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from moveit_msgs.msg import PlanningScene, PlanningSceneComponents
from moveit_msgs.srv import ApplyPlanningScene, GetPlanningScene
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from std_msgs.msg import Header, String

from articulation_perception.arrays import Floats
from articulation_perception.errors import ArticulationError, InputError
from articulation_perception.msg import KinematicGraph
from articulation_perception.ros.transforms import Transforms
from articulation_perception.streams.settings import Checked, setting

_POLL_S = 0.01


class MoveItError(ArticulationError):
    """A service is missing, or MoveIt cannot do what it was asked."""


@dataclass(frozen=True)
class ClientSettings(Checked):
    perception: str = setting("articulation_perception", "The perception node's name.", fixed=True)
    segmented: bool = setting(
        False, "Follow the results that have a segmentation, and not the others.", fixed=True
    )
    timeout_s: float = setting(
        10.0, "Seconds to wait for a service or its answer.", limits=(0.1, 600), fixed=True
    )


class Client:
    """It spins the node on a thread of its own. Use it in a `with` block."""

    def __init__(self, node: Node, settings: ClientSettings, stop: threading.Event) -> None:
        self.node, self._settings, self._stop = node, settings, stop
        self._graph: KinematicGraph | None = None
        # Best effort matches any publisher, and the next graph makes up for a lost one.
        latest = QoSProfile(depth=2, reliability=ReliabilityPolicy.BEST_EFFORT)
        node.create_subscription(KinematicGraph, f"{settings.perception}/graph", self._keep, latest)
        self._transforms = Transforms(node)
        self._transforms.listen()
        self._events = node.create_publisher(String, "trajectory_execution_event", 1)
        self._clients: dict[str, Any] = {}
        self._closed = False
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> "Client":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._thread.join()
        self.node.destroy_node()

    @contextmanager
    def despite_stop(self) -> Iterator[None]:
        """Calls in this block go on after Ctrl-C, to leave the robot in order."""
        stop, self._stop = self._stop, threading.Event()
        try:
            yield
        finally:
            self._stop = stop

    def wait(self, is_done: Callable[[], object], what: str, extra_s: float = 0.0) -> None:
        limit_s = self._settings.timeout_s + extra_s
        deadline_s = time.monotonic() + limit_s
        while not is_done():
            if self._stop.wait(_POLL_S):
                raise MoveItError(f"stopped while waiting for {what}")
            if time.monotonic() > deadline_s:
                raise MoveItError(f"waited {limit_s:g} s in vain for {what}")

    def graph(self) -> KinematicGraph:
        """The latest, once there is one."""
        self.wait(lambda: self._graph, f"a message on {self._settings.perception}/graph")
        return self._graph

    def result(self, future: Future, what: str, extra_s: float = 0.0) -> Any:
        self.wait(future.done, what, extra_s)
        return future.result()

    def service(self, kind: Any, name: str) -> Any:
        """A client whose server is there."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.wait(self._clients[name].service_is_ready, f"the service {name}")
        return self._clients[name]

    def action(self, kind: Any, name: str) -> ActionClient:
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, kind, name)
        self.wait(self._clients[name].server_is_ready, f"the action {name}")
        return self._clients[name]

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        service = self.service(kind, name)
        future = service.call_async(kind.Request(**fields))
        try:
            return self.result(future, f"an answer from {name}")
        finally:
            service.remove_pending_request(future)

    def scene(self, components: int) -> PlanningScene:
        wanted = PlanningSceneComponents(components=components)
        return self.call(GetPlanningScene, "get_planning_scene", components=wanted).scene

    def apply(self, diff: PlanningScene) -> None:
        diff.is_diff = diff.robot_state.is_diff = True
        if not self.call(ApplyPlanningScene, "apply_planning_scene", scene=diff).success:
            raise MoveItError("MoveIt refused a change to its scene; its log says why")

    def stop_arm(self) -> None:
        """move_group accepts the cancelling of a trajectory's goal, but goes on with it."""
        self._events.publish(String(data="stop"))
        self._events.wait_for_all_acked(Duration(seconds=0.3))

    def planning_frame(self) -> str:
        """MoveIt lists this frame's own transform at the least, and all lead to it."""
        scene = self.scene(PlanningSceneComponents.TRANSFORMS)
        return str(scene.fixed_frame_transforms[0].child_frame_id)

    def look_up(self, target: str, header: Header) -> Floats:
        """At the header's stamp. MoveIt would take the latest, though the camera has moved on."""
        if header.frame_id == target:
            return np.eye(4)
        return self._transforms.look_up(target, header.frame_id, header.stamp)

    def wait_for_tf(self, target: str) -> None:
        """The first graphs may be of pictures from before this program began to hear TF."""

        def is_placed() -> bool:
            try:
                self.look_up(target, self.graph().header)
            except InputError:
                return False
            return True

        source = self.graph().header.frame_id
        self.wait(is_placed, f"TF from {source!r} to {target!r} at a graph's stamp")

    def _keep(self, graph: KinematicGraph) -> None:
        if graph.segmented == self._settings.segmented:
            self._graph = graph

    def _spin(self) -> None:
        executor = SingleThreadedExecutor(context=self.node.context)
        executor.add_node(self.node)
        while not self._closed:
            executor.spin_once(timeout_sec=0.1)
        executor.shutdown()
