"""Plays frame folders as a camera would, round and round."""

import argparse
import sys
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from threading import Event
from typing import NoReturn

from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from articulation_perception.cli.options import between
from articulation_perception.frame import Frame
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.ros import process
from articulation_perception.ros.messages import image_message, info_message
from articulation_perception.ros.session import ros_session
from articulation_perception.streams.cameras import ANY_DRIVER


class Player:
    """Publishes on the topics that the node reads."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._info = node.create_publisher(CameraInfo, "color/camera_info", 2)
        self._color = node.create_publisher(Image, "color/image", 2)
        self._depth = node.create_publisher(Image, "depth/image", 2)

    def show(self, frame: Frame) -> None:
        header = Header(stamp=self._clock.now().to_msg(), frame_id=ANY_DRIVER.frame)
        self._info.publish(info_message(frame.camera, header))
        self._color.publish(image_message(frame.color_rgb, "rgb8", header))
        self._depth.publish(image_message(frame.depth_m.astype("<f4"), "32FC1", header))


def main() -> NoReturn:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", type=Path, nargs="*", metavar="FOLDER", help="default: the shipped sample"
    )
    parser.add_argument("--rate", type=between(0.01, 100.0), default=2.0, help="frames a second")
    arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
    process.run(lambda stop: _play(arguments.folders or [SAMPLE_FOLDER], arguments.rate, stop))


def _play(folders: Sequence[Path], rate_hz: float, stop: Event) -> None:
    with ros_session():
        node = Node("player")
        player = Player(node)
        try:
            for folder in cycle(folders):
                player.show(read_frame(folder))
                if stop.wait(1 / rate_hz):
                    return
        finally:
            node.destroy_node()


if __name__ == "__main__":
    main()
