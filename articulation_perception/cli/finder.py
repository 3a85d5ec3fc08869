"""The pipeline as commands use it on takes."""

import argparse
from collections.abc import Callable

from articulation_perception.cli import options
from articulation_perception.cli.console import report_error
from articulation_perception.geometry.scale import unit_cautions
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
        of_unit = unit_cautions(take.frame, found, "give --depth-scale")
        for caution in (*take.shot.cautions, *of_unit):
            if caution not in told:
                told.add(caution)
                report_error(f"{take.where}: {caution}")
        return found

    return find
