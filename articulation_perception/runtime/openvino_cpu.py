"""The CPU back end."""

import io
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from articulation_perception import model_folder
from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.errors import InputError
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.runtime.cache import Arrays, Entry
from articulation_perception.runtime.openvino_int8 import quantise
from articulation_perception.runtime.openvino_library import cpu_config, openvino
from articulation_perception.runtime.progress import announce


class OpenVinoBackend:
    def __init__(self, model: model_folder.Model, threads: int = 0) -> None:
        core = openvino.Core()
        compiled = _compiled(core, model)
        self.name = f"openvino {compiled.pop('precision')}"
        requests = {}
        for name in list(compiled):
            stored, config = io.BytesIO(compiled.pop(name).data), _config(core, name, threads)
            requests[name] = core.import_model(stored, "CPU", config).create_infer_request()
        self._trunk, self._heads = requests[model_folder.TRUNK], requests[model_folder.HEADS]
        for output in self._trunk.model_outputs:
            self._heads.set_tensor(output.get_any_name(), self._trunk.get_tensor(output))
        if model.has_formnet:
            self._formnet = requests[model_folder.FORMNET]
            self._formnet.set_tensor("coarse", self._trunk.get_tensor("coarse"))

    def __call__(
        self, color_rgb: Array, intrinsics: Floats, depth_m: Floats | None = None
    ) -> Detections:
        depth = {} if depth_m is None else {"depth_m": depth_m[None]}
        self._trunk.infer({"color_rgb": color_rgb[None], **depth}, share_outputs=True)
        inputs = {"intrinsics": intrinsics[None].astype(np.float32)}
        outputs = self._heads.infer(inputs, share_outputs=True)
        return Detections(*(outputs[name][0] for name in Detections._fields))

    def pairs(self, parts: PartPoints) -> PairMotions:
        inputs = {name: array[None] for name, array in parts._asdict().items()}
        outputs = self._formnet.infer(inputs, share_outputs=True)
        return PairMotions(*(outputs[name][0] for name in PairMotions._fields))


def quickest_precision(core: Any) -> str:
    # On Arm the default is FP16, in which the encoder's activations are not known to fit.
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    # OpenVINO's kernels obey this limit, though its list of capabilities does not.
    return "bf16" if has_bf16 and not _isa_limit().startswith(("SSE", "AVX2")) else "f32"


def _has_int8(core: Any) -> bool:
    """Without x86's VNNI, int8 products are no quicker than floats, and can overflow."""
    about = Path("/proc/cpuinfo")
    has_vnni = about.exists() and "vnni" in about.read_text()
    allowed = not re.fullmatch(r"SSE.*|AVX2?|AVX512_CORE", _isa_limit())
    return has_vnni and allowed and "INT8" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _isa_limit() -> str:
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()


def _config(core: Any, graph_name: str, threads: int = 0) -> dict[str, Any]:
    """A stored graph does not remember its precision, so loading it needs this too."""
    # The other graphs handle pixel coordinates, which BF16 would round.
    precision = quickest_precision(core) if graph_name == model_folder.TRUNK else "f32"
    return cpu_config(precision, threads)


def _compiled(core: Any, model: model_folder.Model) -> Arrays:
    """Each graph as OpenVINO stores it, and the trunk's precision. Compiling takes seconds."""
    quickest, has_int8 = quickest_precision(core), _has_int8(core)
    processor = f"{core.get_property('CPU', 'FULL_DEVICE_NAME')} {_isa_limit()}"
    entry = Entry(
        "cpu",
        model,
        library=openvino.get_version(),
        cpu=processor,
        precision=f"{quickest} {has_int8}",
    )
    if compiled := entry.read():
        return compiled

    compiled = {}
    for name in (name for name in model.sha256 if name.endswith(".onnx")):
        graph = core.read_model(model.folder / name)
        if name == model_folder.TRUNK:
            in_int8 = has_int8 and quantise(graph)
            compiled["precision"] = np.array(f"int8 and {quickest}" if in_int8 else quickest)
        stored = io.BytesIO()
        core.compile_model(graph, "CPU", _config(core, name)).export_model(stored)
        compiled[name] = np.frombuffer(stored.getbuffer(), np.uint8)
    try:
        entry.write(compiled)
    except InputError as error:
        announce(f"each start will take seconds longer, as the cache cannot be written: {error}")
    return compiled
