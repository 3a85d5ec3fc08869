"""Reads detectron2's checkpoints of OpdFormer and Mask2Former, and runs no code from them."""

import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from articulation_perception.errors import ModelError
from articulation_perception.published.design import (
    BACKBONES,
    CAMERA,
    CHANNELS,
    HEIGHT_PX,
    PER_PART,
    SCENE,
    WIDTH_PX,
    Design,
)
from articulation_perception.published.opdformer import PublishedOpdFormer
from articulation_perception.published.pickled import read_arrays

Weights = dict[str, Tensor]

_DERIVED = re.compile(r"criterion\.empty_weight|.*\.(num_batches_tracked|relative_position_index)")
"""Tensors that hold nothing learnt."""
_JOINED = "{qkv}"
"""Stands for a tensor that holds an attention's three projections."""

# Their names become ours through each rule of the first group whose prefix fits, in order.
_RULES: dict[str, list[tuple[str, Any]]] = {
    r"backbone\.(stem|res\d)\.": [
        (r"^backbone\.stem\.conv1", "trunk.encoder.embedder.embedder"),
        (r"^backbone\.res(\d)", lambda m: f"trunk.encoder.encoder.stages.{int(m[1]) - 2}.layers"),
        (r"conv(\d)", lambda m: f"layer.{int(m[1]) - 1}"),
        (r"(?<!\.norm)\.weight", ".convolution.weight"),
        (r"\.norm\.", ".normalization."),
    ],
    r"backbone\.": [
        (
            r"^backbone\.norm(\d)",
            lambda m: f"trunk.encoder.hidden_states_norms.stage{int(m[1]) + 1}",
        ),
        (r"patch_embed\.proj", "patch_embed.patch_embeddings.projection"),
        (r"^backbone\.patch_embed\.", "trunk.encoder.swin.embeddings."),
        (r"^backbone\.layers", "trunk.encoder.swin.encoder.layers"),
        (r"attn\.qkv", f"attention.{_JOINED}_proj"),
        (r"attn\.proj", "attention.o_proj"),
        (r"attn\.relative", "attention.relative_position_bias.relative"),
        (r"norm1", "layernorm_before"),
        (r"norm2", "layernorm_after"),
    ],
    r"sem_seg_head\.pixel_decoder\.": [
        (r"^sem_seg_head\.pixel_decoder\.(transformer\.)?", "trunk.decoder."),
        (r"input_proj", "input_projections"),
        (r"mask_features", "mask_projection"),
        (r"(adapter_1|layer_1)\.weight", r"\1.0.weight"),
        (r"(adapter_1|layer_1)\.norm", r"\1.1"),
        (r"linear(\d)", r"fc\1"),
        (r"norm1", "self_attn_layer_norm"),
        (r"norm2", "final_layer_norm"),
    ],
    r"sem_seg_head\.predictor\.": [
        (r"^sem_seg_head\.predictor", "heads"),
        (r"(self_attention_layers\.\d+)\.norm", r"\1.self_attn_layer_norm"),
        (r"(cross_attention_layers\.\d+)\.norm", r"\1.cross_attn_layer_norm"),
        (r"(ffn_layers\.\d+)\.norm", r"\1.final_layer_norm"),
        (r"transformer_\w+_layers", "transformer.decoder.layers"),
        (r"self_attn\.in_proj_", f"self_attn.{_JOINED}_proj."),
        (r"multihead_attn", "cross_attn"),
        (r"linear(\d)", r"fc\1"),
        (r"decoder_norm", "transformer.decoder.layernorm"),
        (r"mask_embed\.layers\.(\d)", r"transformer.decoder.mask_predictor.mask_embedder.\1.0"),
        (r"query_feat|static_query", "transformer.queries_features"),
        (r"query_embed", "transformer.queries_embedder"),
        (r"level_embed", "transformer.level_embed"),
        (r"class_embed", "classes"),
        (r"mtype_embed", "types"),
        (r"m(origin|axis)_embed", r"\1"),
        (r"extrinsic_embed", "pose"),
        (r"extrinsic_feature_layer", "scene_features"),
        (r"extrinsic_pred_layer", "scene_pose"),
    ],
}


def import_checkpoint(path: Path) -> tuple[PublishedOpdFormer, int]:
    """The network, and how many tensors the file holds; every one of them is accounted for."""
    theirs = read_checkpoint(path)
    network = PublishedOpdFormer(_design_of(theirs, path))
    unplaced, unfilled = place(theirs, network)
    faults = [f"no place for {', '.join(unplaced)}"] * bool(unplaced)
    faults += [f"nothing to fill {', '.join(unfilled)}"] * bool(unfilled)
    if faults:
        design = network.design
        raise ModelError(f"{path}: as {design.variant} on {design.backbone}, {'; '.join(faults)}")
    return network.eval(), len(theirs)


def place(theirs: Weights, network: PublishedOpdFormer) -> tuple[list[str], list[str]]:
    """Copy in what fits. Returns their names that found no place, and ours that got nothing."""
    state = network.state_dict()
    unfilled = {name for name, tensor in state.items() if tensor.is_floating_point()}
    unplaced = []
    for name, tensor in theirs.items():
        pieces = _renamed(name, tensor)
        if all(ours in unfilled and state[ours].shape == t.shape for ours, t in pieces.items()):
            for ours, piece in pieces.items():
                state[ours].copy_(piece)
            unfilled -= pieces.keys()
        elif not _DERIVED.fullmatch(name):
            unplaced.append(name)
    return unplaced, sorted(unfilled)


def _renamed(name: str, tensor: Tensor) -> Weights:
    rules = next((rules for prefix, rules in _RULES.items() if re.match(prefix, name)), [])
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    if _JOINED not in name:
        return {name: tensor}
    thirds = torch.atleast_1d(tensor).tensor_split(3)
    return {name.replace(_JOINED, one): third for one, third in zip("qkv", thirds, strict=True)}


def _design_of(theirs: Weights, path: Path) -> Design:
    """The file does not say what it holds, but its shapes do."""
    firsts = {"resnet": "backbone.stem.conv1.weight", "swin": "backbone.patch_embed.proj.weight"}
    for name, backbone in BACKBONES.items():
        first = theirs.get(firsts[backbone.config["model_type"]], torch.empty(0))
        for inputs, channels in CHANNELS.items():
            if first.shape[:2] == (backbone.first_width, channels.stop - channels.start):
                scene = theirs.get("sem_seg_head.predictor.extrinsic_pred_layer.0.weight")
                per_part = "sem_seg_head.predictor.extrinsic_embed.0.weight" in theirs
                variant = SCENE if scene is not None else PER_PART if per_part else CAMERA
                square = scene is not None and scene.shape[1:] == (64 * (WIDTH_PX // 64) ** 2,)
                return Design(variant, name, inputs, WIDTH_PX, WIDTH_PX if square else HEIGHT_PX)
    raise ModelError(f"{path}: not an OpdFormer on any of {', '.join(BACKBONES)}")


def read_checkpoint(path: Path) -> Weights:
    """The model's tensors in a .pth or .pkl; the optimiser's state is no part of them."""
    with path.open("rb") as file:
        try:
            if path.suffix == ".pkl":
                content = read_arrays(file)
            else:
                content = torch.load(file, map_location="cpu", weights_only=True)
            model = content.get("model", content)
            weights = {name.removeprefix("module."): torch.as_tensor(model[name]) for name in model}
        except Exception as error:  # A damaged pickle fails with errors of every kind.
            asked = re.search(r"GLOBAL ([\w.]+)", str(error))
            cause = f"it asks to run {asked[1]}" if asked else "it is damaged, or no checkpoint"
            raise ModelError(f"{path}: not read, since {cause}") from error
    if broken := [name for name, tensor in weights.items() if not tensor.isfinite().all()]:
        raise ModelError(f"{path}: {broken[0]} holds numbers that are not finite")
    return weights
