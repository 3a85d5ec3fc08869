"""Check the install, and then a live camera as the node would see it."""

import argparse
import os
import platform
import time
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from articulation_perception.cli import doctor_gpu, options
from articulation_perception.cli.console import say, say_figures
from articulation_perception.errors import ArticulationError
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.ros.session import ros_session
from articulation_perception.streams.cameras import DRIVERS, TOPIC_ARGUMENTS

if TYPE_CHECKING:
    from articulation_perception.pipeline import Pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--install-only", action="store_true", help="do not look for a camera")
    parser.add_argument(
        "--gpu", action="store_true", help="instead, build, check and time the GPU back ends"
    )
    parser.add_argument("--camera", choices=DRIVERS, help="the driver, whose topics to expect")
    for argument, name in TOPIC_ARGUMENTS.items():
        parser.add_argument(f"--{argument.replace('_', '-')}", metavar="TOPIC", help=f"for {name}")
    parser.add_argument("--namespace", default="", help="what relative topics lie under")
    parser.add_argument("--params-file", metavar="YAML", help="the node's parameters, under /**")
    parser.add_argument(
        "--seconds",
        type=options.between(3.0, 600.0),
        default=4.0,
        help="how long to listen (default: %(default)s)",
    )
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    pipelines: list[Pipeline] = []
    say(f"Python {platform.python_version()} on {platform.machine()}")
    if arguments.gpu:
        return doctor_gpu.examine(arguments)
    passed = [
        _check("model", lambda: _try_model(arguments, pipelines)),
        _check("ROS 2", _try_ros),
        _check("TF", _try_tf),
    ]
    if all(passed) and not arguments.install_only:
        passed.append(_check("camera", lambda: _try_camera(arguments, pipelines[0])))
    return 0 if all(passed) else 1


def _check(subject: str, attempt: Callable[[], str]) -> bool:
    try:
        say(f"ok      {subject}: {attempt()}")
    except (ArticulationError, ImportError) as error:
        say(f"FAILED  {subject}: {error}")
        return False
    return True


def _try_model(arguments: argparse.Namespace, pipelines: "list[Pipeline]") -> str:
    pipeline, frame = options.load_pipeline(arguments), read_frame(SAMPLE_FOLDER)
    parts = pipeline.detect(frame).parts
    if not parts:
        raise ArticulationError(f"{arguments.model} finds nothing in the sample frame")
    pipelines.append(pipeline)
    return (
        f"{arguments.model} finds {len(parts)} parts in the sample frame, "
        f"on {pipeline.backend} ({pipeline.backend_reason})"
    )


def _try_ros() -> str:
    with ros_session([]):
        import_module("articulation_perception.ros.node")
        middleware = import_module("rclpy.utilities").get_rmw_implementation_identifier()
    return f"{middleware}, domain {os.getenv('ROS_DOMAIN_ID', '0')}, with this package's messages"


def _try_tf() -> str:
    try:
        import_module("tf2_ros")
    except ImportError:
        return "tf2_ros is absent; fixed_frame, gravity_frame, unaligned depth and MoveIt need it"
    return "tf2_ros is there"


def _try_camera(arguments: argparse.Namespace, pipeline: "Pipeline") -> str:
    from articulation_perception.ros.node import NODE_NAME, PerceptionNode

    # Under its own name, so that nobody takes its joints for the real node's.
    ros_arguments = ["--ros-args", "-r", f"__node:={NODE_NAME}_doctor", "--disable-stdout-logs"]
    ros_arguments += ["-r", f"__ns:=/{arguments.namespace.strip('/')}"]
    if arguments.params_file:
        ros_arguments += ["--params-file", arguments.params_file]
    if arguments.camera:
        ros_arguments += ["-p", f"camera:={arguments.camera}"]
    ros_arguments += ["-p", "autostart:=true", "-p", "continuous:=true"]
    for argument, name in TOPIC_ARGUMENTS.items():
        if topic := getattr(arguments, argument):
            ros_arguments += ["-r", f"{name}:={topic}"]

    with ros_session(ros_arguments):
        node = PerceptionNode(lambda model, threads, backend: pipeline)
        deadline_s = time.monotonic() + arguments.seconds
        health = node.spin_until(lambda: time.monotonic() > deadline_s)
    say_figures({"camera": health.figures}, as_json=False)
    if health.problems or health.figures["results"] == "0":
        raise ArticulationError("\n                ".join(health.problems) or health.line)
    return "; ".join(["it gives results", *health.cautions])
