"""What the node needs of a pipeline."""

from collections.abc import Callable, Mapping
from typing import Protocol

from articulation_perception.frame import Frame
from articulation_perception.graph import Graph


class Detector(Protocol):
    second_opinion: bool

    @property
    def backend(self) -> str: ...

    @property
    def stage_times_s(self) -> Mapping[str, float]: ...

    def detect(self, frame: Frame, min_score: float) -> Graph: ...


LoadDetector = Callable[[str, int], Detector]
"""(model, threads) -> a detector, as `Pipeline` itself is."""
