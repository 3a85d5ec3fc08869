"""A model folder whose graphs keep the contract and take milliseconds."""

import numpy as np
import onnx
from onnx import numpy_helper
from safetensors.numpy import save_file

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.contract import Detections
from articulation_perception.pairs.contract import PART_SHAPES, PairMotions
from articulation_perception.published.design import Design

QUERIES = 12
_COARSE = "float[1,4,3,4] coarse"
_QUERY_SHAPES = Detections(
    (4,), (4, 2), (4,), (6,), (5,), (96, 128), (2,), (), (4,), (2,), (7,), (6,)
)
_PAIR_SHAPES = PairMotions((), (19,), (40, 3), (4,))


def write(folder, gain=1.0, depth=False):
    """The trunk multiplies by `gain` between two convolutions, and divides by it afterwards."""
    folder.mkdir()
    random = np.random.default_rng(0)

    def save(name, inputs, outputs, body, **weights):
        header = '<ir_version: 10, opset_import: ["" : 18]>'
        text = f"{header} g ({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(body)} }}"
        model = onnx.parser.parse_model(text)
        for key, value in weights.items():
            value = np.asarray(value)
            value = value.astype(np.float32) if value.dtype.kind == "f" else value
            model.graph.initializer.append(numpy_helper.from_array(value, key))
        onnx.save(model, folder / name)

    save(
        model_folder.TRUNK,
        ["uint8[1,384,512,3] color_rgb", *["float[1,384,512] depth_m"] * depth],
        [_COARSE],
        [
            "a = Cast<to=1>(color_rgb) b = Transpose<perm=[0,3,1,2]>(a)",
            "c = Mul(b, depth_m)" if depth else "c = Identity(b)",
            "d = AveragePool<kernel_shape=[128,128], strides=[128,128]>(c)",
            "e = Conv(d, first) f = Relu(e) g = Conv(f, second) coarse = Tanh(g)",
        ],
        first=random.normal(size=(8, 3, 1, 1)) * gain / 100,
        second=random.normal(size=(4, 8, 1, 1)) / gain / 4,
    )

    outputs, weights = [], {}
    body = ["a = Flatten(coarse) b = Log(intrinsics) seen = Concat<axis=1>(a, b)"]
    for name, shape in _QUERY_SHAPES._asdict().items():
        full = [1, QUERIES, *shape]
        outputs.append(f"float{full} {name}")
        few = [1, QUERIES, 1, 1] if name == "mask_logits" else full
        weights[f"{name}_w"] = random.normal(size=(52, np.prod(few))) * (5 if "_px" in name else 1)
        weights[f"{name}_few"], weights[f"{name}_full"] = few, full
        body.append(f"{name}_a = MatMul(seen, {name}_w) {name}_b = Reshape({name}_a, {name}_few)")
        body.append(f"{name} = Expand({name}_b, {name}_full)")
    save(model_folder.HEADS, [_COARSE, "float[1,4] intrinsics"], outputs, body, **weights)

    def by_part(name, shape, times):
        return f"float[{','.join(['1', *['parts'] * times, *map(str, shape)])}] {name}"

    inputs = [by_part(name, shape, 1) for name, shape in PART_SHAPES._asdict().items()]
    outputs, weights = [], {"one": [1], "two": [2]}
    body = [
        "a = Unsqueeze(center_m, two) b = Unsqueeze(half_size_m, one) c = Sub(a, b)",
        "d = ReduceMax(coarse) e = ReduceSum(present) f = Mul(d, e) pair = Mul(c, f)",
    ]
    for name, shape in _PAIR_SHAPES._asdict().items():
        outputs.append(by_part(name, shape, 2))
        weights[f"{name}_w"] = random.normal(size=(3, int(np.prod(shape))))
        weights[f"{name}_shape"] = [0, 0, 0, *shape]
        body.append(f"{name}_a = MatMul(pair, {name}_w) {name} = Reshape({name}_a, {name}_shape)")
    save(model_folder.FORMNET, [_COARSE, *inputs], outputs, body, **weights)

    metadata = Design(input="rgbd").metadata() if depth else None
    for name in (model_folder.WEIGHTS, model_folder.FORMNET_WEIGHTS):
        save_file({}, folder / name, metadata)
    model_folder.write_manifest(folder, Calibration())
    return model_folder.load(folder)
