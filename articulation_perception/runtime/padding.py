"""Pads FormNet's parts, so that its shapes seldom change and a CUDA graph can be replayed."""

import numpy as np

from articulation_perception.pairs.contract import PairMotions, PartPoints

PART_STEP = 4


def padded(parts: PartPoints) -> PartPoints:
    """With copies of the last part, which FormNet ignores. Zeros would make it divide by zero."""
    count = len(parts.present)
    rows = np.arange(count + -count % PART_STEP)
    repeated = PartPoints(*(column[np.minimum(rows, count - 1)] for column in parts))
    return repeated._replace(present=repeated.present * (rows < count))


def cropped(motions: PairMotions, count: int) -> PairMotions:
    return PairMotions(*(column[:count, :count] for column in motions))
