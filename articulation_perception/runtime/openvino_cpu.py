"""The CPU back end."""

import os
import sys

import numpy as np

from articulation_perception import model_folder
from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.pairs.contract import PairMotions, PartPoints

# Importing OpenVINO reports usage through this module, and does without when the import fails.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVinoBackend:
    def __init__(self, model: model_folder.Model, threads: int = 0) -> None:
        core = openvino.Core()
        # Pinned threads would fight the robot's other processes for the same cores.
        config = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        exact = config | {"INFERENCE_PRECISION_HINT": "f32"}
        # On Arm the default is FP16, in which the encoder's activations are not known to fit.
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        # OpenVINO's kernels obey this limit, though its list of capabilities does not.
        has_bf16 &= not os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper().startswith(("SSE", "AVX2"))
        quick = config | {"INFERENCE_PRECISION_HINT": "bf16"} if has_bf16 else exact
        trunk = core.compile_model(model.folder / model_folder.TRUNK, "CPU", quick)
        heads = core.compile_model(model.folder / model_folder.HEADS, "CPU", exact)
        self.name = f"openvino {quick['INFERENCE_PRECISION_HINT']}"
        self._trunk = trunk.create_infer_request()
        self._heads = heads.create_infer_request()
        for output in trunk.outputs:
            name = output.get_any_name()
            self._heads.set_tensor(name, self._trunk.get_tensor(output))
        if model.has_formnet:
            formnet = core.compile_model(model.folder / model_folder.FORMNET, "CPU", exact)
            self._formnet = formnet.create_infer_request()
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
