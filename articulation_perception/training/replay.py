"""Makes training on a CPU affordable: the encoder is frozen, and each of its passes is reused."""

from collections import deque
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import default_collate

from articulation_perception.networks.trunk import Trunk
from articulation_perception.training.targets import Example

USES = 4
"""How often an encoded example is learnt from, on average."""
CAPACITY = 1500
"""About 4 GB."""


class Replay:
    def __init__(self, trunk: Trunk, batch_size: int) -> None:
        self._trunk, self._batch_size = trunk, batch_size
        self._kept: deque[tuple[Example, Tensor]] = deque(maxlen=CAPACITY)
        self._rng = np.random.default_rng(0)

    @property
    def fresh_count(self) -> int:
        return max(1, self._batch_size // USES)

    def mix(self, fresh: Example) -> tuple[Example, list[Tensor]]:
        """A batch of the fresh examples and earlier ones, and the encoder's output for it."""
        self._trunk.encoder.eval()
        with torch.no_grad():
            taps = torch.stack(self._trunk.encode(fresh.color_rgb), dim=1).bfloat16()
        new = [(_row(fresh, index), taps[index]) for index in range(len(taps))]
        earlier = self._rng.permutation(len(self._kept))[: self._batch_size - len(new)]
        batch, taps = default_collate(new + [self._kept[index] for index in earlier])
        self._kept.extend(new)
        return batch, list(taps.float().unbind(1))


def _row(value: Any, index: int) -> Any:
    if isinstance(value, Tensor):
        return value[index]
    return type(value)(*(_row(item, index) for item in value))
