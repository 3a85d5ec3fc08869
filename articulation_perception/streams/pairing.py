"""Pairs colour and depth messages by their stamps."""

import statistics
from bisect import bisect_left
from collections import deque
from typing import Any

COLOR, DEPTH = 0, 1

# What is kept of each stream while its partner is late.
HISTORY_NS = 2_000_000_000
HISTORY_BYTES = 96 << 20
HISTORY_MESSAGES = 2000


def stamp_ns(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


class Pairer:
    """Gives each message at most one partner: the nearest in time, within `max_skew_s`."""

    def __init__(self, max_skew_s: float) -> None:
        self.max_skew_s = max_skew_s
        self.jumps = 0
        """How often the colour stamps went back, as when a bag loops."""
        self._streams = (_Stream(), _Stream())

    def add(self, stream: int, message: Any) -> tuple[Any, Any] | None:
        """The newest (colour, depth) that this message completes. Older messages are dropped."""
        went_back = self._streams[stream].append(message)
        self.jumps += went_back and stream == COLOR
        color, depth = self._streams
        few, many = sorted(self._streams, key=lambda each: len(each.stamps))
        for index in reversed(range(len(few.stamps))):
            partner = many.nearest(few.stamps[index])
            skew_ns = many.stamps[partner] - few.stamps[index]
            if abs(skew_ns) > self.max_skew_s * 1e9 or few.nearest(many.stamps[partner]) != index:
                continue
            earlier, place = (few, index) if skew_ns > 0 else (many, partner)
            if earlier.may_bring_nearer(place, abs(skew_ns)):
                continue
            taken = {few: few.take(index), many: many.take(partner)}
            return taken[color], taken[depth]
        return None

    @property
    def skew_s(self) -> float:
        """How far the newest depth stamp is after the newest colour stamp."""
        color_ns, depth_ns = (stream.newest_ns for stream in self._streams)
        return 0.0 if color_ns is None or depth_ns is None else (depth_ns - color_ns) / 1e9


class _Stream:
    def __init__(self) -> None:
        self.stamps: list[int] = []
        self.newest_ns: int | None = None
        self._messages: list[Any] = []
        self._bytes = 0
        self._intervals_ns: deque[int] = deque(maxlen=9)

    def append(self, message: Any) -> bool:
        """Returns whether time went back."""
        now_ns, before_ns = stamp_ns(message.header.stamp), self.newest_ns
        if before_ns is not None and now_ns > before_ns:
            self._intervals_ns.append(now_ns - before_ns)
        else:
            # Only this stream starts afresh: the other may have jumped already.
            self._drop(len(self.stamps))
        self.newest_ns = now_ns
        self.stamps.append(now_ns)
        self._messages.append(message)
        self._bytes += len(message.data)
        while len(self.stamps) > 1 and (
            now_ns - self.stamps[0] > HISTORY_NS
            or self._bytes > HISTORY_BYTES
            or len(self.stamps) > HISTORY_MESSAGES
        ):
            self._drop(1)
        return before_ns is not None and now_ns < before_ns

    def nearest(self, time_ns: int) -> int:
        after = bisect_left(self.stamps, time_ns)
        around = range(max(after - 1, 0), min(after + 1, len(self.stamps)))
        return min(around, key=lambda index: abs(self.stamps[index] - time_ns))

    def may_bring_nearer(self, index: int, skew_ns: int) -> bool:
        """Whether the message to come is due nearer than `index` to a time `skew_ns` after it."""
        if index + 1 < len(self.stamps) or not self._intervals_ns:
            return False
        return skew_ns > statistics.median_low(self._intervals_ns) / 2

    def take(self, index: int) -> Any:
        message = self._messages[index]
        self._drop(index + 1)
        return message

    def _drop(self, count: int) -> None:
        self._bytes -= sum(len(message.data) for message in self._messages[:count])
        del self.stamps[:count], self._messages[:count]
