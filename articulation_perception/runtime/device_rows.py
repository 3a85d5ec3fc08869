"""An output that stays on the GPU, of which only the rows that are asked for are copied."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from articulation_perception.arrays import Array


@dataclass(frozen=True)
class DeviceRows:
    """The masks of all queries are 3 MB, and few queries are parts. Good until the next frame."""

    shape: tuple[int, ...]
    fetch: Callable[[list[int]], Array]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Array:
        """Indexes the first axis only."""
        rows = np.arange(len(self))[index]
        return self.fetch(rows.ravel().tolist()).reshape(*rows.shape, *self.shape[1:])
