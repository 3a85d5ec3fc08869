"""Teach a model your furniture, from a few dozen labelled pictures, in minutes on a CPU."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from articulation_perception.cli.console import say
from articulation_perception.cli.options import between

MIN_STEPS, STEPS_A_PICTURE = 300, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="a COCO export, or pictures with our labels")
    add("--output", type=Path, metavar="DIR", help="the new model (default: ./FOLDER-model)")
    add("--model", default="default", metavar="NAME", help="the model to start from")
    add(
        "--category",
        type=_category,
        action="append",
        default=[],
        metavar="NAME=KIND",
        help="what a COCO category is: door, drawer, lid, ignore or none; door:left adds the hinge",
    )
    add("--fully-labelled", action="store_true", help="all that has no label is no part")
    add(
        "--set-aside",
        type=between(0.0, 0.5),
        default=0.2,
        metavar="SHARE",
        help="of the pictures, for the figures (default: %(default)s)",
    )
    add(
        "--steps",
        type=between(1, 20_000),
        metavar="N",
        help=f"(default: {STEPS_A_PICTURE} a picture, and at least {MIN_STEPS})",
    )
    add("--threads", type=between(0, 256), default=0, metavar="N", help="(default: 0, all cores)")
    add("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.finetuning.pictures import read_pictures, split

    pictures = read_pictures(arguments.folder, dict(arguments.category), arguments.fully_labelled)
    learnt, aside = split(pictures, arguments.set_aside)
    # Bad labels are named before the seconds that torch takes to load.
    from articulation_perception.finetuning.run import Settings, finetune

    target = arguments.output or Path(f"{arguments.folder.resolve().name}-model")
    steps = arguments.steps or max(MIN_STEPS, STEPS_A_PICTURE * len(learnt))
    settings = Settings(arguments.model, steps, arguments.fully_labelled, arguments.threads)
    report = finetune(learnt, aside, target, settings)
    as_json = json.dumps({"model": str(target)} | asdict(report))
    say(as_json if arguments.json else f"{report}\n\nWrote {target}")
    return 0


def _category(text: str) -> tuple[str, str]:
    from articulation_perception.io.coco import named_meaning

    try:
        return named_meaning(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
