"""Pairs a bag's pictures as the node would, and gives each pair its camera info and mask."""

from collections import deque
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

from articulation_perception.bags.discovery import Found
from articulation_perception.bags.reader import Bag
from articulation_perception.errors import InputError
from articulation_perception.streams.infos import RECENT_INFOS, info_of
from articulation_perception.streams.masks import MaskMatcher
from articulation_perception.streams.pairing import COLOR, DEPTH, Pairer, stamp_ns
from articulation_perception.streams.settings import CameraSettings


@dataclass(eq=False)
class Pair:
    color: Any
    depth: Any
    recorded_ns: int
    mask: Any = None
    color_info: Any = None
    depth_info: Any = None

    @property
    def stamp_ns(self) -> int:
        return stamp_ns(self.color.header.stamp)

    @property
    def size(self) -> int:
        return len(self.color.data) + len(self.depth.data)


class Pairs:
    """One pass over a bag. Unlike the node, it can wait, so each pair comes once and complete."""

    def __init__(self, bag: Bag, found: Found, settings: CameraSettings) -> None:
        self.pairer = Pairer(settings.max_skew_s)
        self.masks: MaskMatcher[Pair, Any] = MaskMatcher()
        self.masks.max_skew_s = settings.max_skew_s
        self.masks.max_delay_s = settings.max_mask_delay_s
        self.count = self.unreadable = 0
        self._bag, self._topics = bag, found.topics
        self._waiting: deque[Pair] = deque()
        self._infos = {
            topic: deque([found.first[topic]], RECENT_INFOS)
            for topic in (found.topics.camera_info, found.topics.depth_camera_info)
            if topic in found.first
        }

    def __iter__(self) -> Iterator[Pair]:
        for record in self._bag.records(astuple(self._topics)):
            try:
                message = self._bag.decode(record)
            except InputError:
                self.unreadable += 1
                continue
            self._add(record.topic, message, record.time_ns)
            # A pair's own info may follow it, so the newest one always waits.
            while len(self._waiting) > 1 and not self._may_get_mask(self._waiting[0]):
                yield self._completed(self._waiting.popleft())
        yield from map(self._completed, self._waiting)

    def _add(self, topic: str, message: Any, recorded_ns: int) -> None:
        match = None
        if topic in self._infos:
            self._infos[topic].append(message)
        elif topic == self._topics.segmentation:
            match = self.masks.add_mask(stamp_ns(message.header.stamp), message)
        elif paired := self.pairer.add(COLOR if topic == self._topics.color else DEPTH, message):
            pair = Pair(*paired, recorded_ns)
            self._waiting.append(pair)
            self.count += 1
            if self._topics.segmentation:
                match = self.masks.add_frame(pair.stamp_ns, pair, pair.size)
        if match:
            match[0].mask = match[1]

    def _may_get_mask(self, pair: Pair) -> bool:
        return pair.mask is None and self.masks.holds(pair)

    def _completed(self, pair: Pair) -> Pair:
        pair.color_info = info_of(pair.color, self._infos.get(self._topics.camera_info, ()))
        pair.depth_info = info_of(pair.depth, self._infos.get(self._topics.depth_camera_info, ()))
        return pair
