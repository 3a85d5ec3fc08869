"""Spares the making of messages for what has not changed since the last result."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Made = TypeVar("Made")


class Reuse(Generic[Made]):
    """Remembers by identity: the tracker hands on the same objects for parts that it left alone."""

    def __init__(self) -> None:
        self._before: dict[tuple[int, ...], tuple[Any, Made]] = {}
        self._now: dict[tuple[int, ...], tuple[Any, Made]] = {}

    def next_result(self) -> None:
        """Forgets what the last result did not use."""
        self._before, self._now = self._now, {}

    def get(self, make: Callable[..., Made], *sources: Any) -> Made:
        """`make(*sources)`, or what that gave for the last result."""
        key = tuple(map(id, sources))
        # Holding the sources keeps their ids from passing to other objects.
        self._now[key] = self._before.get(key) or (sources, make(*sources))
        return self._now[key][1]
