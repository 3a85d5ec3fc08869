"""ONNX graphs that hold no weights of their own.

Each weight is ONNX external data that points into a safetensors file of the model folder. So
torch and every runtime read the one copy, and the published encoder is never shipped.
"""

import json
import logging
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from articulation_perception import model_folder
from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH, Detections
from articulation_perception.io.files import write_atomically
from articulation_perception.networks.formnet import FormNet
from articulation_perception.networks.loading import modules_in
from articulation_perception.networks.trunk import Trunk
from articulation_perception.pairs.contract import PART_SHAPES, PairMotions, PartPoints
from articulation_perception.published import formnet as published_formnet
from articulation_perception.published.design import takes_depth

OPSET = 18
ONNX_TYPES = {"F32": onnx.TensorProto.FLOAT, "F16": onnx.TensorProto.FLOAT16}


def export(folder: Path, encoder_file: Path | None = None) -> None:
    """Write the graphs for the trained weights in `folder`."""
    modules = modules_in(folder, encoder_file)
    stored = _stored_tensors(folder / model_folder.WEIGHTS, model_folder.WEIGHTS)
    if isinstance(modules.trunk, Trunk):
        encoder_file = encoder_file or model_folder.encoder_file(folder)
        published = _stored_tensors(encoder_file, model_folder.ENCODER)
        for ours, theirs in modules.trunk.encoder.published_names().items():
            stored[f"trunk.encoder.{ours}"] = published[theirs]

    pictures = {"color_rgb": torch.zeros(1, INPUT_HEIGHT, INPUT_WIDTH, 3, dtype=torch.uint8)}
    if takes_depth(folder):
        pictures["depth_m"] = torch.zeros(1, INPUT_HEIGHT, INPUT_WIDTH)
    with torch.no_grad():
        maps = modules.trunk(*pictures.values())
    maps = maps._make(t.contiguous() for t in maps)
    trunk = _trace(modules.trunk, tuple(pictures.values()), tuple(pictures), maps._fields)
    inputs = (*maps._fields, "intrinsics")
    heads = _trace(modules.heads, (maps, torch.ones(1, 4)), inputs, Detections._fields)
    _write(trunk, "trunk.", stored, folder / model_folder.TRUNK)
    _write(heads, "heads.", stored, folder / model_folder.HEADS)
    if modules.formnet:
        export_formnet(folder)


def export_formnet(folder: Path) -> None:
    """Write FormNet's graph, which takes any number of parts, for the folder's trunk."""
    trained_file = folder / model_folder.FORMNET_WEIGHTS
    parts = PartPoints(*(torch.ones(1, 5, *shape) for shape in PART_SHAPES))
    trunk = onnx.load(folder / model_folder.TRUNK, load_external_data=False).graph
    (shape,) = (one.type.tensor_type.shape for one in trunk.output if one.name == "coarse")
    by_part = {1: torch.export.Dim("parts", min=2)}
    model = _trace(
        FormNet.load(trained_file),
        (torch.zeros([side.dim_value for side in shape.dim]), parts),
        ("coarse", *PartPoints._fields),
        PairMotions._fields,
        dynamic_shapes=(None, PartPoints(*[by_part] * len(parts))),
    )
    stored = _stored_tensors(trained_file, trained_file.name)
    _write(model, "", stored, folder / model_folder.FORMNET)


def export_published_formnet(folder: Path) -> None:
    trained_file = folder / published_formnet.WEIGHTS
    network = published_formnet.PublishedFormNet.load(trained_file)
    pictures = torch.zeros(1, published_formnet.CHANNELS, *published_formnet.SIZE_PX[::-1])
    model = _trace(network, (pictures,), ("pictures",), published_formnet.PairFlow._fields)
    stored = _stored_tensors(trained_file, trained_file.name)
    _write(model, "", stored, folder / published_formnet.GRAPH)


def _trace(
    module: nn.Module,
    arguments: tuple[Tensor | tuple[Tensor, ...], ...],
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    dynamic_shapes: tuple[object, ...] | None = None,
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore", FutureWarning)
        warnings.filterwarnings("ignore", "# The axis name")
        # The optimiser would fold weights into new tensors, which no file holds.
        program = torch.onnx.export(
            module,
            arguments,
            input_names=inputs,
            output_names=outputs,
            opset_version=OPSET,
            dynamo=True,
            dynamic_shapes=dynamic_shapes,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # Tracing notes hold source paths and are most of the file.
    for holder in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output):
        del holder.metadata_props[:]
    del model.graph.value_info[:]
    return model


def _stored_tensors(path: Path, location: str) -> dict[str, onnx.TensorProto]:
    """A reference to each tensor of a safetensors file: an 8-byte length, a JSON index, data."""
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    index.pop("__metadata__", None)
    tensors = {}
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        place = {"location": location, "offset": data_start + start, "length": end - start}
        tensors[name] = onnx.TensorProto(
            dims=entry["shape"],
            data_type=ONNX_TYPES[entry["dtype"]],
            data_location=onnx.TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )
    return tensors


def _write(
    model: onnx.ModelProto, prefix: str, stored: dict[str, onnx.TensorProto], path: Path
) -> None:
    graph = model.graph
    for tensor in graph.initializer:
        name = tensor.name
        if prefix + name in stored:
            tensor.CopyFrom(stored[prefix + name])
            tensor.name = f"{name}.stored"
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
    write_atomically(path, model.SerializeToString())
