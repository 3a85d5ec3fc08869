"""The node's state, on /diagnostics and in the log."""

import re
import time
from collections import deque
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from articulation_perception.ros.events import NO_PUBLISHER_EVENTS

PATIENCE_S = 2.0
"""How long something may be missing before it is a problem."""

_PUBLISH_EVERY_S = 1.0
_WARN_AT_MOST_EVERY_S = 2.0
_REPEAT_EVERY_S = 15.0


class Rate:
    """Counts events, and knows how often they have come lately."""

    def __init__(self) -> None:
        self.count = 0
        self._started_s = time.monotonic()
        self._times_s: deque[float] = deque(maxlen=30)

    def tick(self) -> None:
        self.count += 1
        self._times_s.append(time.monotonic())

    @property
    def quiet_s(self) -> float:
        """Since the last event, or since the start."""
        return time.monotonic() - (self._times_s[-1] if self._times_s else self._started_s)

    @property
    def hz(self) -> float:
        if len(self._times_s) < 2:
            return 0.0
        interval_s = (self._times_s[-1] - self._times_s[0]) / (len(self._times_s) - 1)
        return 1 / max(interval_s, self.quiet_s)


@dataclass
class Health:
    summary: str
    problems: list[str] = field(default_factory=list)
    """Why there are no results."""
    cautions: list[str] = field(default_factory=list)
    """What is amiss although there are."""
    figures: dict[str, str] = field(default_factory=dict)

    @property
    def line(self) -> str:
        return " | ".join(self.problems or self.cautions) or self.summary


class Reporter:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(
            DiagnosticArray, "/diagnostics", 10, event_callbacks=NO_PUBLISHER_EVENTS
        )
        self._published_s = self._warned_s = -_REPEAT_EVERY_S
        self._logged = ""

    def report(self, health: Health) -> None:
        now_s = time.monotonic()
        if now_s - self._published_s >= _PUBLISH_EVERY_S:
            self._published_s = now_s
            self._publish(health)
        # A line that differs only in its figures is no news.
        gist, amiss = re.sub(r"[\d.]+", "", health.line), health.problems or health.cautions
        if gist != self._logged:
            due = now_s - self._warned_s >= _WARN_AT_MOST_EVERY_S
        else:
            due = bool(health.problems) and now_s - self._warned_s >= _REPEAT_EVERY_S
        if not due:
            return
        self._logged = gist
        if amiss:
            self._warned_s = now_s
            self._node.get_logger().warning(health.line)
        else:
            self._node.get_logger().info(health.line)

    def _publish(self, health: Health) -> None:
        level = DiagnosticStatus.WARN if health.cautions else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if health.problems else level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=health.line,
            hardware_id=health.figures.get("frame", ""),
            values=[KeyValue(key=key, value=value) for key, value in health.figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
