"""Runs any ONNX graph in FP32 on the CPU: the yardstick of the GPU back ends."""

from collections.abc import Callable, Mapping
from pathlib import Path

from articulation_perception.arrays import Array
from articulation_perception.runtime.openvino_library import cpu_config, openvino

Tensors = dict[str, Array]


def compile_exactly(graph: Path | bytes) -> Callable[[Mapping[str, Array]], Tensors]:
    """The function takes the graph's inputs from a mapping that may hold more."""
    core = openvino.Core()
    compiled = core.compile_model(core.read_model(graph), "CPU", cpu_config("f32"))

    def run(tensors: Mapping[str, Array]) -> Tensors:
        inputs = {n: tensors[n] for port in compiled.inputs for n in port.names & tensors.keys()}
        return {name: array for port, array in compiled(inputs).items() for name in port.names}

    return run
