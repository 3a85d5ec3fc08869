"""Trains the published OpdFormer with the authors' recipe."""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from transformers.models.mask2former.modeling_mask2former import Mask2FormerLoss

from articulation_perception.published.examples import MaskExample, MaskExamples
from articulation_perception.published.losses import WEIGHTS, losses
from articulation_perception.published.opdformer import PublishedOpdFormer
from articulation_perception.training.data import batches
from articulation_perception.training.loop import Loop, Schedule
from articulation_perception.training.optimizer import Adam

ENCODER_RATE, WEIGHT_DECAY = 0.1, 0.05
_UNDECAYED = (nn.BatchNorm2d, nn.GroupNorm, nn.LayerNorm, nn.Embedding)


class PublishedTrainer(Loop[PublishedOpdFormer, MaskExamples, MaskExample]):
    max_gradient_norm = 0.01
    shown = ("class", "dice", "axis")

    def __init__(
        self, network: PublishedOpdFormer, schedule: Schedule, device: torch.device
    ) -> None:
        for module in network.train().trunk.encoder.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.eval().requires_grad_(False)
        super().__init__(network, schedule, device)
        self.criterion = Mask2FormerLoss(network.config, dict(WEIGHTS)).to(device)

    def new_optimizer(self) -> Adam:
        groups: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        for name, module in self.network.named_modules():
            share = ENCODER_RATE if name.startswith("trunk.encoder") else 1.0
            decays = not isinstance(module, _UNDECAYED) and "position_bias" not in name
            learning = (p for p in module.parameters(recurse=False) if p.requires_grad)
            groups[share, WEIGHT_DECAY * decays] += learning
        return Adam({key: group for key, group in groups.items() if group})

    def batches(self, examples: MaskExamples, workers: int) -> Iterator[MaskExample]:
        return batches(examples, self.schedule.batch_size, self.step, workers, self.device)

    def backward(self, batch: MaskExample) -> dict[str, Tensor]:
        trunk = self.network.trunk
        # What follows places samples between pixels, which needs full precision.
        with self.low_precision():
            stages = trunk.encode(batch.pictures)
        layers = self.network.heads.layers(trunk.decode(stages))
        terms = losses(self.criterion, layers, batch, self.network.design.variant)
        torch.stack(list(terms.values())).sum().backward()
        return terms
