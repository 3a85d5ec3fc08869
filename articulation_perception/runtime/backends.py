"""What a back end is, and the choice of one."""

from typing import Protocol

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.errors import InputError
from articulation_perception.model_folder import Model
from articulation_perception.pairs.contract import PairMotions, PartPoints

BACKENDS = ("auto", "cpu")


class Backend(Protocol):
    name: str

    def __call__(self, color_rgb: Array, intrinsics: Floats) -> Detections:
        """The arrays may be overwritten by the next call."""

    def pairs(self, parts: PartPoints) -> PairMotions:
        """FormNet, on the picture of the last call."""


def open_backend(name: str, model: Model, threads: int) -> tuple[Backend, str]:
    """The back end, and why it is this one."""
    from articulation_perception.runtime.openvino_cpu import OpenVinoBackend

    if name not in BACKENDS:
        raise InputError(f"backend must be one of {', '.join(BACKENDS)}, not {name!r}")
    return OpenVinoBackend(model, threads), "it is the only back end"
