"""Finds the camera info that held when a picture was taken."""

from collections.abc import Iterable
from typing import Any

from articulation_perception.streams.pairing import stamp_ns

RECENT_INFOS = 300
"""How many to keep for a frame that waits for its mask."""


def info_of(picture: Any, infos: Iterable[Any]) -> Any:
    """The last that is not stamped after the picture, or else the last; None if there is none."""
    # The node's executor may add to them meanwhile.
    newest_first, time_ns = list(infos)[::-1], stamp_ns(picture.header.stamp)
    due = (info for info in newest_first if stamp_ns(info.header.stamp) <= time_ns)
    return next(due, newest_first[0] if newest_first else None)
