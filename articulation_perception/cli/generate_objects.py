"""Write synthetic cabinets and appliances as URDF, for `evaluate opening`."""

import argparse
from pathlib import Path

from articulation_perception.cli.options import between


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="a new folder")
    add("--count", type=between(1, 10_000), default=24, help="objects (default: 24)")
    add("--seed", type=int, default=0, help="which objects (default: 0)")
    add("--textures", type=Path, help="a folder of pictures, as for generate")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.scenes.objects.export import export_objects

    export_objects(arguments.folder, arguments.count, arguments.seed, arguments.textures)
    return 0
