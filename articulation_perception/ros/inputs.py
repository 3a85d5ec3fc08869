"""A camera's topics: subscribed, paired, and explained when they give nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rclpy.node import Node

from articulation_perception.ros.health import PATIENCE_S, Rate
from articulation_perception.ros.segments import Segments
from articulation_perception.ros.topics import FollowedTopic
from articulation_perception.ros.transforms import Transforms
from articulation_perception.streams.cameras import TRANSPORTS, info_beside
from articulation_perception.streams.framing import Picture, Shot, make_shot
from articulation_perception.streams.infos import info_of
from articulation_perception.streams.pairing import COLOR, DEPTH, Pairer, stamp_ns
from articulation_perception.streams.settings import CameraSettings

# A frame's own camera info may come just after its pictures, and may have changed.
_INFO_WAIT_S = 0.01


@dataclass(frozen=True)
class Pair:
    color: Any
    depth: Any
    paired_s: float
    arrived_s: float
    """When the earlier of the two came. Both times are monotonic."""
    segmentation: Any = None


@dataclass(frozen=True)
class _Arrival:
    """A message as the pairer wants it, with the time at which it came."""

    header: Any
    data: Any
    message: Any
    time_s: float


class Inputs:
    def __init__(
        self,
        node: Node,
        settings: Callable[[], CameraSettings],
        on_pair: Callable[[Pair], None],
        on_garbage: Callable[[str], None],
    ) -> None:
        self.pairs = Rate()
        self._node, self._settings = node, settings
        self._on_pair, self._on_garbage = on_pair, on_garbage
        self._pairer = Pairer(settings().max_skew_s)
        self.transforms = Transforms(node)
        self._awaiting_info: Pair | None = None
        driver = settings().driver
        self.color = self._image("color/image", driver.color_topics, COLOR)
        self.depth = self._image("depth/image", driver.depth_topics, DEPTH)
        self._color_info = self._info("color/camera_info", self.color)
        self._depth_info = self._info("depth/camera_info", self.depth)
        self.segments: Segments[Pair] = Segments(
            node, settings, lambda pair, mask: on_pair(replace(pair, segmentation=mask)), on_garbage
        )

    def follow(self) -> None:
        if self._settings().gravity_frame:
            self.transforms.listen()
        for topic in self._topics():
            topic.follow()

    def close(self) -> None:
        self.transforms.close()
        for topic in self._topics():
            topic.close()

    def shot(self, pair: Pair) -> Shot:
        """The slow part, for the worker's thread. Raises InputError."""
        info = self._color_info.latest
        if info and stamp_ns(info.header.stamp) < stamp_ns(pair.color.header.stamp):
            time.sleep(max(0.0, pair.paired_s + _INFO_WAIT_S - time.monotonic()))
        color = _picture(self.color, pair.color, self._color_info)
        depth = _picture(self.depth, pair.depth, self._depth_info)
        mask = pair.segmentation and _picture(
            self.segments.topic, pair.segmentation, self._color_info
        )
        return make_shot(color, depth, self._settings(), self.transforms.look_up, mask)

    def problems(self) -> list[str]:
        needed = (self.color, self.depth, self._color_info)
        if silent := [line for topic in needed if (line := topic.why_silent())]:
            return silent
        if self.pairs.quiet_s > PATIENCE_S and min(self.color.rate.hz, self.depth.rate.hz) > 1:
            return [
                f"colour and depth do not pair: depth is stamped {self._pairer.skew_s:+.3f} s from "
                f"colour, and max_skew_s is {self._pairer.max_skew_s}; turn on the driver's "
                "synchronisation, or raise max_skew_s if the camera stands still"
            ]
        return []

    def figures(self) -> dict[str, str]:
        return {
            **{topic.name: topic.describe() for topic in self._topics()},
            "pairs, Hz": f"{self.pairs.hz:.1f}",
            "stamp skew, s": f"{self._pairer.skew_s:+.3f}",
            "jumps back in time": str(self._pairer.jumps),
            **self.segments.figures(),
        }

    def _topics(self) -> list[FollowedTopic]:
        return [self.color, self.depth, self._color_info, self._depth_info, self.segments.topic]

    def _remapped(self, name: str) -> list[str]:
        topic = self._node.resolve_topic_name(name)
        return [] if topic == self._node.resolve_topic_name(name, only_expand=True) else [topic]

    def _image(self, name: str, defaults: tuple[str, ...], stream: int) -> FollowedTopic:
        topics = self._remapped(name) or map(self._node.resolve_topic_name, defaults)
        transports = TRANSPORTS if stream == DEPTH else TRANSPORTS[1:]
        candidates = [topic + suffix for topic in topics for suffix in ("", *transports)]
        return FollowedTopic(
            self._node, name, lambda: candidates, partial(self._add, stream), self._on_garbage
        )

    def _info(self, name: str, image: FollowedTopic) -> FollowedTopic:
        def candidates() -> list[str]:
            beside = info_beside(image.topic)
            return self._remapped(name) or [beside, self._node.resolve_topic_name(name)]

        return FollowedTopic(
            self._node, name, candidates, lambda info: self._hand_over(), self._on_garbage
        )

    def _add(self, stream: int, message: Any) -> None:
        self._pairer.max_skew_s = self._settings().max_skew_s
        now_s = time.monotonic()
        if paired := self._pairer.add(
            stream, _Arrival(message.header, message.data, message, now_s)
        ):
            color, depth = paired
            self.pairs.tick()
            self._forget_info_of_old_source(stamp_ns(color.header.stamp))
            if color.header.frame_id != depth.header.frame_id:
                self.transforms.listen()
            arrived_s = min(color.time_s, depth.time_s)
            self._awaiting_info = Pair(color.message, depth.message, now_s, arrived_s)
            self._hand_over()

    def _forget_info_of_old_source(self, time_ns: int) -> None:
        """A restarted driver may have another calibration, and its pictures may come first."""
        in_doubt = [
            info
            for info in (self._color_info, self._depth_info)
            if info.latest and stamp_ns(info.latest.header.stamp) != time_ns
        ]
        # Asking who publishes is slow, and most frames bring their own info.
        if (in_doubt or not self.color.source) and self.color.has_new_source():
            for info in in_doubt:
                info.forget()

    def _hand_over(self) -> None:
        if self._awaiting_info and self._color_info.latest:
            pair, self._awaiting_info = self._awaiting_info, None
            size = len(pair.color.data) + len(pair.depth.data)
            if not self.segments.add_frame(pair.color.header.stamp, pair, size):
                self._on_pair(pair)


def _picture(image: FollowedTopic, message: Any, info: FollowedTopic) -> Picture:
    return Picture(image.topic, message, info.topic, info_of(message, info.infos))
