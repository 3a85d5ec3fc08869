"""The options that say where results are saved."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from articulation_perception.io.sinks import Sinks
from articulation_perception.io.takes import Source


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("saving results")
    for name, about in (
        ("--picture", "draw each result to this .png or .jpg file, or into this folder"),
        ("--tree", "draw each graph as trees, likewise"),
        ("--video", "draw all results into this .mp4 or .avi file"),
        ("--bag", "write results and markers to this new ROS 2 bag: a folder, or an .mcap file"),
    ):
        group.add_argument(name, type=Path, metavar="PATH", help=about)


@contextmanager
def open_sinks(arguments: argparse.Namespace, sources: Sequence[Source]) -> Iterator[Sinks]:
    """Refuses bad names at once. A run that is stopped leaves nothing half-written."""
    with Sinks(sources) as sinks:
        for path, add in (
            (arguments.picture, sinks.add_pictures),
            (arguments.tree, sinks.add_trees),
            (arguments.video, sinks.add_video),
            (arguments.bag, sinks.add_bag),
        ):
            if path:
                add(path)
        yield sinks
