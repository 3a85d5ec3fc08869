"""What a back end is, and the choice of one."""

from typing import TYPE_CHECKING, Protocol

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.errors import ArticulationError, InputError
from articulation_perception.model_folder import Model
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.runtime.cuda import Gpu
from articulation_perception.runtime.errors import AbsentError, BackendError

if TYPE_CHECKING:
    from articulation_perception.runtime.parity import Checked

GPU_BACKENDS = ("tensorrt", "tensorrt-rtx", "torch")
"""In the order that `auto` tries them, which is that of their expected speed."""
BACKENDS = ("auto", *GPU_BACKENDS, "cpu")


class Backend(Protocol):
    name: str

    def __call__(
        self, color_rgb: Array, intrinsics: Floats, depth_m: Floats | None = None
    ) -> Detections:
        """The arrays may be overwritten by the next call. Masks must be indexed by query."""

    def pairs(self, parts: PartPoints) -> PairMotions:
        """FormNet, on the picture of the last call."""


def open_backend(
    name: str, model: Model, threads: int, rebuild: bool = False
) -> tuple[Backend, str]:
    """The back end, and why it is this one. Only `auto` ever takes another than the one named."""
    if name not in BACKENDS:
        raise InputError(f"backend must be one of {', '.join(BACKENDS)}, not {name!r}")
    if name == "auto":
        return _fastest(model, threads, rebuild)
    if name == "cpu":
        return _open_cpu(model, threads), "it was asked for"
    try:
        checked = open_on_gpu(name, Gpu(), model, rebuild)
    except ArticulationError as error:
        raise BackendError(f"back end {name}: {error}") from error
    return checked.backend, f"it was asked for: {checked.about}"


def open_on_gpu(name: str, gpu: Gpu, model: Model, rebuild: bool = False) -> "Checked":
    """One of GPU_BACKENDS, once it has reproduced the model's reference outputs."""
    try:
        if name == "torch":
            return _open_torch(model)
        from articulation_perception.runtime.tensorrt_cache import open_tensorrt

        return open_tensorrt(name, gpu, model, rebuild)
    except ArticulationError:
        raise
    except Exception as error:  # Such as torch's lack of memory, or a library's changed interface.
        raise BackendError(f"{type(error).__name__}: {error}".partition("\n")[0]) from error


def _fastest(model: Model, threads: int, rebuild: bool) -> tuple[Backend, str]:
    try:
        gpu = Gpu()
    except BackendError as error:
        return _open_cpu(model, threads), f"no GPU can be used: {error}"
    refusals = []
    for name in GPU_BACKENDS:
        try:
            checked = open_on_gpu(name, gpu, model, rebuild)
        except ArticulationError as error:
            refusals.append(f"not {name}: {error}")
        else:
            return checked.backend, "; ".join(
                [f"the fastest that works: {checked.about}", *refusals]
            )
    return _open_cpu(model, threads), "; ".join([f"nothing works on the {gpu.name}", *refusals])


def _open_cpu(model: Model, threads: int) -> Backend:
    from articulation_perception.runtime.openvino_cpu import OpenVinoBackend

    return OpenVinoBackend(model, threads)


def _open_torch(model: Model) -> "Checked":
    try:
        from articulation_perception.runtime.torch_cuda import open_torch
    except ImportError as error:
        raise AbsentError(f"cannot import it ({error})") from error
    return open_torch(model)
