"""Write a self-contained model folder, for a robot with no network."""

import argparse
from pathlib import Path

from articulation_perception import model_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--model", default="default", help="a shipped model's name, or a folder")


def run(arguments: argparse.Namespace) -> int:
    model_folder.prepare(arguments.model, arguments.folder)
    print(arguments.folder)
    return 0
