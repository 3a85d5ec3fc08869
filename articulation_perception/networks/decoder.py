"""OpdFormer's query decoder. Each layer reads the picture along a query's outline and moves it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from articulation_perception.contract import CLASSES, MAX_PARTS, Opens
from articulation_perception.networks import outlines
from articulation_perception.networks.trunk import COARSE, FINE, MIDDLE, Features

WIDTH = 160
HEADS = 4
EDGE_WIDTH = 64
ALONG, ACROSS = 5, 5
PROBE_STEPS = (1.5, 1.0, 0.625)
"""One per layer: the spacing of the samples across an edge, in cells of the fine map."""
FACE_GRID, FACE_CHANNELS = 7, 12
FREQUENCIES = 6


class Stage(NamedTuple):
    """The queries after one layer; shapes start with (batch, queries)."""

    queries: Tensor
    class_logits: Tensor
    opens_logits: Tensor
    outline_px: Tensor
    edge_error_px: Tensor
    coarse_mask_logits: Tensor


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def proposed_outlines(proposals: Tensor, centers_px: Tensor) -> Tensor:
    """Outlines (..., 4, 2) from the trunk's proposals (..., 11) at their cells (..., 2)."""
    size_px = 64 * proposals[..., None, 1:3].clamp(-4, 3).exp()
    # Made on the device, since a copy from the host cannot be part of a CUDA graph.
    corner = torch.arange(4, device=proposals.device)
    square = torch.stack([(corner + 1) // 2 % 2, corner // 2], dim=-1) - 0.5
    shape = square + 0.5 * proposals[..., 3:].unflatten(-1, (4, 2))
    return centers_px[..., None, :] + size_px * shape


def outline_prior(outline_px: Tensor, like: Tensor) -> Tensor:
    """Logits for a map's cells, low outside the outline: like neighbours differ only by place."""
    return outlines.depth_inside(outline_px.detach(), like, 4 / outlines.stride_px(like), (-16, 2))


def _waves(points_px: Tensor) -> Tensor:
    rates = 2.0 ** torch.arange(FREQUENCIES, device=points_px.device) * (torch.pi / 2)
    phases = (outlines.normalised(points_px)[..., None] * rates).flatten(-2)
    return torch.cat([phases.sin(), phases.cos()], dim=-1)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.norm = nn.LayerNorm(WIDTH)

    def forward(
        self, x: Tensor, place: Tensor, source: Tensor, source_place: Tensor, bias: Tensor
    ) -> Tensor:
        q, k, v = (
            t.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for t in (self.query(x + place), self.key(source + source_place), self.value(source))
        )
        weights = (q * q.shape[-1] ** -0.5 @ k.transpose(2, 3) + bias).softmax(-1)
        return self.norm(x + self.out((weights @ v).transpose(1, 2).flatten(2)))


class Layer(nn.Module):
    def __init__(self, probe_step: float) -> None:
        super().__init__()
        self.probe_step = probe_step
        self.read_edge = nn.Linear(ALONG * ACROSS * FINE, EDGE_WIDTH)
        self.read = nn.Linear(4 * EDGE_WIDTH + FACE_GRID**2 * FACE_CHANNELS, WIDTH)
        self.read_norm = nn.LayerNorm(WIDTH)
        self.to_picture = Attention()
        self.relate = mlp(6, 16, HEADS)
        self.to_parts = Attention()
        self.feed = mlp(WIDTH, 2 * WIDTH, WIDTH)
        self.feed_norm = nn.LayerNorm(WIDTH)
        self.to_edges = nn.Linear(WIDTH, 4 * EDGE_WIDTH)
        self.move_edge = mlp(EDGE_WIDTH, EDGE_WIDTH, 3)
        self.move_corners = mlp(WIDTH, WIDTH, 8)
        for head in (self.move_edge, self.move_corners):
            for parameter in head[-1].parameters():
                nn.init.zeros_(parameter)

    def forward(
        self,
        x: Tensor,
        outline_px: Tensor,
        place: Tensor,
        picture: "Picture",
        mask_bias: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new queries, outlines and edge errors."""
        step_px = self.probe_step * outlines.stride_px(picture.fine)
        inward_px = step_px * outlines.inward_normals(outline_px)
        probes = outlines.sample(picture.fine, _edge_points(outline_px, inward_px))
        edges = self.read_edge(probes.reshape(*x.shape[:2], 4, -1))
        face = outlines.sample(picture.face, _face_points(outline_px))
        seen = torch.cat([edges.relu().flatten(2), face.flatten(2)], dim=-1)
        x = self.read_norm(x + self.read(seen))
        x = self.to_picture(x, place, picture.tokens, picture.place, mask_bias)
        x = self.to_parts(x, place, x, place, self._relations(outline_px))
        x = self.feed_norm(x + self.feed(x))

        moves = self.move_edge((edges + self.to_edges(x).unflatten(-1, (4, -1))).relu())
        start, end = (inward_px * moves[..., i, None] for i in (0, 1))
        shift_px = start + torch.cat([end[:, :, 3:], end[:, :, :3]], dim=2)
        reach_px = 0.1 * outlines.extent_px(outline_px)[:, :, None]
        shift_px = shift_px + self.move_corners(x).unflatten(-1, (4, 2)) * reach_px
        return x, outline_px + shift_px, (moves[..., 2] + 1).clamp(-2, 5).exp()

    def _relations(self, outline_px: Tensor) -> Tensor:
        """An attention bias from where each part lies against each other: twins, pairs, stacks."""
        center = outline_px.mean(2).transpose(1, 2)
        size = outlines.extent_px(outline_px).transpose(1, 2) + 4
        offset = (center[:, :, None] - center[..., None]) / size[..., None]
        ratio = size.log()[:, :, None] - size.log()[..., None]
        cues = torch.cat([offset.tanh(), (offset.abs() + 0.1).log(), ratio.abs()], dim=1)
        return self.relate(cues.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def _edge_points(outline_px: Tensor, inward_px: Tensor) -> Tensor:
    along = torch.linspace(0.06, 0.94, ALONG, device=inward_px.device)[:, None, None]
    across = (torch.arange(ACROSS, device=inward_px.device)[:, None] - ACROSS // 2).float()
    start, end, inward_px = (
        t[..., None, None, :] for t in (outline_px, outlines.edge_ends(outline_px), inward_px)
    )
    return (start + (end - start) * along + inward_px * across).flatten(2, 4)


def _face_points(outline_px: Tensor) -> Tensor:
    steps = torch.linspace(0.06, 0.94, FACE_GRID, device=outline_px.device)
    v, u = (t.flatten() for t in torch.meshgrid(steps, steps, indexing="ij"))
    return torch.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], dim=-1) @ outline_px


class Picture(NamedTuple):
    """The trunk's features as every layer reads them."""

    tokens: Tensor
    place: Tensor
    face: Tensor
    fine: Tensor


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_tokens = nn.Sequential(nn.Linear(COARSE, WIDTH), nn.LayerNorm(WIDTH))
        self.to_face = nn.Conv2d(MIDDLE, FACE_CHANNELS, 1)
        self.start = nn.Linear(MIDDLE + COARSE + 1, WIDTH)
        self.token_place = nn.Linear(4 * FREQUENCIES, WIDTH)
        self.query_place = mlp(16 * FREQUENCIES, WIDTH, WIDTH)
        self.layers = nn.ModuleList(Layer(step) for step in PROBE_STEPS)
        self.classify = mlp(WIDTH, WIDTH, len(CLASSES) + 1)
        self.opens = mlp(WIDTH, WIDTH, len(Opens))
        self.to_mask = nn.Linear(WIDTH, WIDTH)

    def forward(self, features: Features) -> list[Stage]:
        cells_px = outlines.cell_centers_px(features.coarse)
        tokens = self.to_tokens(features.coarse.flatten(2).transpose(1, 2))
        picture = Picture(
            tokens, self.token_place(_waves(cells_px)), self.to_face(features.middle), features.fine
        )
        x, outline_px = self._first_queries(features)
        mask_logits = outline_prior(outline_px, features.coarse)
        # Half of the heads attend within the mask, and half to the furniture around it.
        masked_heads = (torch.arange(HEADS, device=x.device) < HEADS // 2)[:, None, None]
        stages = []
        for layer in self.layers:
            outline_px = outline_px.detach()
            place = self.query_place(_waves(outline_px).flatten(2))
            # Exported, logsigmoid would be the log of a sigmoid, which some runtimes round to 0.
            mask_bias = -F.softplus(-mask_logits.detach())[:, None] * masked_heads
            x, outline_px, error_px = layer(x, outline_px, place, picture, mask_bias)
            likeness = self.to_mask(x) @ tokens.transpose(1, 2) / WIDTH**0.5
            mask_logits = likeness + outline_prior(outline_px, features.coarse)
            stages.append(
                Stage(x, self.classify(x), self.opens(x), outline_px, error_px, mask_logits)
            )
        return stages

    def _first_queries(self, features: Features) -> tuple[Tensor, Tensor]:
        """Start from the dense head's best cells; decoders learn slowly from nothing."""
        proposals = features.proposals.detach()
        heat = proposals[:, :1]
        # Thin stacked drawers have their centres in adjacent cells, so non-peaks only lose rank.
        rank = heat - 2.5 * (F.max_pool2d(heat, 3, 1, 1) > heat)
        cells = rank.flatten(1).topk(MAX_PARTS).indices
        chosen = proposals.flatten(2).transpose(1, 2).gather(1, cells[..., None].expand(-1, -1, 11))
        centers_px = outlines.cell_centers_px(heat)[cells]
        content = [
            outlines.sample(source, centers_px[:, :, None])[:, :, 0]
            for source in (features.middle, features.coarse)
        ]
        x = self.start(torch.cat([*content, rank.flatten(1).gather(1, cells)[..., None]], dim=-1))
        return x, proposed_outlines(chosen, centers_px)
