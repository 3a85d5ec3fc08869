"""The torch modules of any model folder: those that its ONNX graphs were traced from."""

from pathlib import Path
from typing import NamedTuple

from torch import nn

from articulation_perception import model_folder
from articulation_perception.networks.formnet import FormNet
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.published.design import read_design


class Modules(NamedTuple):
    """In evaluation mode, on the CPU."""

    trunk: nn.Module
    heads: nn.Module
    formnet: FormNet | None


def load_modules(model: model_folder.Model) -> Modules:
    return modules_in(model.folder)


def modules_in(folder: Path, encoder_file: Path | None = None) -> Modules:
    weights, formnet = folder / model_folder.WEIGHTS, folder / model_folder.FORMNET_WEIGHTS
    if design := read_design(folder):
        from articulation_perception.published.opdformer import PublishedOpdFormer

        published = PublishedOpdFormer.load(weights, design)
        return Modules(published.trunk, published.heads, None)
    ours = OpdFormer.load(weights, encoder_file or model_folder.encoder_file(folder))
    return Modules(ours.trunk, ours.heads, FormNet.load(formnet) if formnet.exists() else None)
