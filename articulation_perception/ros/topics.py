"""A subscription that fits itself to whoever publishes."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from articulation_perception.errors import InputError
from articulation_perception.ros.events import NO_SUBSCRIPTION_EVENTS
from articulation_perception.ros.health import PATIENCE_S, Rate
from articulation_perception.streams import cdr
from articulation_perception.streams.cameras import TRANSPORTS
from articulation_perception.streams.infos import RECENT_INFOS

_TYPE_NAMES = {
    kind: f"sensor_msgs/msg/{kind.__name__}" for kind in (CameraInfo, CompressedImage, Image)
}
# Jazzy has a policy of this name, but it looks at the publishers only once, and Humble has none.
_FOLLOW = "best_available"
_QUEUE_DEPTH = 3
# Fast DDS can miss a running camera until it next announces itself, which it does every 3 s.
_DISCOVERY_S = 3.2
# A policy, what a subscriber may ask of it, and the offer that does not meet that.
_UNMET = (
    ("reliability", ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT),
    ("durability", DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE),
)


@dataclass(frozen=True)
class _Choice:
    topic: str
    kind: type | None
    """None where the publishers' type is of no use."""
    reliability: ReliabilityPolicy
    durability: DurabilityPolicy


class FollowedTopic:
    """Subscribes to the first of several names that has a publisher, with that publisher's QoS."""

    def __init__(
        self,
        node: Node,
        name: str,
        candidates: Callable[[], Sequence[str]],
        on_message: Callable[[Any], None],
        on_garbage: Callable[[str], None],
    ) -> None:
        """`name` is the input's own, for remapping. `candidates` gives full names, best first."""
        self.name = name
        self.topic = ""
        self.infos: deque[Any] = deque(maxlen=RECENT_INFOS)
        """Its recent messages, if they are camera info."""
        self.rate = Rate()
        self.source: set[bytes] = set()
        """Its publishers when `has_new_source` last found any."""
        self._node, self._candidates = node, candidates
        self._on_message, self._on_garbage = on_message, on_garbage
        self._is_info = name.endswith("camera_info")
        self._kinds = (CameraInfo,) if self._is_info else (Image, CompressedImage)
        self._publishers: list[Any] = []
        self._choice: _Choice | None = None
        self._subscription: Any = None

    def follow(self) -> None:
        """Call it often: it looks at the publishers, and subscribes anew if they have changed."""
        candidates = self._candidates()
        for topic in candidates:
            self._publishers = self._node.get_publishers_info_by_topic(topic)
            if self._publishers:
                break
        else:
            if self.topic in candidates:
                return
            topic = candidates[0]
        choice = self._choose(topic)
        if choice == self._choice:
            return
        self.close()
        if topic != self.topic:
            self.topic = topic
            self.infos.clear()
        self._choice, self.rate = choice, Rate()
        if choice.kind is None:
            return
        qos = QoSProfile(
            depth=_QUEUE_DEPTH, reliability=choice.reliability, durability=choice.durability
        )
        try:
            self._subscription = self._node.create_subscription(
                choice.kind,
                topic,
                partial(self._receive, choice.kind),
                qos,
                event_callbacks=NO_SUBSCRIPTION_EVENTS,
                qos_overriding_options=self._overrides(),
                raw=True,
            )
        except RuntimeError as error:
            raise InputError(f"cannot subscribe to {topic}: {error}") from error

    @property
    def latest(self) -> Any:
        return self.infos[-1] if self.infos else None

    @property
    def offered(self) -> bool:
        return bool(self._publishers) or (self.rate.count > 0 and self.rate.quiet_s < PATIENCE_S)

    def has_new_source(self) -> bool:
        """Whether all its publishers have been replaced since this was last asked."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        before = self.source
        self.source = {bytes(publisher.endpoint_gid) for publisher in publishers} or before
        return bool(before) and before.isdisjoint(self.source)

    def forget(self) -> None:
        """Drops its infos. A latched one comes again, with a new subscription."""
        self.infos.clear()
        if self._choice and self._choice.durability == DurabilityPolicy.TRANSIENT_LOCAL:
            self._choice = None

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def why_silent(self) -> str | None:
        """None while messages come, or while it is too early to say."""
        if self.infos:
            return None
        if misfit := self.misfit():
            return f"{self.name}: {misfit}"
        if self.rate.quiet_s < PATIENCE_S:
            return None
        if not self._publishers:
            if self.rate.quiet_s < _DISCOVERY_S and not self._published(_TYPE_NAMES):
                return None
            similar = ", ".join(self._similar_topics()) or "none"
            return f"{self.name}: nobody publishes {self.topic} (similar topics: {similar})"
        return (
            f"{self.name}: {self.topic} is advertised, "
            f"but nothing has come for {self.rate.quiet_s:.0f} s"
            # Large pictures also crowd small messages out of the driver's buffers.
            " (if the camera runs, give its driver the DDS profile config/fastdds.xml)"
        )

    def describe(self) -> str:
        if not self._subscription:
            return self.topic
        reliability = self._subscription.qos_profile.reliability.name.lower()
        return f"{self.topic}, {reliability}, {self.rate.hz:.1f} Hz"

    def _receive(self, kind: type, data: bytes) -> None:
        self.rate.tick()
        try:
            # Were the executor to do this, one failure would block its callbacks for good.
            message = _read(data, kind)
        except (RuntimeError, ValueError, MemoryError) as error:
            self._on_garbage(f"{self.topic}: unreadable message ({type(error).__name__})")
        else:
            if self._is_info:
                self.infos.append(message)
            self._on_message(message)

    def _choose(self, topic: str) -> _Choice:
        offered = {publisher.topic_type for publisher in self._publishers}
        expected = self._kinds[-1 if topic.endswith(TRANSPORTS) else 0]
        kind = next((kind for kind in self._kinds if _TYPE_NAMES[kind] in offered), expected)
        profiles = [publisher.qos_profile for publisher in self._publishers]
        lossy = any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in profiles)
        # Old camera info is as good as new. An old picture is not.
        durabilities = {qos.durability for qos in profiles}
        latched = self._is_info and durabilities == {DurabilityPolicy.TRANSIENT_LOCAL}
        return _Choice(
            topic,
            None if self._wrong_type() else kind,
            ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )

    def _wrong_type(self) -> str | None:
        offered = {publisher.topic_type for publisher in self._publishers}
        if offered.isdisjoint(_TYPE_NAMES[kind] for kind in self._kinds):
            return min(offered, default=None)
        return None

    def misfit(self) -> str | None:
        """Why no publisher's messages can reach this subscription."""
        if not self._publishers:
            return None
        if wrong := self._wrong_type():
            return f"{self.topic} is {wrong}, not {_TYPE_NAMES[self._kinds[0]]}"
        for policy, asked, offered in _UNMET:
            theirs = {getattr(publisher.qos_profile, policy) for publisher in self._publishers}
            if getattr(self._subscription.qos_profile, policy) == asked and theirs == {offered}:
                return (
                    f"QoS mismatch: {self.topic} is published {offered.name.lower()}, but the "
                    f"parameter {self._override_name(policy)} asks for {asked.name.lower()}"
                )
        return None

    def _override_name(self, policy: str) -> str:
        return f"qos_overrides.{self.topic}.subscription.{policy}"

    def _overrides(self) -> QoSOverridingOptions:
        """rclpy would pin each overridable policy to its first value, so name only those set."""
        policies = [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH]
        for policy in (QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY):
            name = self._override_name(policy.name.lower())
            if not self._node.has_parameter(name):
                description = f"{_FOLLOW} follows the publishers."
                descriptor = ParameterDescriptor(description=description, read_only=True)
                self._node.declare_parameter(name, _FOLLOW, descriptor)
            if self._node.get_parameter(name).value != _FOLLOW:
                policies.append(policy)
        return QoSOverridingOptions(policies)

    def _published(self, kinds: Iterable[type]) -> list[str]:
        """The topics of these types, but for the node's own."""
        wanted = {_TYPE_NAMES[kind] for kind in kinds}
        own = self._node.resolve_topic_name("~")
        return [
            topic
            for topic, names in self._node.get_topic_names_and_types()
            if wanted.intersection(names)
            and not topic.startswith(f"{own}/")
            and self._node.count_publishers(topic)
        ]

    def _similar_topics(self) -> list[str]:
        def likeness(topic: str) -> tuple[bool, bool, float]:
            same_stream = ("depth" in topic) == self.name.startswith("depth")
            ratio = SequenceMatcher(None, topic, self.topic).ratio()
            return same_stream, not topic.endswith(TRANSPORTS), ratio

        return sorted(self._published(self._kinds), key=likeness, reverse=True)[:3]


def _read(data: bytes, kind: type) -> Any:
    """rclpy copies a picture twice more, but also takes the padding that a middleware may add."""
    try:
        return cdr.decode(data, _TYPE_NAMES[kind])
    except cdr.ERRORS:
        return deserialize_message(data, kind)
