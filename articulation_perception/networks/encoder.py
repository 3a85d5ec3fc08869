"""DINOv2-S, frozen, with trained low-rank updates.

Attribute names follow the published checkpoint, so that an exported graph can point into that
file instead of carrying a copy.
"""

import math
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 384
HEADS = 6
PATCH_PX = 14
PUBLISHED_GRID = 37
RANK = 24
MAX_DROP_PATH = 0.15
BOUND = 8.0


class Update(nn.Module):
    """A linear map whose frozen weight gets a low-rank update."""

    center: Tensor
    gain: Tensor

    def __init__(self, inputs: int, outputs: int, signed: bool = True) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))
        self.limits = (-BOUND, BOUND) if signed else (0.0, 2 * BOUND)
        self.bounded = False

    def bound(self) -> None:
        """From now on, move each input channel into `limits` and clamp it there.

        The CPU back end computes a product whose input is clamped in int8.
        """
        self.bounded = True
        self.register_buffer("center", torch.zeros_like(self.down[0]))
        self.register_buffer("gain", torch.ones_like(self.down[0]))

    def merged(self, weight: Tensor) -> Tensor:
        # Runtimes fold this sum when they load the graph, so the update costs nothing.
        return weight + 0.25 * (self.up @ self.down)

    def forward(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if self.bounded:
            weight, x = self.merged(weight), ((x - self.center) * self.gain).clamp(*self.limits)
            return F.linear(x, weight / self.gain, bias + (weight * self.center).sum(1))
        if self.training and x.is_cpu:
            # This way spares the gradient of the whole matrix.
            return F.linear(x, weight, bias) + F.linear(F.linear(x, self.down), 0.25 * self.up)
        return F.linear(x, self.merged(weight), bias)


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    if q.is_cpu and q.dtype == torch.bfloat16:
        # The fused kernel takes twice as long here.
        return (q * q.shape[-1] ** -0.5 @ k.transpose(2, 3)).softmax(-1) @ v
    return F.scaled_dot_product_attention(q, k, v)


def _stretching(cells: int, device: torch.device) -> Tensor:
    """Bicubic resizing along one axis, as a matrix. Runtimes fold a whole Resize for seconds."""
    steps = torch.arange(PUBLISHED_GRID, dtype=torch.float32, device=device)
    # OpenVINO would not fold the comparison that `torch.eye` is exported as.
    identity = (1 - (steps[:, None] - steps).abs()).relu()[None, None]
    return F.interpolate(identity, (cells, PUBLISHED_GRID), mode="bicubic")[0, 0]


def _published_layer() -> nn.ModuleDict:
    def group(**modules: nn.Module) -> nn.ModuleDict:
        return nn.ModuleDict(modules)

    def square() -> nn.Linear:
        return nn.Linear(WIDTH, WIDTH)

    return group(
        norm1=nn.LayerNorm(WIDTH, eps=1e-6),
        attention=group(
            attention=group(query=square(), key=square(), value=square()),
            output=group(dense=square()),
        ),
        layer_scale1=nn.ParameterDict({"lambda1": torch.full((WIDTH,), 0.1)}),
        norm2=nn.LayerNorm(WIDTH, eps=1e-6),
        mlp=group(fc1=nn.Linear(WIDTH, 4 * WIDTH), fc2=nn.Linear(4 * WIDTH, WIDTH)),
        layer_scale2=nn.ParameterDict({"lambda1": torch.full((WIDTH,), 0.1)}),
    )


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.published = _published_layer().requires_grad_(False)
        self.qkv = Update(WIDTH, 3 * WIDTH)
        self.mix = Update(WIDTH, WIDTH)
        self.expand = Update(WIDTH, 4 * WIDTH)
        self.reduce = Update(4 * WIDTH, WIDTH, signed=False)

    def forward(self, x: Tensor, gates: Tensor | None) -> Tensor:
        """`gates` (2, batch, 1, 1) drop either branch in training."""
        get = self.published.get_parameter

        def stacked(kind: str) -> Tensor:
            names = ("query", "key", "value")
            return torch.cat([get(f"attention.attention.{name}.{kind}") for name in names])

        def scaled(name: str, scale: str) -> tuple[Tensor, Tensor]:
            gain = get(f"{scale}.lambda1")
            return get(f"{name}.weight") * gain[:, None], get(f"{name}.bias") * gain

        qkv = self.qkv(self.published["norm1"](x), stacked("weight"), stacked("bias"))
        q, k, v = qkv.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = _attend(q, k, v).transpose(1, 2).flatten(2)
        branch = self.mix(attended, *scaled("attention.output.dense", "layer_scale1"))
        x = x + (branch if gates is None else branch * gates[0])
        hidden = self.expand(self.published["norm2"](x), get("mlp.fc1.weight"), get("mlp.fc1.bias"))
        branch = self.reduce(F.gelu(hidden), *scaled("mlp.fc2", "layer_scale2"))
        return x + (branch if gates is None else branch * gates[1])


class Encoder(nn.Module):
    """Normalised pictures in; the patch tokens after three of its layers out."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + PUBLISHED_GRID**2, WIDTH))
        self.projection = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.requires_grad_(False)
        self.blocks = nn.ModuleList(Block() for _ in range(layers))
        third = math.ceil(layers / 3)
        self.taps = (third, 2 * third, layers)
        self.max_drop_path = MAX_DROP_PATH

    def updates(self) -> list[Update]:
        return [module for module in self.modules() if isinstance(module, Update)]

    def published_names(self) -> dict[str, str]:
        """Each frozen parameter's name in the published checkpoint."""

        def rename(name: str) -> str:
            if name.startswith("blocks."):
                return name.replace("blocks.", "encoder.layer.").replace(".published", "")
            return "embeddings." + name.replace("projection", "patch_embeddings.projection")

        return {name: rename(name) for name, p in self.named_parameters() if not p.requires_grad}

    def load_published(self, path: Path) -> None:
        tensors = load_file(path)
        ours = {name: tensors[theirs] for name, theirs in self.published_names().items()}
        self.load_state_dict(ours, strict=False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        patches = self.projection(pictures)
        grid = self.position_embeddings[:, 1:].unflatten(1, (PUBLISHED_GRID, PUBLISHED_GRID))
        rows, columns = (_stretching(cells, grid.device) for cells in patches.shape[2:])
        positions = rows @ grid.permute(0, 3, 1, 2) @ columns.T
        first = (self.cls_token + self.position_embeddings[:, :1]).expand(len(pictures), -1, -1)
        x = torch.cat([first, (patches + positions).flatten(2).transpose(1, 2)], dim=1)
        tapped = []
        for depth, block in enumerate(self.blocks, 1):
            gates = None
            if self.training:
                keep = 1 - self.max_drop_path * depth / len(self.blocks)
                gates = x.new_empty(2, len(x), 1, 1).bernoulli_(keep) / keep
            x = block(x, gates)
            if depth in self.taps:
                tapped.append(x[:, 1:])
        return tapped
