"""The optional segmentation topic."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.node import Node

from articulation_perception.ros.health import PATIENCE_S, Rate
from articulation_perception.ros.topics import FollowedTopic
from articulation_perception.streams.cameras import TRANSPORTS
from articulation_perception.streams.masks import MaskMatcher
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.streams.settings import CameraSettings

NAME = "segmentation"

Held = TypeVar("Held")


class Segments(Generic[Held]):
    """Keeps recent frames while anyone offers masks, and hands on each with its mask."""

    def __init__(
        self,
        node: Node,
        settings: Callable[[], CameraSettings],
        on_match: Callable[[Held, Any], None],
        on_garbage: Callable[[str], None],
    ) -> None:
        self._settings, self._on_match = settings, on_match
        self._matcher: MaskMatcher[Held, Any] = MaskMatcher()
        self._matches, self._misses = Rate(), Rate()
        name = node.resolve_topic_name(NAME)
        candidates = [name, name + TRANSPORTS[1]]
        self.topic = FollowedTopic(node, NAME, lambda: candidates, self._add_mask, on_garbage)

    def add_frame(self, stamp: Any, frame: Held, size: int) -> bool:
        """Returns whether this frame's own mask was waiting for it."""
        if not self.topic.offered:
            self._matcher.forget_frames()
        match = self._hand_on(self._tuned().add_frame(stamp_ns(stamp), frame, size))
        return match is frame

    def cautions(self) -> list[str]:
        if self.topic.offered and (misfit := self.topic.misfit()):
            return [f"{NAME}: {misfit}"]
        if self._misses.count and self._misses.quiet_s < PATIENCE_S < self._matches.quiet_s:
            return [
                f"{NAME}: masks fit no frame that is kept, the last being stamped "
                f"{self._matcher.offset_s:+.2f} s from the newest; give each mask its colour "
                "picture's stamp, or raise max_mask_delay_s"
            ]
        return []

    def figures(self) -> dict[str, str]:
        return {
            "masks with their frame": str(self._matches.count),
            "masks without": str(self._matcher.missed),
        }

    def _add_mask(self, message: Any) -> None:
        self._hand_on(self._tuned().add_mask(stamp_ns(message.header.stamp), message))

    def _tuned(self) -> MaskMatcher[Held, Any]:
        settings, matcher = self._settings(), self._matcher
        matcher.max_skew_s, matcher.max_delay_s = settings.max_skew_s, settings.max_mask_delay_s
        return matcher

    def _hand_on(self, match: tuple[Held, Any] | None) -> Held | None:
        while self._misses.count < self._matcher.missed:
            self._misses.tick()
        if match is None:
            return None
        self._matches.tick()
        self._on_match(*match)
        return match[0]
