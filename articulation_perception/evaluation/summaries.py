"""Sums up many outcomes in one rounded number, or None where there is nothing to sum up."""

import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from articulation_perception.arrays import Floats

_CALIBRATION_BINS = 10
_RECALLS = np.arange(101) / 100


def percent(count: float, total: int) -> float | None:
    return round(100 * count / total, 1) if total else None


def percent_true(outcomes: Iterable[bool | None]) -> float | None:
    """Among the outcomes that are known."""
    known = [bool(outcome) for outcome in outcomes if outcome is not None]
    return percent(sum(known), len(known))


def median(errors: Iterable[float | None], scale: float) -> float | None:
    """Of the errors that are known; None too where half of them are infinite."""
    middle = statistics.median([error for error in errors if error is not None] or [math.inf])
    return round(scale * float(middle), 1) if math.isfinite(middle) else None


def average_precision(
    ranked_right: Sequence[bool], total: int, recalls: Floats = _RECALLS
) -> float:
    """COCO's: the mean, over 101 recalls, of the best precision at that recall or beyond."""
    right = np.cumsum(ranked_right)
    precision = np.r_[right / np.arange(1, len(right) + 1), 0.0]
    best_onward = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_onward[np.searchsorted(right / total, recalls)].mean())


def calibration_error(forecasts: Sequence[tuple[float, bool]]) -> float | None:
    """The mean gap, in percent, between stated probabilities and how often they came true."""
    stated, happened = np.array(forecasts, dtype=float).reshape(-1, 2).T
    bins = np.clip((stated * _CALIBRATION_BINS).astype(int), 0, _CALIBRATION_BINS - 1)
    return percent(float(np.abs(np.bincount(bins, stated - happened)).sum()), len(stated))
