"""Find what opens in the shipped sample frame, and save a picture of it."""

import argparse
from pathlib import Path

from articulation_perception.cli import detect, options
from articulation_perception.cli.console import say
from articulation_perception.io.frames import SAMPLE_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--picture",
        type=Path,
        default=Path("articulation-demo.png"),
        metavar="PATH",
        help="where to save the picture (default: %(default)s)",
    )
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    parser = argparse.ArgumentParser()
    detect.add_arguments(parser)
    status = detect.run(parser.parse_args([str(SAMPLE_FOLDER)], namespace=arguments))
    if status == 0:
        say("Vectors are in the camera's optical frame: x right, y down, z forward.")
        say(f"Picture saved to {arguments.picture}")
    return status
