"""Executes ONNX graphs with FP16's true rounding and overflow.

CPU runtimes compute an FP16 graph in FP32 and skip the conversions between its operators. Here each
FP16 result is rounded as it is made, and so overflows where a GPU's would.
"""

import os

import onnx
import pytest
from onnx import TensorProto, helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

onnxruntime = pytest.importorskip("onnxruntime")


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(rounding(model).SerializeToString(), options)


def rounding(model):
    """Refuses a graph that mixes types in one operator, as a strongly typed build does."""
    model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    graph, nodes = model.graph, []
    halves = {
        v.name for v in graph.value_info if v.type.tensor_type.elem_type == TensorProto.FLOAT16
    }
    halves |= {t.name for t in graph.initializer if t.data_type == TensorProto.FLOAT16}

    def cast(source, target, to):
        nodes.append(helper.make_node("Cast", [source], [target], to=to))

    for tensor in graph.initializer:
        if tensor.name in halves:
            cast(tensor.name, f"{tensor.name}.wide", TensorProto.FLOAT)
    for node in graph.node:
        rounded = [name for name in node.output if name in halves]
        node.input[:] = [f"{name}.wide" if name in halves else name for name in node.input]
        node.output[:] = [f"{name}.exact" if name in halves else name for name in node.output]
        if node.op_type == "Cast" and rounded:
            cast(node.input[0], node.output[0], TensorProto.FLOAT)
        else:
            nodes.append(node)
        for name in rounded:
            cast(f"{name}.exact", name, TensorProto.FLOAT16)
            cast(name, f"{name}.wide", TensorProto.FLOAT)
    graph = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
