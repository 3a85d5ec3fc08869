"""The MoveIt bridge and the example that opens a part. Only these need moveit_msgs."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from threading import Event
from typing import NoReturn

from articulation_perception.errors import InputError
from articulation_perception.ros import process
from articulation_perception.ros.session import ros_session


def run(module: str) -> NoReturn:
    """Runs the `main` of a module in this package, once ROS is up."""

    def program(stop: Event) -> None:
        with ros_session():
            if not find_spec("moveit_msgs"):
                raise InputError("this needs MoveIt: sudo apt install ros-$ROS_DISTRO-moveit-msgs")
            main: Callable[[Event], None] = import_module(f"{__name__}.{module}").main
            main(stop)

    process.run(program)
