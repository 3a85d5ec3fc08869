"""Find what opens in frame folders.

A frame folder holds color.jpg or color.png, depth.png (16-bit millimetres, aligned to the colour)
and camera.json (width, height, fx, fy, cx, cy). If it also holds a label image, parts.png, the
joints between those parts are found too.
"""

import argparse
from collections import Counter
from pathlib import Path

from articulation_perception.cli import options
from articulation_perception.cli.console import for_each_frame, say
from articulation_perception.drawing.overlay import draw_overlay
from articulation_perception.drawing.tree import draw_tree
from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.io.frames import read_frame
from articulation_perception.io.images import write_picture
from articulation_perception.io.picture_paths import output_paths, picture_paths
from articulation_perception.io.report import json_line, table
from articulation_perception.io.urdf import urdf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER", help="a frame folder")
    parser.add_argument("--json", action="store_true", help="print one line of JSON a frame")
    parser.add_argument(
        "--picture",
        type=Path,
        metavar="PATH",
        help="draw the result to this .png or .jpg file, or into this folder",
    )
    parser.add_argument(
        "--tree", type=Path, metavar="PATH", help="draw the graph as trees, likewise"
    )
    parser.add_argument(
        "--urdf",
        type=Path,
        metavar="PATH",
        help="write the graph to this file, or into this folder",
    )
    parser.add_argument(
        "--semantic",
        action="store_true",
        help="parts.png holds classes, and each connected piece is a part",
    )
    options.add_frame_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    folders = arguments.folders
    pictures = picture_paths(arguments.picture, folders) if arguments.picture else {}
    trees = picture_paths(arguments.tree, folders, ".tree.png") if arguments.tree else {}
    urdfs = output_paths(arguments.urdf, folders, ".urdf") if arguments.urdf else {}
    taken = Counter(
        path.resolve() for paths in (pictures, trees, urdfs) for path in {*paths.values()}
    )
    if twice := [path for path, uses in taken.items() if uses > 1]:
        raise InputError(f"{twice[0]}: named for two results; give each its own")
    pipeline = options.load_pipeline(arguments)

    def process(folder: Path) -> None:
        frame = read_frame(folder, UP_CAMERA[arguments.up], arguments.semantic)
        with naming(folder):
            graph = pipeline.detect(frame, min_score=options.min_score(arguments))
        say(json_line(folder, graph) if arguments.json else f"{folder}\n{table(graph)}\n")
        if pictures:
            write_picture(pictures[folder], draw_overlay(frame, graph))
        if trees:
            write_picture(trees[folder], draw_tree(frame, graph))
        if urdfs:
            write_atomically(urdfs[folder], urdf(graph).encode())

    return 1 if for_each_frame(arguments.folders, process) else 0
