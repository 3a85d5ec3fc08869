"""The weights that the published networks begin their training with."""

import sys
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.networks.weights import fill, read_weights
from articulation_perception.published import formnet
from articulation_perception.published.checkpoints import place, read_checkpoint
from articulation_perception.published.design import BACKBONES
from articulation_perception.published.opdformer import PublishedOpdFormer


def start_from(network: PublishedOpdFormer, start: Path) -> None:
    """Take what fits from a published model's folder, or from a checkpoint of detectron2's."""
    weights = (
        read_weights(start / model_folder.WEIGHTS) if start.is_dir() else read_checkpoint(start)
    )
    unplaced, unfilled = place(weights, network)
    if 2 * len(unplaced) >= len(weights):
        raise ModelError(f"{start}: not a Mask2Former on {network.design.backbone}")
    if unfilled:
        layers = sorted({name.rpartition(".")[0] for name in unfilled})
        print(f"{start} has nothing for {', '.join(layers)}, which begin anew", file=sys.stderr)


def start_from_imagenet(network: PublishedOpdFormer) -> None:
    encoder: Any = network.trunk.encoder
    weights = read_weights(imagenet_file(network.design.backbone))
    weights = {name: _widened(t, encoder.config.num_channels) for name, t in weights.items()}
    # transformers knows how its versions have renamed the tensors.
    loaded, report = type(encoder).from_pretrained(
        None, config=encoder.config, state_dict=weights, output_loading_info=True
    )
    if missing := [name for name in report["missing_keys"] if "hidden_states_norms" not in name]:
        raise ModelError(f"the ImageNet weights of {network.design.backbone} lack {min(missing)}")
    encoder.load_state_dict({name: loaded.state_dict()[name] for name in encoder.state_dict()})


def start_from_vgg19(network: formnet.PublishedFormNet) -> None:
    path = vgg19_file()
    weights = {
        name: _widened(tensor, formnet.CHANNELS)
        for name, tensor in read_weights(path).items()
        if name.startswith("features.")
    }
    fill(nn.ModuleDict({"features": network.features}), weights, path)


def imagenet_file(backbone: str) -> Path:
    return _download(BACKBONES[backbone].hub_name)


def vgg19_file() -> Path:
    return _download(formnet.HUB_NAME)


def _widened(tensor: Tensor, channels: int) -> Tensor:
    """The first layer reads depth alone as grey, and at first ignores channels beyond colour."""
    if tensor.ndim != 4 or tensor.shape[1] != 3:
        return tensor
    return tensor.sum(1, True) if channels == 1 else F.pad(tensor, (0, 0, 0, 0, 0, channels - 3))


def _download(name: str) -> Path:
    return model_folder.download_encoder(name, "--from-scratch does without")
