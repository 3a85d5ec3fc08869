"""Starts the node, plays it the shipped sample and shows what a subscriber receives."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from articulation_perception.cli.console import report_error, say
from articulation_perception.errors import ArticulationError
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.io.images import picture_format, write_picture
from articulation_perception.io.report import table
from articulation_perception.ros.session import keep_to_this_machine, ros_session
from articulation_perception.streams.images import color_rgb

_NODE = "/articulation_perception"
# The first start downloads the encoder.
_PATIENCE_S = 900


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("--picture", type=Path, default=Path("articulation-demo.png"))
    picture = parser.parse_args().picture
    keep_to_this_machine()
    with subprocess.Popen([sys.executable, "-m", __package__]) as node:
        try:
            picture_format(picture)
            with ros_session([]):
                _show(node, picture)
        except ArticulationError as error:
            report_error(error)
            return 1
        except KeyboardInterrupt:
            return 130
        finally:
            node.terminate()
    return 0


def _show(node: subprocess.Popen, picture: Path) -> None:
    from rclpy import spin_once
    from rclpy.node import Node
    from sensor_msgs.msg import Image

    from articulation_perception.msg import JointArray
    from articulation_perception.ros.messages import graph_from_message
    from articulation_perception.ros.player import Player

    results: list[Any] = []
    overlays: list[Any] = []
    demo = Node("demo")
    demo.create_subscription(JointArray, f"{_NODE}/joints", results.append, 1)
    demo.create_subscription(Image, f"{_NODE}/overlay", overlays.append, 1)
    player, frame = Player(demo), read_frame(SAMPLE_FOLDER)
    demo.create_timer(0.5, lambda: player.show(frame))
    deadline_s = time.monotonic() + _PATIENCE_S
    while not (results and overlays):
        if node.poll() is not None or time.monotonic() > deadline_s:
            raise ArticulationError("the node gave no joints; its log above says why")
        spin_once(demo)

    joints = results[0]
    say(f"\nReceived on {_NODE}/joints, in {joints.header.frame_id} (x right, y down, z forward):")
    say(f"\n{table(graph_from_message(joints))}\n")
    write_picture(picture, color_rgb(overlays[0]))
    say(f"Picture saved to {picture}")


if __name__ == "__main__":
    sys.exit(main())
