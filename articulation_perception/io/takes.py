"""What every source of frames gives, be it files, a folder or a bag."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.streams.axes import rotated
from articulation_perception.streams.framing import Shot
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.streams.settings import CameraSettings


class Stamp(NamedTuple):
    sec: int
    nanosec: int

    @classmethod
    def from_ns(cls, time_ns: int) -> "Stamp":
        return cls(*divmod(time_ns, 1_000_000_000))


@dataclass(frozen=True, eq=False)
class Take:
    """A stamped frame, where it came from, and the camera's pose if that was asked for."""

    source: "Source"
    name: str
    shot: Shot
    T_fixed_optical: Floats | None = None

    @property
    def fixed_frame(self) -> str:
        return self.source.fixed_frame

    @property
    def result_frame(self) -> str:
        return self.fixed_frame or self.shot.frame_id

    @property
    def T_result_optical(self) -> Floats:
        return self.shot.T_frame_optical if self.T_fixed_optical is None else self.T_fixed_optical

    def in_result_frame(self, graph: Graph) -> Graph:
        """The pipeline's result, in the fixed frame if there is one and else in the picture's."""
        if self.T_fixed_optical is None:
            return self.shot.in_own_frame(graph)
        return rotated(graph, self.T_fixed_optical[:3, :3], self.T_fixed_optical[:3, 3])

    @property
    def frame(self) -> Frame:
        return self.shot.frame

    @property
    def stamp_ns(self) -> int:
        return stamp_ns(self.shot.stamp)

    @property
    def where(self) -> str:
        return self.source.where(self.name)

    def json_line(self, record: dict[str, Any]) -> str:
        """A result as strict JSON, led by what says which frame it is for."""
        heading: dict[str, Any] = {"frame": self.name, "folder": str(self.source.path)}
        if self.source.stamped:
            heading["stamp"] = self.stamp_ns / 1e9
            heading["frame_id"] = self.result_frame
        try:
            return json.dumps(heading | record, allow_nan=False)
        except ValueError as error:
            raise InputError(
                f"{self.where}: the result holds a number that is not finite"
            ) from error


ReadTake = Callable[[], Take]
"""Does the costly part, and raises InputError for a bad frame."""


class Source(ABC):
    """Frames in order. Iterating raises InputError where the rest cannot be read."""

    path: Path
    name: str
    files: Sequence[Path]
    """All that it reads, so that no output takes the place of one."""
    count: int
    """How many frames to expect; a bag may give fewer."""
    rate_hz: float
    single = False
    """It is one frame, not a sequence."""
    fixed_frame = ""
    """The frame of its takes' poses. Empty where it has none, or none were asked for."""
    stamped = False
    """Its stamps and frame ids were recorded, not made up."""

    @abstractmethod
    def __iter__(self) -> Iterator[ReadTake]: ...

    def where(self, name: str) -> str:
        """Names one of its frames for people."""
        return str(self.path) if self.single else f"{self.path}, frame {name}"


@dataclass(frozen=True)
class Reading:
    """How to read a source."""

    settings: CameraSettings = field(default_factory=CameraSettings)
    start: int = 0
    every: int = 1
    posed: bool = False
    """If the source has poses, each take has its own or is refused."""
    camera_file: Path | None = None
    rate_hz: float = 10.0
    """Of files, which have no stamps."""
    topics: Mapping[str, str] = field(default_factory=dict)
    """Of a bag, by the keys of TOPIC_ARGUMENTS; the others are looked for."""
    fixed_frame: str = ""
    """The frame of the poses. Empty takes a bag's odom, world or map, or a folder's world."""
    tell: Callable[[str], None] = lambda line: None
    """Gets what was chosen or assumed on the user's behalf."""


DEFAULT_READING = Reading()
