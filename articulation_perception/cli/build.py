"""Build and check a model's GPU engines now, so that the node's first start is quick."""

import argparse

from articulation_perception import model_folder
from articulation_perception.cli.console import say
from articulation_perception.runtime.backends import BACKENDS, open_backend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="default", help="a shipped model's name, or a folder")
    parser.add_argument(
        "--backend", choices=BACKENDS, default="auto", help="default: the one that auto takes"
    )
    parser.add_argument(
        "--again", action="store_true", help="even if the cache has them, or has rejected them"
    )


def run(arguments: argparse.Namespace) -> int:
    model = model_folder.load(arguments.model)
    backend, reason = open_backend(arguments.backend, model, threads=0, rebuild=arguments.again)
    say(f"{arguments.model} is ready on {backend.name} ({reason})")
    return 0
