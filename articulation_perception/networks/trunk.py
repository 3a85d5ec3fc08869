"""The one pass over a picture: the encoder, and a pixel decoder that restores sharp edges."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from articulation_perception.contract import INPUT_HEIGHT, INPUT_WIDTH
from articulation_perception.networks import encoder

COARSE, MIDDLE, FINE = 192, 96, 32
"""Channels at 1/16, 1/8 and 1/4 of the width that the trunk works at."""
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)


class Features(NamedTuple):
    """Maps of shape (batch, channels, height, width)."""

    coarse: Tensor
    middle: Tensor
    fine: Tensor
    proposals: Tensor
    """At 1/8: a centre logit, a log width and height, and eight corner offsets."""


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    # An even kernel keeps a strided cell centred on the pixels that it stands for.
    kernel = 3 if stride == 1 else 4
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class Context(nn.Module):
    """Spreads each token over its neighbours, so that a part's middle knows where its edges are."""

    def __init__(self) -> None:
        super().__init__()
        self.spread = nn.Conv2d(COARSE, COARSE, 7, padding=3, groups=COARSE)
        last = nn.Linear(2 * COARSE, COARSE)
        self.mix = nn.Sequential(
            nn.LayerNorm(COARSE), nn.Linear(COARSE, 2 * COARSE), nn.GELU(), last
        )
        nn.init.zeros_(last.weight)

    def forward(self, x: Tensor) -> Tensor:
        """Channels come last."""
        return x + self.mix(self.spread(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="nearest")


class Trunk(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, layers: int, width_px: int = INPUT_WIDTH) -> None:
        """It shrinks its input to `width_px`, a multiple of 64."""
        super().__init__()
        self.width_px = width_px
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None], False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION)[:, None, None], False)
        self.encoder = encoder.Encoder(layers)
        self.tap_norms = nn.ModuleList(nn.LayerNorm(encoder.WIDTH) for _ in self.encoder.taps)
        self.to_coarse = nn.Linear(3 * encoder.WIDTH, COARSE)
        self.context = nn.Sequential(Context(), Context())
        self.to_middle = nn.Linear(COARSE, 4 * MIDDLE)
        self.stem_fine = nn.Sequential(_conv(3, 16, 2), _conv(16, FINE, 2))
        self.stem_middle = _conv(FINE, MIDDLE, 2)
        self.merge_middle = _conv(MIDDLE, MIDDLE)
        self.to_fine = nn.Conv2d(MIDDLE, FINE, 1)
        self.merge_fine = nn.Sequential(_conv(FINE, FINE), nn.Conv2d(FINE, FINE, 3, padding=1))
        last = nn.Conv2d(64, 11, 1)
        self.propose = nn.Sequential(_conv(MIDDLE, 64), last)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([-4.0] + [0.0] * 10))

    @property
    def grid(self) -> tuple[int, int]:
        """The height and width of `coarse`."""
        return self.width_px * INPUT_HEIGHT // INPUT_WIDTH // 16, self.width_px // 16

    def _normalised(self, color_rgb: Tensor, cell_px: int) -> Tensor:
        pictures = color_rgb.float().permute(0, 3, 1, 2)
        size = tuple(cells * cell_px for cells in self.grid)
        if size != pictures.shape[2:]:
            pictures = F.interpolate(pictures, size, mode="bilinear")
        return (pictures - self.mean) / self.deviation

    def encode(self, color_rgb: Tensor) -> list[Tensor]:
        return self.encoder(self._normalised(color_rgb, encoder.PATCH_PX))

    def joined(self, taps: list[Tensor]) -> Tensor:
        return torch.cat([norm(tap) for norm, tap in zip(self.tap_norms, taps, strict=True)], -1)

    def coarse(self, color_rgb: Tensor, taps: list[Tensor] | None = None) -> Tensor:
        """All that FormNet reads."""
        tokens = self.to_coarse(self.joined(taps or self.encode(color_rgb)))
        return self.context(tokens.unflatten(1, self.grid)).permute(0, 3, 1, 2)

    def from_coarse(self, color_rgb: Tensor, coarse: Tensor) -> Features:
        detail = self.stem_fine(self._normalised(color_rgb, 16))
        spread = self.to_middle(F.gelu(coarse.permute(0, 2, 3, 1))).permute(0, 3, 1, 2)
        middle = self.merge_middle(F.pixel_shuffle(spread, 2) + self.stem_middle(detail))
        fine = self.merge_fine(detail + _doubled(self.to_fine(middle)))
        return Features(coarse, middle, fine, self.propose(middle))

    def forward(self, color_rgb: Tensor, taps: list[Tensor] | None = None) -> Features:
        """From pictures (batch, height, width, 3) of 0 to 255, and `encode` of them if at hand."""
        return self.from_coarse(color_rgb, self.coarse(color_rgb, taps))
