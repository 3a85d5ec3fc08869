"""Turns the products that a graph has bounded into int8 ones."""

from typing import Any

import numpy as np

from articulation_perception.runtime.openvino_library import openvino

_ops = openvino.opset13


def quantise(graph: Any) -> bool:
    """Changes each product of a clamped input with constant weights, and says if there was one."""
    # OpenVINO reads ONNX's Clip as a Maximum and then a Minimum.
    if not any(node.get_type_name() == "Minimum" for node in graph.get_ops()):
        return False
    passes = openvino.passes.Manager()
    passes.register_pass(openvino.passes.ConstantFolding())
    passes.run_passes(graph)
    changed = False
    for product in graph.get_ops():
        if not (found := _constants_of(product, ("MatMul", "Minimum", "Maximum"))):
            continue
        unclamped, (weights, high, low) = found
        # Zero must fall on a level, or the kernels need a zero point.
        high = high if low == 0 else high * np.float32(127 / 128)
        levels = _ops.fake_quantize(unclamped, low, high, low, high, 256)
        steps = np.abs(weights).max(0, keepdims=True) / 127 + np.float32(1e-12)
        whole = _ops.convert(_ops.constant(np.rint(weights / steps).astype(np.int8)), "f32")
        product.input(0).replace_source_output(levels.output(0))
        product.input(1).replace_source_output(_ops.multiply(whole, steps).output(0))
        changed = True
    return changed


def _constants_of(node: Any, kinds: tuple[str, ...]) -> tuple[Any, list[Any]] | None:
    """If the node ends a chain of these kinds, each with one constant: its input, and those."""
    constants, source = [], None
    for kind in kinds:
        if node.get_type_name() != kind:
            return None
        source, other = sorted(node.input_values(), key=_is_constant)
        if _is_constant(source) or not _is_constant(other):
            return None
        constants.append(other.get_node().get_data().copy())
        node = source.get_node()
    return source, constants


def _is_constant(value: Any) -> bool:
    return bool(value.get_node().get_type_name() == "Constant")
