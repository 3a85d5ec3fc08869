"""Score a model on OPDSynth, OPDReal or OPDMulti, by the paper's measures."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from articulation_perception import model_folder
from articulation_perception.cli import options
from articulation_perception.cli.console import say_figures
from articulation_perception.evaluation.frames import RANKING_MIN_SCORE
from articulation_perception.frame import Camera, Frame
from articulation_perception.io.files import naming
from articulation_perception.published.design import SCENE, SPLITS, read_design

if TYPE_CHECKING:
    from articulation_perception.published.metrics import Guesses


def add_subject(subjects: Any) -> None:
    parser = subjects.add_parser("opd", help=__doc__, description=__doc__)
    add_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(evaluate=_evaluate)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, help="as downloaded, or from `write-opd`")
    add("--split", choices=SPLITS, default="valid", help="(default: %(default)s)")
    add(
        "--measured",
        action="store_true",
        help="score a published model's joints as the node measures them, and not as regressed",
    )
    add(
        "--min-score",
        type=options.between(0.0, 1.0),
        default=0.8,
        metavar="S",
        help="for empty frames and consistency (default: %(default)s, as in the paper)",
    )
    options.add_model_options(parser)


def _evaluate(arguments: argparse.Namespace) -> int:
    say_figures(figures(arguments), arguments.json)
    return 0


def figures(arguments: argparse.Namespace) -> dict[str, Any]:
    from articulation_perception.published.dataset import OpdDataset
    from articulation_perception.published.metrics import Scored, opd_figures

    dataset = OpdDataset(arguments.dataset, arguments.split)
    way, guess = _guesser(arguments, dataset.labels[0].camera)
    scored = []
    for index, labels in enumerate(tqdm(dataset.labels, unit="frame", leave=False, disable=None)):
        frame = dataset.frame(index)
        with naming(labels.name):
            scored.append(Scored(guess(frame), labels.parts))
    return {"split": arguments.split, "joints": way} | opd_figures(scored, arguments.min_score)


def _guesser(
    arguments: argparse.Namespace, camera: Camera
) -> tuple[str, Callable[[Frame], "Guesses"]]:
    from articulation_perception.published import guesses

    folder = model_folder.load(arguments.model).folder
    design = read_design(folder)
    if arguments.measured or design is None:
        detect = options.load_pipeline(arguments).detect
        return "measured", lambda frame: guesses.measured(detect(frame, RANKING_MIN_SCORE))

    from articulation_perception.published.opdformer import PublishedOpdFormer
    from articulation_perception.training.loop import best_device

    # The authors stretch no picture, and only the scene's pose is bound to one shape.
    if design.variant != SCENE:
        design = design.for_pictures(camera)
    network = PublishedOpdFormer.load(folder / model_folder.WEIGHTS, design)
    return "regressed", partial(guesses.regressed, network.to(best_device(arguments.threads)))
