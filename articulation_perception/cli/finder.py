"""The pipeline as commands use it on takes."""

import argparse
from collections.abc import Callable

from articulation_perception.cli import options
from articulation_perception.cli.console import report_error
from articulation_perception.geometry.plane import MAX_DEPTH_M
from articulation_perception.geometry.scale import odd_size_m
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.io.takes import Take


def load_finder(arguments: argparse.Namespace) -> Callable[[Take], Graph]:
    """It names the frame in errors, and says once what the user should check."""
    pipeline, min_score = options.load_pipeline(arguments), options.min_score(arguments)
    told: set[str] = set()

    def find(take: Take) -> Graph:
        with naming(take.where):
            found = pipeline.detect(take.frame, min_score=min_score)
        for caution in (*take.shot.cautions, *_unit_cautions(take, found)):
            if caution not in told:
                told.add(caution)
                report_error(f"{take.where}: {caution}")
        return found

    return find


def _unit_cautions(take: Take, found: Graph) -> list[str]:
    sparse_m, size_m = take.frame.depth_m[::16, ::16], odd_size_m(found)
    if size_m:
        sign = f"doors and drawers measure far too {'large' if size_m > 1 else 'small'}"
    elif 2 * (sparse_m > MAX_DEPTH_M).sum() > (sparse_m > 0).sum():
        sign = f"most of the depth is beyond {MAX_DEPTH_M:.0f} m"
    else:
        return []
    return [f"{sign}; if depth is in another unit, give --depth-scale"]
