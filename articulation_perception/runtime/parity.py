"""Compares a back end's outputs with the reference."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.contract import Detections
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.runtime.backends import Backend
from articulation_perception.runtime.cache import Arrays
from articulation_perception.runtime.errors import MismatchError
from articulation_perception.runtime.progress import announce

TOLERANCE_PX = 0.5
"""In network pixels."""
TOLERANCE_SHARE = 0.03
"""Of any other output's root mean square."""
AGREEING_SHARE = 0.75
"""Of the queries or pairs. The others may have tipped over at an argmax."""
AGREEING_HANDLES_SHARE = 0.25
"""A handle is read at its heat map's peak, which rounding alone moves along a bar."""
_SMALLEST_SCALE = 0.1


class Parity(NamedTuple):
    outline_px: float
    worst_output: str
    share_of_tolerance: float


class Checked(NamedTuple):
    backend: Backend
    parity: Parity
    about: str


def in_fp16_or_fp32(attempt: Callable[[str], tuple[Backend, Parity]], about: str) -> Checked:
    try:
        return Checked(*attempt("fp16"), about)
    except MismatchError as error:
        about += f", in FP32, since in FP16 {error}"
    announce(f"trying {about}")
    return Checked(*attempt("fp32"), about)


def check(backend: Backend, cases: Sequence[Arrays]) -> Parity:
    """Raises MismatchError unless every output of every case is within its tolerance."""
    shares = [pair for case in cases for pair in _shares_of_tolerance(backend, case)]
    worst, name = max(shares)
    if worst > 1:
        how = f"off by {worst:.3g} times the tolerance" if worst < np.inf else "not finite"
        raise MismatchError(f"it does not reproduce the reference outputs: {name} is {how}")
    outline_px = TOLERANCE_PX * max(share for share, name in shares if name == "outline_px")
    return Parity(outline_px, name, worst)


def _shares_of_tolerance(backend: Backend, case: Arrays) -> Iterator[tuple[float, str]]:
    found = backend(case["color_rgb"], case["intrinsics"], case.get("depth_m"))
    # Queries come in the order of their proposals' ranks, which rounding may change.
    distances = sum(
        np.abs(case[name][:, None] - getattr(found, name))
        .reshape(len(case[name]), -1, size)
        .mean(2)
        for name, size in (("outline_px", 8), ("class_logits", case["class_logits"].shape[1]))
    )
    queries = np.argmin(distances, axis=1)
    for name, column in zip(Detections._fields, found, strict=True):
        yield _share(name, column[queries], case[name], rows=len(queries)), name
    if PairMotions._fields[0] in case:
        motions = backend.pairs(PartPoints(*(case[name] for name in PartPoints._fields)))
        for name, column in motions._asdict().items():
            yield _share(name, column, case[name], rows=len(case["present"]) ** 2), name


def _share(name: str, got: Array, wanted: Floats, rows: int) -> float:
    if got.shape != wanted.shape:
        raise MismatchError(f"its {name} has the shape {got.shape}, and not {wanted.shape}")
    if not np.isfinite(got).all():
        return np.inf
    errors = np.sqrt(np.square(got - wanted, dtype=float).reshape(rows, -1).mean(1))
    scale = max(float(np.sqrt(np.square(wanted).mean())), _SMALLEST_SCALE)
    tolerance = TOLERANCE_PX if name.endswith("_px") else TOLERANCE_SHARE * scale
    agreeing = AGREEING_HANDLES_SHARE if name.startswith("handle") else AGREEING_SHARE
    # A reference that is not finite must not pass for agreement.
    error = np.sort(errors)[round(agreeing * rows) - 1] / tolerance
    return float(error) if np.isfinite(error) else np.inf
