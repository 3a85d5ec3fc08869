"""OpdFormer: the trunk, the query decoder, and the heads that describe each part."""

from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save
from torch import Tensor, nn

from articulation_perception.contract import INPUT_WIDTH, Detections, Flag
from articulation_perception.networks import outlines
from articulation_perception.networks.decoder import WIDTH, Decoder, Stage, mlp, outline_prior
from articulation_perception.networks.trunk import FINE, Features, Trunk
from articulation_perception.networks.weights import fill, read_weights

ENCODER_LAYERS = 12
WIDTH_KEY = "trunk.width_px"
HANDLE_REACH = 2
"""Cells about the heat map's peak that place the handle."""


class Attributes(NamedTuple):
    """What is read off the last queries; see `Detections`."""

    flag_logits: Tensor
    position: Tensor
    pose: Tensor
    motion: Tensor
    mask_likeness: Tensor
    handle_likeness: Tensor


class Heads(nn.Module):
    """Everything after the trunk. It handles pixel coordinates, so it runs in full precision."""

    def __init__(self) -> None:
        super().__init__()
        self.decoder = Decoder()
        self.flags = mlp(WIDTH, WIDTH, len(Flag))
        self.to_maps = mlp(WIDTH, WIDTH, 2 * FINE)
        self.in_space = nn.Sequential(mlp(WIDTH + 16, 2 * WIDTH, WIDTH), nn.ReLU())
        self.position = nn.Linear(WIDTH, 2)
        self.pose = nn.Linear(WIDTH, 7)
        self.motion = nn.Linear(WIDTH, 6)
        self.grip = mlp(WIDTH + 9 * FINE, WIDTH, 4)

    def attributes(self, last: Stage, fine: Tensor, intrinsics: Tensor) -> Attributes:
        """`intrinsics` (batch, 4) are fx, fy, cx and cy in network pixels."""
        x = last.queries
        focal_px, center_px = intrinsics[:, None, None].chunk(2, dim=-1)
        rays = (last.outline_px.detach() - center_px) / focal_px
        spokes = rays - rays.mean(2, keepdim=True)
        spokes = spokes / (spokes.abs().mean((2, 3), keepdim=True) + 1e-3)
        spatial = self.in_space(torch.cat([x, 4 * rays.flatten(2), 2 * spokes.flatten(2)], dim=-1))
        mask, handle = (part @ fine.flatten(2) for part in (self.to_maps(x) / 2).chunk(2, dim=-1))
        position, pose, motion = self.position(spatial), self.pose(spatial), self.motion(spatial)
        return Attributes(self.flags(x), position, pose, motion, mask, handle)

    def handle_shape(self, queries: Tensor, fine: Tensor, handle_px: Tensor) -> Tensor:
        around_px = 1.5 * outlines.stride_px(fine) * _offsets(1, fine.device)
        seen = outlines.sample(fine, handle_px[:, :, None] + around_px).flatten(2)
        return self.grip(torch.cat([queries, seen], dim=-1))

    def forward(self, features: Features, intrinsics: Tensor) -> Detections:
        last = self.decoder(features)[-1]
        found = self.attributes(last, features.fine, intrinsics)
        cells_px = outlines.cell_centers_px(features.fine)
        prior = outline_prior(last.outline_px, features.fine)
        height, width = features.fine.shape[2:]

        heat = (found.handle_likeness + prior).softmax(-1)
        # The peak's row and column: one argmax over all cells is several times slower on a CPU.
        by_cell = heat.unflatten(-1, (height, width))
        row, column = (by_cell.amax(other).argmax(-1, keepdim=True) for other in (-1, -2))
        dx, dy = _offsets(HANDLE_REACH, heat.device).unbind(-1)
        column, row = column + dx, row + dy
        within = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        near = (row * width + column) * within
        weights = heat.gather(-1, near) * within
        share = weights.sum(-1)
        handle_px = (weights[..., None] * cells_px[near]).sum(-2) / share[..., None].clamp(min=1e-9)
        return Detections(
            class_logits=last.class_logits,
            outline_px=last.outline_px,
            edge_error_px=last.edge_error_px,
            opens_logits=last.opens_logits,
            flag_logits=found.flag_logits,
            mask_logits=(found.mask_likeness + prior).unflatten(-1, (height, width)),
            handle_px=handle_px,
            handle_share=share,
            handle_shape=self.handle_shape(last.queries, features.fine, handle_px),
            position=found.position,
            pose=found.pose,
            motion=found.motion,
        )


def _offsets(reach: int, device: torch.device) -> Tensor:
    steps = torch.arange(-reach, reach + 1, device=device)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1).flatten(0, 1)


class OpdFormer(nn.Module):
    def __init__(self, encoder_layers: int = ENCODER_LAYERS, width_px: int = INPUT_WIDTH) -> None:
        super().__init__()
        self.trunk = Trunk(encoder_layers, width_px)
        self.heads = Heads()

    def forward(self, color_rgb: Tensor, intrinsics: Tensor) -> Detections:
        return self.heads(self.trunk(color_rgb), intrinsics)

    def published_names(self) -> set[str]:
        return {f"trunk.encoder.{name}" for name in self.trunk.encoder.published_names()}

    def save_trained(self, path: Path) -> None:
        """Write all but the published encoder's weights, in half precision."""
        published = self.published_names()
        trained = {
            name: tensor.detach().cpu().half().contiguous()
            for name, tensor in self.state_dict().items()
            if name not in published and tensor.is_floating_point()
        }
        if self.trunk.width_px != INPUT_WIDTH:
            trained[WIDTH_KEY] = torch.tensor([self.trunk.width_px], dtype=torch.half)
        path.write_bytes(save(trained))

    @classmethod
    def load(cls, trained_file: Path, encoder_file: Path) -> "OpdFormer":
        trained = read_weights(trained_file)
        layers = sum(name.endswith(".qkv.up") for name in trained)
        network = cls(layers, int(trained.pop(WIDTH_KEY, INPUT_WIDTH)))
        if any(name.endswith(".qkv.gain") for name in trained):
            for update in network.trunk.encoder.updates():
                update.bound()
        network.trunk.encoder.load_published(encoder_file)
        fill(network, trained, trained_file, network.published_names())
        return network.eval()
