"""Keeps MoveIt's planning scene in step with the parts and bodies that the node sees."""

from dataclasses import dataclass
from threading import Event

from moveit_msgs.msg import CollisionObject, PlanningScene, PlanningSceneComponents
from rclpy.node import Node

from articulation_perception.errors import ArticulationError
from articulation_perception.msg import KinematicGraph
from articulation_perception.planning.obstacles import Obstacle, changes, obstacles
from articulation_perception.ros.messages import graph_from_message
from articulation_perception.ros.moveit.client import Client, ClientSettings
from articulation_perception.ros.moveit.messages import collision_object
from articulation_perception.ros.parameters import declare_settings
from articulation_perception.streams.settings import setting

_NAMES = (
    PlanningSceneComponents.WORLD_OBJECT_NAMES
    | PlanningSceneComponents.ROBOT_STATE_ATTACHED_OBJECTS
)


@dataclass(frozen=True)
class BridgeSettings(ClientSettings):
    rate_hz: float = setting(2.0, "Updates of the scene a second.", limits=(0.1, 30), fixed=True)


class Bridge:
    """It asks what the scene holds each time, so either side may restart."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._frame = ""
        self._graph: KinematicGraph | None = None
        self._wanted: dict[str, Obstacle] = {}
        self._sent: dict[str, Obstacle] = {}

    def update(self, graph: KinematicGraph) -> None:
        client = self._client
        if graph is not self._graph:
            self._frame = self._frame or client.planning_frame()
            T_planning_graph = client.look_up(self._frame, graph.header)
            self._wanted = obstacles(graph_from_message(graph), T_planning_graph)
            self._graph = graph
        scene = client.scene(_NAMES)
        # An object that a program has attached to the robot is that program's until it lets go.
        held = {one.object.id for one in scene.robot_state.attached_collision_objects}
        free = {name: one for name, one in self._wanted.items() if name not in held}
        added, gone = changes(free, self._sent, {one.id for one in scene.world.collision_objects})
        if not (added or gone):
            return
        diff = PlanningScene()
        diff.world.collision_objects = [
            *(collision_object(name, one, self._frame) for name, one in added.items()),
            *(CollisionObject(id=name, operation=CollisionObject.REMOVE) for name in gone),
        ]
        client.apply(diff)
        self._sent = {name: added.get(name) or self._sent[name] for name in free}

    def start_afresh(self) -> None:
        """After a failure, MoveIt may hold half of a diff, or be another one altogether."""
        self._frame, self._graph, self._sent = "", None, {}


def main(stop: Event) -> None:
    node = Node("moveit_bridge")
    settings = declare_settings(node, lambda _: None, BridgeSettings)
    with Client(node, settings, stop) as client:
        bridge = Bridge(client)
        while not stop.wait(1 / settings.rate_hz):
            try:
                bridge.update(client.graph())
            except ArticulationError as error:
                bridge.start_afresh()
                if not stop.is_set():
                    node.get_logger().warning(str(error), throttle_duration_sec=10)
