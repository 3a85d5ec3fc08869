"""OpdFormer as published (Sun et al., OPDMulti): Mask2Former with heads for motion and pose."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, Mask2FormerConfig, Mask2FormerModel, logging

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.contract import Detections
from articulation_perception.networks.export import export
from articulation_perception.networks.weights import fill, read_weights, write_weights
from articulation_perception.published.answers import Answers
from articulation_perception.published.design import (
    BACKBONES,
    CHANNELS,
    CLASS_ORDER,
    PER_PART,
    SCENE,
    TYPE_ORDER,
    Design,
)
from articulation_perception.published.detections import as_detections

MEAN = (142.60756, 128.59507, 110.82756, 1267.23169)
DEVIATION = (24.00877, 24.13202, 27.22852, 599.81061)
"""OPDReal's red, green, blue and millimetres, as in all of the authors' configurations."""
STAGES = ["stage1", "stage2", "stage3", "stage4"]
HEAD_WIDTH = 32


class Maps(NamedTuple):
    mask_features: Tensor
    at_32: Tensor
    at_16: Tensor
    at_8: Tensor


def stacked(color_rgb: Tensor, depth_m: Tensor) -> Tensor:
    """Pictures (batch, 4, height, width) of red, green, blue and millimetres."""
    return torch.cat([color_rgb.float().permute(0, 3, 1, 2), 1000 * depth_m[:, None]], dim=1)


class Trunk(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, design: Design, pixel_level: Any) -> None:
        super().__init__()
        self.design = design
        self.encoder, self.decoder = pixel_level.encoder, pixel_level.decoder
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None], False)
        self.register_buffer("deviation", torch.tensor(DEVIATION)[:, None, None], False)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        """From `stacked` pictures of any size."""
        # Sampled and not averaged, so that missing depth stays missing.
        size = (self.design.height_px, self.design.width_px)
        color = F.interpolate(pictures[:, :3], size, mode="bilinear")
        pictures = torch.cat([color, F.interpolate(pictures[:, 3:], size)], dim=1)
        normalised = (pictures - self.mean) / self.deviation
        return list(self.encoder(normalised[:, CHANNELS[self.design.input]]).feature_maps)

    def decode(self, stages: list[Tensor]) -> Maps:
        decoded = self.decoder([stage.float() for stage in stages])
        return Maps(decoded.mask_features, *decoded.multi_scale_features)

    def forward(self, color_rgb: Tensor, depth_m: Tensor | None = None) -> Maps:
        if depth_m is None:
            depth_m = torch.zeros(color_rgb.shape[:3], device=color_rgb.device)
        return self.decode(self.encode(stacked(color_rgb, depth_m)))


def _perceptron(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _scene_features(width: int) -> nn.Sequential:
    """From a quarter of the picture's size to a sixty-fourth."""
    layers: list[nn.Module] = []
    for _ in range(2):
        layers += [nn.Conv2d(width, width, 3, 2, 1), nn.BatchNorm2d(width), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
    last = (nn.Conv2d(width, 64, 1), nn.BatchNorm2d(64), nn.ReLU(), nn.Flatten())
    return nn.Sequential(*layers, *last)


class Heads(nn.Module):
    def __init__(self, design: Design, transformer: Any, width: int) -> None:
        super().__init__()
        self.variant, self.transformer = design.variant, transformer
        self.classes = _perceptron(width, HEAD_WIDTH, len(CLASS_ORDER) + 1)
        self.types = _perceptron(width, HEAD_WIDTH, len(TYPE_ORDER))
        self.origin = _perceptron(width, HEAD_WIDTH, 3)
        self.axis = _perceptron(width, HEAD_WIDTH, 3)
        if design.variant == PER_PART:
            self.pose = _perceptron(width, HEAD_WIDTH, 12)
        if design.variant == SCENE:
            cells = (design.height_px // 64) * (design.width_px // 64)
            self.scene_features = _scene_features(width)
            self.scene_pose = _perceptron(64 * cells, 512, 128, 32, 12)

    def layers(self, maps: Maps, first: int = 0) -> list[Answers]:
        """The answers of the bare queries, and after each decoder layer."""
        decoded = self.transformer(list(maps[1:]), maps.mask_features)
        pose = torch.eye(4, 3, device=maps.at_8.device).flatten()
        if self.variant == SCENE:
            pose = self.scene_pose(self.scene_features(maps.mask_features))[:, None]
        answers = []
        layers = zip(decoded.intermediate_hidden_states, decoded.masks_queries_logits, strict=True)
        for hidden, mask_logits in list(layers)[first:]:
            x = hidden.transpose(0, 1)
            poses = self.pose(x) if self.variant == PER_PART else pose.expand(*x.shape[:2], 12)
            motion = self.types(x), self.axis(x), self.origin(x)
            answers.append(Answers(self.classes(x), mask_logits, *motion, poses))
        return answers

    def answers(self, maps: Maps) -> Answers:
        return self.layers(maps, first=-1)[0].in_camera()

    def forward(self, maps: Maps, intrinsics: Tensor) -> Detections:
        return as_detections(self.answers(maps), intrinsics)


class PublishedOpdFormer(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        backbone, channels = BACKBONES[design.backbone], CHANNELS[design.input]
        logging.set_verbosity_error()  # It warns of any backbone but Swin.
        encoder = AutoConfig.for_model(
            **backbone.config, num_channels=channels.stop - channels.start, out_features=STAGES
        )
        self.design = design
        self.config = Mask2FormerConfig(backbone_config=encoder, **backbone.mask2former)
        self.config.num_labels = len(CLASS_ORDER)
        mask2former = Mask2FormerModel(self.config)
        self.trunk = Trunk(design, mask2former.pixel_level_module)
        self.heads = Heads(design, mask2former.transformer_module, self.config.hidden_dim)
        if encoder.model_type == "swin":
            # Only a classifier reads this last norm, and the authors' Swin has none.
            self.trunk.encoder.swin.layernorm = nn.Identity()

    def forward(
        self, color_rgb: Tensor, intrinsics: Tensor, depth_m: Tensor | None = None
    ) -> Detections:
        return self.heads(self.trunk(color_rgb, depth_m), intrinsics)

    def write_model(self, folder: Path) -> None:
        """Fill a model folder."""
        write_weights(self, folder / model_folder.WEIGHTS, self.design.metadata())
        export(folder)
        model_folder.write_manifest(folder, Calibration())

    @classmethod
    def load(cls, path: Path, design: Design) -> "PublishedOpdFormer":
        network = cls(design)
        fill(network, read_weights(path), path)
        return network.eval()
