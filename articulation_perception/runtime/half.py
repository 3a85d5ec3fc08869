"""Rewrites a folded graph to compute in FP16 where that is safe, for a strongly typed engine.

Products go to FP16, and cheap operators follow their inputs there. All else stays in FP32: norms,
softmax, sums, sampling, the residual stream, the graph's inputs and outputs, and any operator whose
values come near FP16's limit on the trial inputs.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from articulation_perception.arrays import Array
from articulation_perception.runtime.exact import compile_exactly

SAFE_MAGNITUDE = float(np.finfo(np.float16).max) / 16
"""Other pictures may give larger values than the trial's."""

_PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
_FOLLOWERS = {
    *("Add", "Sub", "Mul", "Div", "Relu", "Clip", "Erf", "Gelu", "Sigmoid", "Tanh", "MaxPool"),
    *("Concat", "DepthToSpace", "Flatten", "Reshape", "Slice", "Split", "Squeeze", "Transpose"),
    "Unsqueeze",
}


def halved(model: onnx.ModelProto, trials: Iterable[Mapping[str, Array]]) -> onnx.ModelProto:
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    sizes = magnitudes(model, trials)
    normed = {node.input[0] for node in graph.node if node.op_type == "LayerNormalization"}
    born_half: set[str] = set()
    nodes, made = [], set()

    def typed(name: str, half: bool) -> str:
        """The tensor's name in that precision; it is converted when first asked for."""
        wanted = _half_name(name) if half else name
        if name in sizes and half != (name in born_half) and wanted not in made:
            made.add(wanted)
            if name in weights:
                values = numpy_helper.to_array(weights[name]).astype(np.float16)
                weights[wanted] = numpy_helper.from_array(values, wanted)
            else:
                source = name if half else _half_name(name)
                to = TensorProto.FLOAT16 if half else TensorProto.FLOAT
                nodes.append(helper.make_node("Cast", [source], [wanted], f"{wanted}.cast", to=to))
        return wanted if name in sizes else name

    def suits_half(node: onnx.NodeProto) -> bool:
        touched = [sizes[name] for name in (*node.input, *node.output) if name in sizes]
        if node.output[0] not in sizes or not all(size < SAFE_MAGNITUDE for size in touched):
            return False
        computed = {name for name in node.input if name in sizes and name not in weights}
        residual = node.op_type == "Add" and node.output[0] in normed
        follows = node.op_type in _FOLLOWERS and computed <= born_half and not residual
        return follows or node.op_type in _PRODUCTS

    for node in graph.node:
        half, changed = suits_half(node), onnx.NodeProto()
        changed.CopyFrom(node)
        changed.input[:] = [typed(name, half) for name in node.input]
        if half:
            born_half.update(node.output)
            changed.output[:] = map(_half_name, node.output)
        nodes.append(changed)
    for output in graph.output:
        typed(output.name, half=False)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    return _like(model, helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))


def magnitudes(model: onnx.ModelProto, trials: Iterable[Mapping[str, Array]]) -> dict[str, float]:
    """The largest absolute value of each FP32 tensor."""
    graph = model.graph
    sizes = {
        tensor.name: float(np.abs(numpy_helper.to_array(tensor)).max(initial=0))
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT
    }
    peaks = {
        value.name: f"{value.name}.peak"
        for value in (*graph.input, *graph.value_info, *graph.output)
        if value.type.tensor_type.elem_type == TensorProto.FLOAT and value.name not in sizes
    }
    nodes = list(graph.node)
    for name, peak in peaks.items():
        nodes.append(helper.make_node("Abs", [name], [f"{name}.abs"]))
        nodes.append(helper.make_node("ReduceMax", [f"{name}.abs"], [peak], keepdims=0))
    outputs = [helper.make_tensor_value_info(p, TensorProto.FLOAT, ()) for p in peaks.values()]
    probe = helper.make_graph(nodes, "probe", graph.input, outputs, graph.initializer)
    found = list(map(compile_exactly(_like(model, probe).SerializeToString()), trials))
    return sizes | {name: float(np.max([one[p] for one in found])) for name, p in peaks.items()}


def _half_name(name: str) -> str:
    return f"{name}.half"


def _like(model: onnx.ModelProto, graph: onnx.GraphProto) -> onnx.ModelProto:
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
