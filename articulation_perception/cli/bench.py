"""Measure the time from a frame in memory to its joints, and the memory used.

Where torch and transformers are installed, the published OpdFormer's trunk is timed in the same
run, on as many threads.
"""

import argparse
from functools import partial
from pathlib import Path

from articulation_perception.cli import options
from articulation_perception.cli.console import report_error, say_figures
from articulation_perception.evaluation.bench import Peer, benchmark
from articulation_perception.evaluation.bench_machine import usable_cores
from articulation_perception.evaluation.views import resized
from articulation_perception.frame import MAX_SIDE_PX, MIN_SIDE_PX
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--frame",
        type=Path,
        default=SAMPLE_FOLDER,
        metavar="FOLDER",
        help="the frame to time, with its parts.png if it has one (default: the sample)",
    )
    parser.add_argument(
        "--size",
        type=size,
        default="640x480",
        metavar="WxH",
        help="the frame is resized to this (default: %(default)s)",
    )
    parser.add_argument(
        "--frames",
        type=options.between(1, 100_000),
        default=100,
        metavar="N",
        help="how many frames to time (default: %(default)s)",
    )
    options.add_model_options(parser)


def size(text: str) -> tuple[int, int]:
    width, height = map(options.between(MIN_SIDE_PX, MAX_SIDE_PX), text.lower().split("x"))
    return width, height


def run(arguments: argparse.Namespace) -> int:
    # Left to choose, each runtime would count the cores its own way.
    arguments.threads = arguments.threads or usable_cores()
    frame = resized(read_frame(arguments.frame), *arguments.size)
    pipeline = options.load_pipeline(arguments)
    figures = benchmark(pipeline, frame, arguments.frames, partial(_peer, arguments.threads))
    say_figures({"model": arguments.model, "threads": arguments.threads, **figures}, arguments.json)
    return 0


def _peer(threads: int) -> Peer | None:
    try:
        from articulation_perception.evaluation.bench_peer import load_peer
    except ImportError as error:
        report_error(f"the peer is left out ({error}); to time it, run: pip install '.[bench]'")
        return None
    return load_peer(threads)
