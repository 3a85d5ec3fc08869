"""FormNet: for all ordered pairs of parts at once, connectedness and the motion residual flow.

Each part is a set of tokens. Rounds of attention within a part alternate with rounds between
pairs, which read how each token lies against each other part. All geometry is in the child's
own frame, so that a door looks alike from everywhere.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from articulation_perception.networks import pair_geometry
from articulation_perception.networks.decoder import mlp
from articulation_perception.networks.trunk import COARSE
from articulation_perception.networks.weights import fill, read_weights
from articulation_perception.pairs.contract import MODES, Detail, PairMotions, PartPoints
from articulation_perception.pairs.modes import MODE_TYPES

WIDTH, CONTACT, COLOR, HEADS, ROUNDS = 128, 64, 32, 4, 3
COLOR_DROPOUT, NO_COLOR_SHARE = 0.25, 0.35
"""Rendered colour is the input least like a real camera's, so training leans on geometry."""


class _Attention(nn.Module):
    """A transformer layer along the last axis but one."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, x: Tensor, key_bias: Tensor | None = None) -> Tensor:
        q, k, v = self.qkv(x).flatten(0, 1).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # For so few tokens, torch's fused attention trains several times slower on a CPU.
        scores = q @ k.transpose(-1, -2) * (WIDTH // HEADS) ** -0.5
        if key_bias is not None:
            scores = scores + key_bias.flatten(0, 1)[:, None, None]
        attended = scores.softmax(-1) @ v
        x = x + self.mix(attended.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(x)


class _Round(nn.Module):
    """Tokens are (batch, child, token, WIDTH), and pairs (batch, child, anchor, WIDTH)."""

    def __init__(self, last: bool) -> None:
        super().__init__()
        self.within = _Attention()
        self.token_norm, self.pair_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.from_contact = nn.Linear(pair_geometry.CONTACT_FEATURES, CONTACT)
        self.from_token = nn.Linear(WIDTH, CONTACT, bias=False)
        self.from_pair = nn.Linear(WIDTH, CONTACT, bias=False)
        self.meet = nn.Linear(CONTACT, CONTACT)
        self.from_parts = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.to_pair = nn.Linear(2 * CONTACT, WIDTH)
        self.both_ways = nn.Sequential(nn.LayerNorm(2 * WIDTH), mlp(2 * WIDTH, WIDTH, WIDTH))
        self.among = _Attention()
        self.to_token = None if last else nn.Linear(CONTACT, WIDTH)

    def forward(
        self, tokens: Tensor, pairs: Tensor, contacts: Tensor, others: Tensor, key_bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        tokens = self.within(tokens)
        normed = self.token_norm(tokens)
        met = self.from_contact(contacts) + self.from_token(normed)[:, :, None]
        met = F.relu(self.meet(F.relu(met + self.from_pair(self.pair_norm(pairs))[:, :, :, None])))
        child, anchor = self.from_parts(normed.mean(2)).chunk(2, dim=-1)
        pairs = pairs + self.to_pair(torch.cat([met.max(3).values, met.mean(3)], -1))
        pairs = pairs + child[:, :, None] + anchor[:, None]
        pairs = pairs + self.both_ways(torch.cat([pairs, pairs.transpose(1, 2)], -1))
        if self.to_token is not None:
            tokens = tokens + self.to_token(
                (met * others[..., None, None].to(met.dtype)).max(2).values
            )
        return tokens, self.among(pairs, key_bias)


class FormNet(nn.Module):
    mode_types: Tensor
    mode_flows: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mode_types", torch.tensor(MODE_TYPES).float(), False)
        self.register_buffer("mode_flows", pair_geometry.mode_flows(), False)
        self.color = nn.Sequential(
            nn.LayerNorm(COARSE), nn.Dropout(COLOR_DROPOUT), nn.Linear(COARSE, COLOR)
        )
        self.to_tokens = mlp(pair_geometry.TOKEN_FEATURES + COLOR, WIDTH, WIDTH)
        self.to_pairs = mlp(pair_geometry.PAIR_FEATURES, WIDTH, WIDTH)
        self.rounds = nn.ModuleList(_Round(last=i == ROUNDS - 1) for i in range(ROUNDS))
        self.token_norm, self.pair_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.classify = mlp(WIDTH, WIDTH, 1 + len(MODES))
        self.with_mode = mlp(WIDTH + len(MODES), 2 * WIDTH, WIDTH)
        self.token_vote = nn.Linear(WIDTH, WIDTH)
        self.vote = nn.Linear(WIDTH, 12)
        self.details = mlp(WIDTH, CONTACT, len(Detail))
        for layer in (self.color[-1], self.vote, self.details[-1]):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def encode(self, colors: Tensor, parts: PartPoints) -> tuple[Tensor, Tensor]:
        """Tokens and pairs, from the trunk's features at each token; see `sample_colors`."""
        with torch.autocast(colors.device.type, enabled=False):
            own, between, contacts = pair_geometry.features(parts)
        color = self._some_colors(colors) if self.training else self.color(colors)
        tokens, pairs = self.to_tokens(torch.cat([own, color], -1)), self.to_pairs(between)
        contacts = contacts.to(tokens.dtype).contiguous()
        tokens, pairs = tokens.float(), pairs.float().contiguous()
        present = parts.present[:, None].expand_as(pairs[..., 0])
        others, key_bias = present * (1 - between[..., 0]), 1e4 * (present - 1)
        for one in self.rounds:
            tokens, pairs = one(tokens, pairs, contacts, others, key_bias)
        return self.token_norm(tokens), self.pair_norm(pairs)

    def _some_colors(self, colors: Tensor) -> Tensor:
        used = colors[:, 0, 0].any(-1) & (torch.rand_like(colors[:, 0, 0, 0]) > NO_COLOR_SHARE)
        color = colors.new_zeros(*colors.shape[:-1], COLOR)
        color[used] = self.color(colors[used]).float()
        return color

    def move(
        self, tokens: Tensor, pairs: Tensor, modes: Tensor, parts: PartPoints
    ) -> tuple[Tensor, Tensor]:
        """Flows and details for one-hot `modes`. Each token votes on the mode's plain flow."""
        chosen = self.with_mode(torch.cat([pairs, 4 * modes], -1))
        votes = self.vote(F.relu(chosen[:, :, :, None] + self.token_vote(tokens)[:, :, None]))
        details = self.details(chosen).float()
        with torch.autocast(tokens.device.type, enabled=False):
            local, half = pair_geometry.own_points(parts)
            plain = (modes @ self.mode_flows.flatten(1)).unflatten(-1, (7, 3))
            ones = torch.ones_like(local[..., :1])
            flow = torch.cat([local, ones, ones * half], -1)[:, :, None] @ plain
            affine = torch.cat([local, ones], -1)[:, :, None, :, None]
            return flow + 0.2 * (votes.float().unflatten(-1, (3, 4)) * affine).sum(-1), details

    def forward(self, coarse: Tensor, parts: PartPoints) -> PairMotions:
        tokens, pairs = self.encode(sample_colors(coarse, parts.picture_xy), parts)
        logits = self.classify(pairs)
        chances = logits[..., 1:].softmax(-1)
        ranks = chances + 100 * (chances @ self.mode_types @ self.mode_types.T)
        numbers = torch.arange(len(MODES), device=ranks.device)
        modes = (ranks.argmax(-1, keepdim=True) == numbers).float()
        return PairMotions(logits[..., 0], logits[..., 1:], *self.move(tokens, pairs, modes, parts))

    def save(self, path: Path) -> None:
        save_file({name: t.detach().cpu().half() for name, t in self.state_dict().items()}, path)

    @classmethod
    def load(cls, path: Path) -> "FormNet":
        network = cls()
        fill(network, read_weights(path), path)
        return network.eval()


def sample_colors(coarse: Tensor, picture_xy: Tensor) -> Tensor:
    """The trunk's features (batch, parts, tokens, COARSE) at each token."""
    sampled = F.grid_sample(coarse, picture_xy, padding_mode="border", align_corners=False)
    return sampled.permute(0, 2, 3, 1)
