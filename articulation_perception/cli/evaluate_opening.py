"""Look at objects in MuJoCo, open them along our waypoints, and count those that open."""

import argparse
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tqdm import tqdm

from articulation_perception.cli import options
from articulation_perception.cli.console import report_error, say_figures
from articulation_perception.errors import InputError

CATEGORIES = ("cabinet", "table", "fridge", "dishwasher", "microwave", "oven")


def add_subject(subjects: Any) -> None:
    parser = subjects.add_parser("opening", help=__doc__, description=__doc__)
    add = parser.add_argument
    add("objects", type=Path, metavar="OBJECTS", help="a folder with index.json and URDF objects")
    add("--json", action="store_true", help="print one JSON object")
    add(
        "--only",
        nargs="+",
        default=[f"{category}/*" for category in CATEGORIES],
        metavar="PATTERN",
        help=f"the ids to take, such as 'safe/*' (default: every {', '.join(CATEGORIES)})",
    )
    add("--animation", type=Path, metavar="GIF", help="save an animation of the first object")
    add("--seed", type=options.between(0, 2**32), default=0, help="of the camera's noise")
    options.add_model_options(parser)
    parser.set_defaults(evaluate=_evaluate)


def _evaluate(arguments: argparse.Namespace) -> int:
    from articulation_perception.scenes.gl import choose_gl
    from articulation_perception.simulation.objects import read_index

    if arguments.animation and arguments.animation.suffix.lower() != ".gif":
        raise InputError(f"{arguments.animation}: the animation's name must end in .gif")
    entries = [
        entry
        for entry in read_index(arguments.objects)
        if any(fnmatchcase(entry.id, pattern) for pattern in arguments.only)
    ]
    if not entries:
        raise InputError(f"{arguments.objects}: no object's id matches {' '.join(arguments.only)}")
    choose_gl()
    from articulation_perception.evaluation.opening import Trials, opening_figures
    from articulation_perception.evaluation.opening_loop import run_trial

    detect = options.load_pipeline(arguments).detect
    trials: Trials = {}
    for entry in tqdm(entries, unit="object", leave=False, disable=None, delay=1):
        animation = None if trials else arguments.animation
        if parts := run_trial(entry, detect, report_error, arguments.seed, animation):
            trials[entry] = parts
    if not trials:
        raise InputError(f"{arguments.objects}: no moving link has a visual named handle")
    left_out = {"objects_without_handles": len(entries) - len(trials)}
    say_figures(opening_figures(trials) | left_out, arguments.json)
    return 0
