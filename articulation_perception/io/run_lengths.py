"""COCO's masks, which are the lengths of their runs down the columns.

pycocotools decodes them too, but where the runs end early, the rest is whatever its memory held.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from articulation_perception.arrays import Array


def decoded_mask(encoded: Mapping[str, Any], size: tuple[int, ...]) -> Array:
    """Of 0 and 1. Raises ValueError unless it is of this height and width."""
    counts = encoded["counts"]
    runs = counts if isinstance(counts, list) else _unpacked(counts)
    if tuple(encoded["size"]) != size or sum(runs) != np.prod(size) or min(runs) < 0:
        raise ValueError("its mask is not of the picture's size")
    return np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(size, order="F")


def _unpacked(text: str | bytes) -> list[int]:
    """Packed lengths are signed, five bits a character, and most count from the last but one."""
    runs: list[int] = []
    value = bits = 0
    for code in (byte - 48 for byte in (text.encode() if isinstance(text, str) else text)):
        value, bits = value | (code & 31) << bits, bits + 5
        if not code & 32:
            value -= (code & 16) << (bits - 4)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
