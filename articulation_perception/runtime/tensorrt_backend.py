"""The TensorRT back end, on engines that are already built."""

import weakref
from functools import partial

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.model_folder import FORMNET, HEADS, TRUNK
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.runtime.cache import Arrays
from articulation_perception.runtime.cuda import Gpu, Stream
from articulation_perception.runtime.device_rows import DeviceRows
from articulation_perception.runtime.errors import require_finite
from articulation_perception.runtime.padding import cropped, padded
from articulation_perception.runtime.tensorrt_engine import Engine, Pass
from articulation_perception.runtime.tensorrt_library import Library

_MASKS = "mask_logits"
_KERNELS = "{}.kernels"


class TensorRtBackend:
    def __init__(self, library: Library, gpu: Gpu, built: Arrays, precision: str) -> None:
        self.name = f"{library.name} {precision}"
        self._gpu = gpu
        with gpu.current():
            self._stream = Stream(gpu)
            self.close = weakref.finalize(self, self._stream.close)
            self.close.atexit = False
            try:
                self._load(library, built)
            except BaseException:
                self.close()
                raise

    def _load(self, library: Library, built: Arrays) -> None:
        stream, addresses = self._stream, dict[str, int]()
        self._engines = {
            name: Engine(library, built[name], built.get(_KERNELS.format(name)), stream, addresses)
            for name in (TRUNK, HEADS, FORMNET)
            if name in built
        }
        # TensorRT-RTX captures its own graphs.
        new_pass = partial(Pass, stream=stream, addresses=addresses, capture=not library.is_rtx)
        trunk, heads = self._engines[TRUNK], self._engines[HEADS]
        small = [name for name in Detections._fields if name != _MASKS]
        self._detect = new_pass([trunk, heads], ("color_rgb", "depth_m", "intrinsics"), small)
        if formnet := self._engines.get(FORMNET):
            self._pairs = new_pass([formnet], PartPoints._fields, PairMotions._fields)
        pinned = stream.pinned_memory(heads.most_bytes[_MASKS])
        self._masks = pinned.view(heads.dtypes[_MASKS]).reshape(heads.shape(_MASKS)[1:])
        self._masks_address = addresses[_MASKS]

    def __call__(
        self, color_rgb: Array, intrinsics: Floats, depth_m: Floats | None = None
    ) -> Detections:
        inputs = {"color_rgb": color_rgb, "intrinsics": intrinsics}
        with self._gpu.current():
            outputs = self._detect(inputs if depth_m is None else inputs | {"depth_m": depth_m})
        require_finite(outputs["class_logits"])
        return Detections(**outputs, mask_logits=DeviceRows(self._masks.shape, self._fetch_masks))

    def pairs(self, parts: PartPoints) -> PairMotions:
        with self._gpu.current():
            outputs = self._pairs(padded(parts)._asdict())
        return cropped(PairMotions(**outputs), len(parts.present))

    def compiled_kernels(self) -> Arrays:
        """What TensorRT-RTX compiled for this GPU, to be stored with the engines."""
        with self._gpu.current():
            kernels = {name: engine.compiled_kernels() for name, engine in self._engines.items()}
        return {_KERNELS.format(name): one for name, one in kernels.items() if one is not None}

    def _fetch_masks(self, queries: list[int]) -> Array:
        with self._gpu.current():
            for query in queries:
                row = self._masks[query]
                self._stream.download(self._masks_address + query * row.nbytes, row)
            self._stream.spin_until_done()
        return self._masks[queries]
