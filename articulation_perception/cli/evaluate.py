"""Measure accuracy against labels."""

import argparse

from articulation_perception.cli.modules import modules_with


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subjects = parser.add_subparsers(title="what to evaluate", metavar="WHAT", required=True)
    for module in modules_with("add_subject").values():
        module.add_subject(subjects)


def run(arguments: argparse.Namespace) -> int:
    return arguments.evaluate(arguments)
