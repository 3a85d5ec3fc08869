"""A node under test, a camera for it, and a subscriber."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from articulation_perception.msg import JointArray
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from std_msgs.msg import Header

from articulation_perception.ros.messages import camera_messages, xyz
from articulation_perception.streams.pairing import stamp_ns

STAND_IN = (sys.executable, str(Path(__file__).with_name("stand_in.py")))
REAL_NODE = (sys.executable, "-m", "articulation_perception.ros")
FRAME_ID = "camera_optical"
COLOR, DEPTH, INFO = "color/image", "depth/image", "color/camera_info"

RELIABLE = QoSProfile(depth=5)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# It only keeps a broken test from hanging.
_GIVE_UP_S = 90


def messages_of(frame, frame_id=FRAME_ID):
    """Topic -> message, as an ordinary camera gives them."""
    messages = camera_messages(frame, Header())
    for message in messages.values():
        message.header = Header(frame_id=frame_id)
    return messages


def origin_m(result):
    (joint,) = result.joints
    return xyz(joint.origin)


@dataclass
class Status:
    level: bytes = b""
    message: str = ""
    figures: dict | None = None


class Rig:
    def __init__(self, namespace):
        self.namespace = namespace
        self.node = Node("camera", namespace=namespace)
        self.process = None
        self.status = Status(figures={})
        self.results = self.listen(JointArray, "joints")
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note_status, 10)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._publishers = {}
        self._log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115

    def start(self, program=STAND_IN, remaps=(), **parameters):
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for remap in remaps:
            arguments += ["-r", remap]
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={value}"]
        return self.run(*program, *arguments)

    def run(self, *command):
        with Path(self._log.name).open("a") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
            )
        return self

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group. Returns the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(_GIVE_UP_S)

    def close(self):
        if self.process and self.process.poll() is None:
            self.interrupt()
        print(self.log)
        self._log.close()
        self._executor.shutdown()
        self.node.destroy_node()

    def listen(self, kind, output):
        received = []
        self.node.create_subscription(
            kind, f"articulation_perception/{output}", received.append, 50
        )
        return received

    def advertise(self, messages, qos=RELIABLE):
        for topic, message in messages.items():
            if topic not in self._publishers:
                self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)

    def unplug(self, *topics):
        for topic in topics or list(self._publishers):
            self.node.destroy_publisher(self._publishers.pop(topic))

    def send(self, messages, time_ns=None):
        """Publishes the messages with one stamp, and returns it."""
        self.advertise(messages)
        time_ns = time.time_ns() if time_ns is None else time_ns
        for topic, message in messages.items():
            message.header.stamp = Time(nanoseconds=time_ns).to_msg()
            self._publishers[topic].publish(message)
        return time_ns

    def await_matches(self):
        """What is published before both sides have found each other is lost."""
        publishers = self._publishers.values()
        self.until(lambda: all(each.get_subscription_count() for each in publishers))

    def send_bytes(self, topic, data):
        self._publishers[topic].publish(data)

    def spin(self, seconds):
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left_s)

    def until(self, condition, meanwhile=lambda: None, every_s=0.03):
        end_s = time.monotonic() + _GIVE_UP_S
        while not (outcome := condition()):
            assert self.process.poll() is None, f"the node ended:\n{self.log}"
            assert time.monotonic() < end_s, f"waited in vain; the node says: {self.status}"
            meanwhile()
            self.spin(every_s)
        return outcome

    def result_at(self, *times_ns):
        stamped = (each for each in self.results if stamp_ns(each.header.stamp) in times_ns)
        return next(stamped, None)

    def result_of(self, messages, every_s=0.03):
        """Streams the messages until one of them has its result."""
        sent = []
        return self.until(
            lambda: self.result_at(*sent), lambda: sent.append(self.send(messages)), every_s
        )

    def complaint(self, text, messages=None, only_if=lambda line: True):
        """Streams the messages until the diagnostics and the log both hold the text.

        While DDS is still discovering, the line may name other topics; `only_if` waits that out.
        """
        self.until(
            lambda: (
                text in self.status.message and only_if(self.status.message) and text in self.log
            ),
            lambda: self.send(messages or {}),
        )
        return self.status.message

    def request(self, kind, service, request):
        client = self.node.create_client(kind, f"articulation_perception/{service}")
        self.until(client.service_is_ready)
        return client.call_async(request)

    def call(self, kind, service, request, meanwhile=lambda: None):
        answer = self.request(kind, service, request)
        self.until(answer.done, meanwhile)
        return answer.result()

    def set_parameter(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        request = SetParameters.Request(parameters=parameters)
        return self.call(SetParameters, "set_parameters", request).results[0]

    def _note_status(self, message):
        (status,) = message.status
        if f"/{status.name}" == f"{self.namespace}/articulation_perception":
            figures = {each.key: each.value for each in status.values}
            self.status = Status(status.level, status.message, figures)
