"""The back end for GPUs without TensorRT."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.model_folder import Model
from articulation_perception.networks.loading import Modules, load_modules
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.published.design import read_design
from articulation_perception.runtime import parity, reference
from articulation_perception.runtime.device_rows import DeviceRows
from articulation_perception.runtime.errors import AbsentError, require_finite
from articulation_perception.runtime.padding import cropped, padded
from articulation_perception.runtime.progress import announce

DEVICE = "cuda:0"


def open_torch(model: Model) -> parity.Checked:
    """With the trunk in FP16, or in FP32 where FP16 gives wrong answers."""
    if not torch.cuda.is_available():
        raise AbsentError(f"torch {torch.__version__} cannot use CUDA here")
    cases, modules = reference.load(model), load_modules(model)
    # The published networks make tensors from Python data, which no graph can capture.
    capture = read_design(model.folder) is None

    def attempt(precision: str) -> tuple[TorchBackend, parity.Parity]:
        backend = TorchBackend(modules, precision, capture)
        return backend, parity.check(backend, cases)

    about = f"torch {torch.__version__} on {torch.cuda.get_device_name(DEVICE)}"
    return parity.in_fp16_or_fp32(attempt, about)


class TorchBackend:
    def __init__(self, modules: Modules, precision: str, capture: bool) -> None:
        self.name = f"torch {precision}"
        trunk, heads, formnet = modules
        for module in filter(None, modules):
            module.to(DEVICE)
        kept: dict[str, Tensor] = {}
        # Cached casts would be freed under a captured graph.
        kind, half = torch.device(DEVICE).type, precision == "fp16"
        autocast = partial(torch.autocast, kind, torch.half, half, cache_enabled=False)

        def detect(intrinsics: Tensor, *pictures: Tensor) -> Detections:
            with autocast():
                features = trunk(*pictures)
            features = type(features)(*(one.float() for one in features))
            if formnet:
                # FormNet's graph reads it at one address.
                kept.setdefault("coarse", torch.empty_like(features.coarse)).copy_(features.coarse)
            return heads(features, intrinsics)

        def pairs(*parts: Tensor) -> PairMotions:
            assert formnet
            return formnet(kept["coarse"], PartPoints(*parts))

        stream = torch.cuda.Stream(DEVICE)
        stream.wait_stream(torch.cuda.current_stream(DEVICE))
        self._in_stream = partial(torch.cuda.stream, stream)
        self._detect, self._pairs = _Replayed(detect, capture), _Replayed(pairs, capture)

    def __call__(
        self, color_rgb: Array, intrinsics: Floats, depth_m: Floats | None = None
    ) -> Detections:
        pictures = [color_rgb] if depth_m is None else [color_rgb, depth_m]
        with self._in_stream():
            outputs = self._detect([intrinsics.astype(np.float32), *pictures])
            tensors = dict(zip(Detections._fields, outputs, strict=True))
            masks = tensors.pop("mask_logits")
            small = dict(zip(tensors, _to_host(list(tensors.values())), strict=True))
        require_finite(small["class_logits"])
        rows = DeviceRows(tuple(masks.shape), partial(self._fetch_masks, masks))
        return Detections(**small, mask_logits=rows)

    def pairs(self, parts: PartPoints) -> PairMotions:
        with self._in_stream():
            motions = PairMotions(*_to_host(self._pairs(padded(parts))))
        return cropped(motions, len(parts.present))

    def _fetch_masks(self, masks: Tensor, queries: list[int]) -> Array:
        with self._in_stream():
            return masks[queries].cpu().numpy()


class _Replayed:
    """A function that runs as a CUDA graph from its second call with the same shapes."""

    def __init__(self, function: Callable[..., Sequence[Tensor]], capture: bool) -> None:
        self._function, self._capture = function, capture
        self._inputs: list[Tensor] = []
        self._outputs: Sequence[Tensor] = ()
        self._graph: torch.cuda.CUDAGraph | None = None

    @torch.no_grad()
    def __call__(self, arrays: Sequence[Array]) -> list[Tensor]:
        """Arrays and results have no batch axis. The next call overwrites the results."""
        given = [torch.tensor(array[None]) for array in arrays]
        if [one.shape for one in given] != [one.shape for one in self._inputs]:
            self._graph, self._inputs = None, [one.to(DEVICE) for one in given]
        else:
            for held, one in zip(self._inputs, given, strict=True):
                held.copy_(one, non_blocking=True)
            if self._capture and self._graph is None:
                self._record()
        if self._graph is None:
            self._outputs = self._function(*self._inputs)
        else:
            self._graph.replay()
        return [one[0] for one in self._outputs]

    def _record(self) -> None:
        # Each graph has a pool of its own, and torch keeps those of dropped graphs until asked.
        torch.cuda.empty_cache()
        graph = torch.cuda.CUDAGraph()
        try:
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                self._outputs = self._function(*self._inputs)
            finally:
                graph.capture_end()
            self._graph = graph
        except RuntimeError as error:
            announce(f"running without a CUDA graph, which is slower: {str(error).splitlines()[0]}")
            self._capture = False


def _to_host(tensors: Sequence[Tensor]) -> list[Array]:
    """In one copy, since each waits for the GPU."""
    flat = torch.cat([one.flatten() for one in tensors]).cpu()
    pieces = flat.split([one.numel() for one in tensors])
    return [piece.numpy().reshape(one.shape) for piece, one in zip(pieces, tensors, strict=True)]
