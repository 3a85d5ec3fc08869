"""Turns a model folder's graph into one that TensorRT can parse.

The stored graphs are as torch traced them, so that they can point into the weight files. They
compute weights, shapes and axes at run time and use sequences, and TensorRT wants none of that.
"""

import logging
import sys
from pathlib import Path

import onnx
from onnx import helper, numpy_helper
from onnxscript import ir, optimizer, rewriter
from onnxscript.rewriter.pattern import RewriteRule

from articulation_perception.runtime.exact import compile_exactly

# A quick sigmoid rounds to zero from about -17 down, and the logarithm of that spreads NaN.
_STABLE_LOG_SIGMOID = RewriteRule(
    lambda op, x: op.Log(op.Sigmoid(x)),
    lambda op, x: op.Neg(op.Add(op.Relu(op.Neg(x)), op.Softplus(op.Neg(op.Abs(x))))),
)


def folded(path: Path) -> onnx.ModelProto:
    """Self-contained, with every constant an initializer and every tensor's type stated."""
    # It warns of each operator that it leaves to TensorRT.
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    model = ir.load(path)
    ir.external_data.load_to_model(model)
    optimizer.fold_constants(
        model, onnx_shape_inference=True, should_fold=lambda node: node.op_type != "Resize"
    )
    _fold_resizes(model)
    rewriter.rewrite(model, [_STABLE_LOG_SIGMOID])
    optimizer.optimize(model, input_size_limit=sys.maxsize, output_size_limit=sys.maxsize)
    return onnx.shape_inference.infer_shapes(ir.to_proto(model))


def _fold_resizes(model: ir.Model) -> None:
    """The optimiser's own Resize would take minutes over the position embeddings of a 0.1 model."""
    for node in list(model.graph):
        given = [value for value in node.inputs if value is not None]
        tensors = {value.name: ir.convenience.get_const_tensor(value) for value in given}
        constants = {name: tensor for name, tensor in tensors.items() if tensor is not None}
        if node.op_type != "Resize" or len(constants) < len(tensors):
            continue
        alone = helper.make_graph(
            [ir.to_proto(node)],
            "resize",
            inputs=[],
            outputs=[ir.to_proto(node.outputs[0])],
            initializer=[numpy_helper.from_array(t.numpy(), name) for name, t in constants.items()],
        )
        opsets = [helper.make_opsetid("", model.opset_imports[""])]
        run = compile_exactly(helper.make_model(alone, opset_imports=opsets).SerializeToString())
        (resized,) = run({}).values()
        constant = ir.node("Constant", [], {"value": ir.tensor(resized)})
        ir.convenience.replace_nodes_and_values(
            model.graph, node, [node], [constant], node.outputs, constant.outputs
        )
