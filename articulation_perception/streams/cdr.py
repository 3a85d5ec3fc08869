"""Reads serialised messages without ROS, and without copying their pixels."""

from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
"""The types that are read or written have one layout in every distribution."""
ERRORS = (SerdeError, IndexError, AssertionError)
"""What bytes that are no such message raise."""


def decode(data: bytes | memoryview, kind: str) -> Any:
    """`kind` is as `sensor_msgs/msg/Image`. The message's arrays are views of `data`."""
    return TYPES.deserialize_cdr(memoryview(data), kind)
