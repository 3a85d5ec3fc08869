"""RVL, the run-length code that compressedDepth offers beside PNG."""

import numpy as np

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError

_MAX_NIBBLES = 11  # Three bits each, for a 32-bit number.
_DAMAGED = "the RVL data is truncated or damaged"


def decode_rvl(data: bytes, pixels: int) -> Array:
    """uint16 (pixels,). The code repeats: a count of zeros, a count of values, and their deltas."""
    numbers = _numbers(data)
    is_delta = np.zeros(len(numbers), bool)
    is_filled = np.zeros(pixels, bool)
    read = written = 0
    while written < pixels:
        if read + 2 > len(numbers):
            raise InputError(_DAMAGED)
        zeros, filled = numbers[read : read + 2].tolist()
        read, written = read + 2 + filled, written + zeros + filled
        if not zeros + filled or read > len(numbers) or written > pixels:
            raise InputError(_DAMAGED)
        is_delta[read - filled : read] = True
        is_filled[written - filled : written] = True
    zigzag = numbers[is_delta]
    values = np.zeros(pixels, np.uint16)
    values[is_filled] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return values


def _numbers(data: bytes) -> Array:
    """Words are read from the top nibble down; a nibble's top bit says that its number goes on."""
    octets = np.frombuffer(data, "<u4", len(data) // 4).byteswap().view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > _MAX_NIBBLES:
        raise InputError(_DAMAGED)
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
