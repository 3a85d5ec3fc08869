"""Find what opens in frame folders.

A frame folder holds color.jpg or color.png, depth.png (16-bit millimetres, aligned to the colour)
and camera.json (width, height, fx, fy, cx, cy).
"""

import argparse
from pathlib import Path

from articulation_perception.cli import options
from articulation_perception.cli.console import for_each_frame, say
from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.frame import UP_CAMERA
from articulation_perception.io.files import naming
from articulation_perception.io.frames import read_frame
from articulation_perception.io.images import write_picture
from articulation_perception.io.picture_paths import picture_paths
from articulation_perception.io.report import json_line, table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER", help="a frame folder")
    parser.add_argument("--json", action="store_true", help="print one line of JSON a frame")
    parser.add_argument(
        "--picture",
        type=Path,
        metavar="PATH",
        help="draw the result to this .png or .jpg file, or into this folder",
    )
    options.add_frame_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    pictures = picture_paths(arguments.picture, arguments.folders) if arguments.picture else {}
    pipeline = options.load_pipeline(arguments)

    def process(folder: Path) -> None:
        frame = read_frame(folder, UP_CAMERA[arguments.up])
        with naming(folder):
            graph = pipeline.detect(frame, min_score=options.min_score(arguments))
        say(json_line(folder, graph) if arguments.json else f"{folder}\n{table(graph)}\n")
        if pictures:
            write_picture(pictures[folder], draw_overlay(frame, graph))

    return 1 if for_each_frame(arguments.folders, process) else 0
