"""Builds a model folder's graphs into strongly typed engines. This runs in a child process."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from articulation_perception import model_folder
from articulation_perception.runtime import reference, tensorrt_library
from articulation_perception.runtime.cache import Arrays
from articulation_perception.runtime.folding import folded
from articulation_perception.runtime.half import halved
from articulation_perception.runtime.padding import PART_STEP
from articulation_perception.runtime.progress import announce
from articulation_perception.segmentation import MAX_GIVEN_PARTS

_PARTS_PROFILE = (PART_STEP, 3 * PART_STEP, MAX_GIVEN_PARTS)
"""The least, the usual and the most."""
# The default is all of the GPU's memory, which on a Jetson is all of the robot's.
_WORKSPACE_BYTES = 2 << 30
_PROGRESS_PERIOD_S = 5.0


def build_engines(library_name: str, folder: str, graphs: list[str], precision: str) -> Arrays:
    """Serialised engines by their graphs' file names. Only the trunk is ever in FP16."""
    library, engines = tensorrt_library.load(library_name), {}
    for number, name in enumerate(graphs, 1):
        announce(f"building engine {number} of {len(graphs)}, {name}")
        graph = prepared(Path(folder) / name, precision)
        engines[name] = np.frombuffer(build_engine(library, graph, name), np.uint8)
    return engines


def prepared(path: Path, precision: str) -> onnx.ModelProto:
    graph = folded(path)
    if path.name != model_folder.TRUNK or precision == "fp32":
        return graph
    return halved(graph, map(reference.batched, reference.trials(path.parent)))


def build_engine(library: tensorrt_library.Library, graph: onnx.ModelProto, name: str) -> bytes:
    trt, require = library.trt, library.require
    builder = library.start(trt.Builder)
    strongly_typed = 1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
    network = require(builder.create_network(strongly_typed), "create a network")
    parser, serialized = trt.OnnxParser(network, library.logger), graph.SerializeToString()
    require(parser.parse(serialized), f"parse {name}")

    config = require(builder.create_builder_config(), "create a builder's configuration")
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    if name != model_folder.TRUNK:
        # TF32 has FP16's 11 bits, and these graphs multiply pixel coordinates and metres.
        config.clear_flag(trt.BuilderFlag.TF32)
    if library.is_rtx:
        _aim_at_this_gpu(library, config)
    inputs = [network.get_input(index) for index in range(network.num_inputs)]
    if by_part := [tensor for tensor in inputs if -1 in tuple(tensor.shape)]:
        profile = builder.create_optimization_profile()
        for tensor in by_part:
            shapes = ([n if side < 0 else side for side in tensor.shape] for n in _PARTS_PROFILE)
            profile.set_shape(tensor.name, *shapes)
        require(config.add_optimization_profile(profile) >= 0, f"set the sizes of {name}")
    config.progress_monitor = monitor = _monitor(trt, name)
    engine = require(builder.build_serialized_network(network, config), f"build {name}")
    announce(f"built {name} in {monitor.elapsed_s():.0f} s")
    return bytes(engine)


def _aim_at_this_gpu(library: tensorrt_library.Library, config: Any) -> None:
    """The default targets leave out Turing, and take longer."""
    config.num_compute_capabilities = 1
    aimed = config.set_compute_capability(library.trt.ComputeCapability.CURRENT, 0)
    library.require(aimed, "build for this GPU")


def _monitor(trt: Any, name: str) -> Any:
    class Monitor(trt.IProgressMonitor):
        def __init__(self) -> None:
            super().__init__()
            self._started_s = time.monotonic()
            self._due_s = _PROGRESS_PERIOD_S
            self._steps: dict[str, int] = {}

        def elapsed_s(self) -> float:
            return time.monotonic() - self._started_s

        def phase_start(self, phase: str, parent: str | None, steps: int) -> None:
            self._steps[phase] = steps

        def step_complete(self, phase: str, step: int) -> bool:
            if (elapsed_s := self.elapsed_s()) >= self._due_s:
                self._due_s = elapsed_s + _PROGRESS_PERIOD_S
                done = f"{step + 1} of {self._steps.get(phase)}"
                announce(f"{name}, after {elapsed_s:.0f} s: {phase}, step {done}")
            return True

        def phase_finish(self, phase: str) -> None:
            self._steps.pop(phase, None)

    return Monitor()
