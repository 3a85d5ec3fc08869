"""Find what opens in frames: folders, files or bags.

A frame folder holds color.jpg or color.png, depth.png (16-bit millimetres, aligned to the colour)
and camera.json (width, height, fx, fy, cx, cy). If it also holds a label image, parts.png, the
joints between those parts are found too.
"""

import argparse
from pathlib import Path

from articulation_perception.cli import inputs, options, outputs
from articulation_perception.cli.console import say
from articulation_perception.cli.finder import load_finder
from articulation_perception.io.files import write_atomically
from articulation_perception.io.report import graph_record, table
from articulation_perception.io.takes import Take
from articulation_perception.io.urdf import urdf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one line of JSON a frame")
    parser.add_argument(
        "--urdf",
        type=Path,
        metavar="PATH",
        help="write each graph to this file, or into this folder",
    )
    inputs.add_options(parser)
    outputs.add_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    sources = inputs.open_sources(arguments, posed=bool(arguments.fixed_frame))
    with outputs.open_sinks(arguments, sources) as sinks:
        urdf_path = arguments.urdf and sinks.destinations.for_each(arguments.urdf, ".urdf")
        find = load_finder(arguments)

        def process(take: Take) -> None:
            found = find(take)
            graph = take.in_result_frame(found)
            if arguments.json:
                say(take.json_line(graph_record(graph)))
            else:
                say(f"{take.where}\n{table(graph)}\n")
            sinks.write(take, found)
            if urdf_path:
                write_atomically(urdf_path(take), urdf(found).encode())

        return inputs.for_each_take(sources, process)
