"""The node's tracker, the publishing of what it gives, and the services of its map."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

from articulation_perception.arrays import Floats
from articulation_perception.errors import ArticulationError, InputError
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.ros.kinds import ROS
from articulation_perception.ros.opening import OpeningService
from articulation_perception.ros.outputs import Result
from articulation_perception.ros.parameters import Settings
from articulation_perception.ros.scene import ScenePublisher
from articulation_perception.streams.framing import LookUp, Shot
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.tracking.part_map import MIN_SIGHTINGS
from articulation_perception.tracking.tracker import Tracker


class Mapping:
    """It lives as long as the node, so the map outlasts a deactivation."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.fixed_frame = settings.fixed_frame.lstrip("/")
        self.frames_per_answer = MIN_SIGHTINGS if self.fixed_frame else 1
        """So that a request is answered with the parts that it was first to see."""
        self._file = Path(settings.map_file).expanduser() if settings.map_file else None
        self._tracker, self._lock = Tracker(self.fixed_frame), threading.Lock()
        self._openings = OpeningService(node)
        self._scene = ScenePublisher(node, self.fixed_frame) if self.fixed_frame else None
        if self._file and not self.fixed_frame:
            raise InputError("map_file needs a fixed_frame")
        if self._file:
            log = node.get_logger().info
            log(self._load() if self._file.exists() else f"{self._file} holds no map yet")
        if self.fixed_frame:
            for name, act in (("save", self._save), ("load", self._load), ("clear", self._clear)):
                _offer(node, f"~/{name}_map", act)

    def update(self, shot: Shot, found: Graph, look_up: LookUp) -> Result:
        """Raises InputError rather than guess where the camera was."""
        pose = self._pose(shot, look_up) if self.fixed_frame else None
        stamp = ROS.Time(sec=shot.stamp.sec, nanosec=shot.stamp.nanosec)
        own = Header(stamp=stamp, frame_id=shot.frame_id)
        header = Header(stamp=stamp, frame_id=self.fixed_frame) if self.fixed_frame else own
        with self._lock:
            graph = self._tracker.update(found, shot.frame, stamp_ns(shot.stamp), pose)
            graph = graph if self.fixed_frame else shot.in_own_frame(graph)
            # Under the lock, or a map that was just cleared could come back to the planner.
            self._openings.update(header, graph, shot.frame.segmentation is not None)
        return Result(header, graph, shot.frame, own, lambda: self._tracker.in_view)

    def publish_scene(self, result: Result) -> None:
        if self._scene and not result.segmented:
            self._scene.publish(result.header, result.graph)

    def tick(self) -> None:
        if self._scene:
            self._scene.describe()

    def _pose(self, shot: Shot, look_up: LookUp) -> Floats:
        if shot.frame_id == self.fixed_frame:
            return shot.T_frame_optical
        with naming("fixed_frame"):
            if not stamp_ns(shot.stamp):
                # tf2 would answer with its newest transform.
                raise InputError("the picture's stamp is 0, so TF cannot say where it was taken")
            return look_up(self.fixed_frame, shot.frame_id, shot.stamp) @ shot.T_frame_optical

    def _save(self) -> str:
        with self._lock:
            self._tracker.save(self._named_file())
            return f"saved {len(self._tracker.map.parts)} parts to {self._file}"

    def _load(self) -> str:
        with self._lock:
            self._tracker.load(self._named_file())
            self._openings.update(Header(), Graph())
            return f"loaded {len(self._tracker.map.parts)} parts from {self._file}"

    def _clear(self) -> str:
        with self._lock:
            self._tracker.clear()
            self._openings.update(Header(), Graph())
            return "the map is empty"

    def _named_file(self) -> Path:
        if self._file is None:
            raise InputError("start the node with a map_file")
        return self._file


def _offer(node: Node, name: str, act: Callable[[], str]) -> None:
    from std_srvs.srv import Trigger

    def serve(_: Any, response: Any) -> Any:
        try:
            response.message, response.success = act(), True
        except ArticulationError as error:
            response.message = str(error)
        return response

    node.create_service(Trigger, name, serve)
