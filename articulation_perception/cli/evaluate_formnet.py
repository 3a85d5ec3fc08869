"""Score the published FormNet on frames with parts.png, as `evaluate pairs` scores ours."""

import argparse
from pathlib import Path
from typing import Any

from articulation_perception.cli.console import say_figures
from articulation_perception.cli.evaluate_pairs import judged
from articulation_perception.io.frames import CAMERA_FILE
from articulation_perception.io.segmented import frames_with


def add_subject(subjects: Any) -> None:
    parser = subjects.add_parser("formnet", help=__doc__, description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="a folder from `train-formnet --published`")
    add("folders", type=Path, nargs="+", metavar="FOLDER", help="a frame, or a folder of frames")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(evaluate=_evaluate)


def _evaluate(arguments: argparse.Namespace) -> int:
    found = figures(arguments.model, frames_with(CAMERA_FILE, arguments.folders))
    say_figures(found, arguments.json)
    return 1 if found["frames_left_out"] else 0


def figures(model: Path, folders: list[Path]) -> dict[str, Any]:
    from articulation_perception.published.formnet import WEIGHTS, PublishedFormNet
    from articulation_perception.published.pairs import find_joints
    from articulation_perception.training.loop import best_device

    network = PublishedFormNet.load(model / WEIGHTS).to(best_device())
    return judged(folders, lambda frame: find_joints(network, frame))
