"""What the node needs of a pipeline."""

from collections.abc import Mapping
from typing import Protocol

from articulation_perception.frame import Frame
from articulation_perception.graph import Graph


class Detector(Protocol):
    second_opinion: bool
    backend_reason: str

    @property
    def backend(self) -> str: ...

    @property
    def stage_times_s(self) -> Mapping[str, float]: ...

    def detect(self, frame: Frame, min_score: float) -> Graph: ...


class LoadDetector(Protocol):
    """As `Pipeline` itself is."""

    def __call__(self, model: str, threads: int, *, backend: str) -> Detector: ...
