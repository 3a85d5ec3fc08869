"""Gets TensorRT engines that reproduce the reference: from the cache, or else by building them."""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from articulation_perception import model_folder
from articulation_perception.runtime import child, parity, reference, tensorrt_library
from articulation_perception.runtime.cache import Arrays, Entry
from articulation_perception.runtime.cuda import Gpu
from articulation_perception.runtime.errors import BackendError, CudaError, MismatchError
from articulation_perception.runtime.progress import announce
from articulation_perception.runtime.tensorrt_backend import TensorRtBackend

_REJECTED = "rejected"


def open_tensorrt(name: str, gpu: Gpu, model: model_folder.Model, rebuild: bool) -> parity.Checked:
    """In FP16, or in FP32 where the FP16 engines give wrong answers."""
    library = tensorrt_library.load(name)
    cases = reference.load(model)
    return parity.in_fp16_or_fp32(
        lambda precision: _Engines(library, gpu, model, precision, cases).open(rebuild),
        f"{name} {library.version} on {gpu.name}",
    )


@dataclass(frozen=True)
class _Engines:
    library: tensorrt_library.Library
    gpu: Gpu
    model: model_folder.Model
    precision: str
    cases: list[Arrays]

    def open(self, rebuild: bool) -> tuple[TensorRtBackend, parity.Parity]:
        version = f"{self.library.name} {self.library.version}"
        entry = Entry(
            "engines", self.model, library=version, gpu=self.gpu.identity, precision=self.precision
        )
        # Reading takes no lock, so that a filled cache may be read-only.
        seen = entry.stamp()
        if not rebuild and (opened := self._from_cache(entry)):
            return opened
        with entry.locked():
            if entry.stamp() != seen and (opened := self._from_cache(entry)):
                return opened
            announce(f"building {self.precision} engines with {version}; this is done once")
            built = self._build()
            try:
                backend, agreement = self._checked(built)
            except MismatchError as error:
                # The next start need not spend minutes to learn the same.
                entry.write({_REJECTED: np.array(str(error))})
                raise
            entry.write(built | backend.compiled_kernels())
            return backend, agreement

    def _from_cache(self, entry: Entry) -> tuple[TensorRtBackend, parity.Parity] | None:
        if (built := entry.read()) is None:
            return None
        if _REJECTED in built:
            raise MismatchError(f"{built[_REJECTED]}; `build --again` tries anew")
        try:
            return self._checked(built)
        except CudaError:
            raise
        except BackendError as error:
            announce(f"the engines in {entry.path} are stale: {error}")
            return None

    def _build(self) -> Arrays:
        if not (find_spec("onnx") and find_spec("onnxscript")):
            raise BackendError("building engines needs: pip install -U onnx onnxscript")
        graphs = [model_folder.TRUNK, model_folder.HEADS]
        return child.call(
            f"{__package__}.tensorrt_build",
            "build_engines",
            library_name=self.library.name,
            folder=str(self.model.folder.resolve()),
            graphs=graphs + [model_folder.FORMNET] * self.model.has_formnet,
            precision=self.precision,
        )

    def _checked(self, built: Arrays) -> tuple[TensorRtBackend, parity.Parity]:
        """At every start: it is also the warm-up, and the driver may have changed."""
        backend = TensorRtBackend(self.library, self.gpu, built, self.precision)
        try:
            return backend, parity.check(backend, self.cases)
        except BaseException:
            backend.close()
            raise
