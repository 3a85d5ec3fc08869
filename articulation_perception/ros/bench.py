"""Times the node from outside: from a camera's stamp to a subscriber's callback.

Run as a module, this is the node, which also prints how long the library took over each frame.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from io import TextIOWrapper
from typing import Any, cast

import numpy as np

from articulation_perception.errors import ArticulationError
from articulation_perception.evaluation.bench import Figures, percentile_ms, spread
from articulation_perception.evaluation.bench_machine import peak_memory_mb
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.pipeline import DEFAULT_MIN_SCORE, Pipeline
from articulation_perception.ros.__main__ import main
from articulation_perception.ros.session import keep_to_this_machine, ros_session
from articulation_perception.runtime.child import environment
from articulation_perception.streams.cameras import ANY_DRIVER
from articulation_perception.streams.pairing import stamp_ns

_WARM_UP_FRAMES = 5
_REPEAT_S = 0.1
"""Until the node first answers."""
_PATIENCE_S = 60.0


def through_the_node(frame: Frame, frames: int, parameters: Mapping[str, object]) -> Figures:
    """One frame is in flight at a time, so none waits for another."""
    keep_to_this_machine()
    command = [sys.executable, "-m", __name__, "--ros-args", "--log-level", "error"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value)}"]
    with ros_session([]), tempfile.TemporaryFile() as printed:
        started_s = time.monotonic()
        with subprocess.Popen(command, stdout=printed, env=environment()) as node:
            camera = _Camera(frame, node)
            try:
                while camera.latency_s(_REPEAT_S) is None and not camera.received_ns:
                    camera.require_node(started_s)
                first_result_s = time.monotonic() - started_s
                latencies_s = [camera.answered_s() for _ in range(_WARM_UP_FRAMES + frames)]
                memory_mb = peak_memory_mb(node.pid)
            finally:
                camera.close()
                node.terminate()
        printed.seek(0)
        library_s = [float(line) for line in printed.readlines()[-frames:]]
    added_s = np.subtract(latencies_s[-frames:], library_s).tolist()
    return {
        "frames": frames,
        **spread(latencies_s[-frames:]),
        "added_median_ms": percentile_ms(added_s, 50),
        "added_p99_ms": percentile_ms(added_s, 99),
        "start_to_first_result_s": round(first_result_s, 2),
        "peak_memory_mb": memory_mb,
    }


class _Camera:
    """Its messages are made once, as a driver's are before it stamps and sends them."""

    def __init__(self, frame: Frame, under_test: subprocess.Popen) -> None:
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.node import Node
        from std_msgs.msg import Header

        from articulation_perception.msg import JointArray
        from articulation_perception.ros.messages import camera_messages
        from articulation_perception.ros.node import NODE_NAME

        self._node, self._under_test = Node("bench"), under_test
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._header = Header(frame_id=ANY_DRIVER.frame)
        self._outputs = [
            (self._node.create_publisher(type(message), topic, 2), message)
            for topic, message in camera_messages(frame, self._header).items()
        ]
        self.received_ns: dict[int, int] = {}
        """By stamp."""
        self._node.create_subscription(JointArray, f"/{NODE_NAME}/joints", self._receive, 5)

    def latency_s(self, patience_s: float) -> float | None:
        now = self._node.get_clock().now()
        self._header.stamp = now.to_msg()
        for publisher, message in self._outputs:
            publisher.publish(message)
        deadline_s = time.monotonic() + patience_s
        while now.nanoseconds not in self.received_ns:
            if (left_s := deadline_s - time.monotonic()) <= 0:
                return None
            self._executor.spin_once(left_s)
        return (self.received_ns[now.nanoseconds] - now.nanoseconds) / 1e9

    def answered_s(self) -> float:
        if (latency_s := self.latency_s(_PATIENCE_S)) is None:
            raise ArticulationError("the node stopped answering; its log is above")
        return latency_s

    def require_node(self, started_s: float) -> None:
        if self._under_test.poll() is not None or time.monotonic() > started_s + _PATIENCE_S:
            raise ArticulationError("the node gave no joints; its log is above")

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()

    def _receive(self, joints: Any) -> None:
        self.received_ns[stamp_ns(joints.header.stamp)] = self._node.get_clock().now().nanoseconds


class _TimedPipeline(Pipeline):
    def detect(self, frame: Frame, min_score: float = DEFAULT_MIN_SCORE) -> Graph:
        started_s = time.perf_counter()
        graph = super().detect(frame, min_score)
        print(time.perf_counter() - started_s)
        return graph


if __name__ == "__main__":
    # Under PYTHONUNBUFFERED, each line's writing would count as the node's time.
    cast(TextIOWrapper, sys.stdout).reconfigure(write_through=False)
    main(_TimedPipeline)
