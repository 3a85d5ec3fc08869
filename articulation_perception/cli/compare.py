"""Train the published networks and ours on the same data, and score all on the same frames.

Run it again to continue after an interruption. With --minutes each network trains for that long,
and without, for as many steps as its own recipe says.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from articulation_perception import model_folder
from articulation_perception.cli import (
    evaluate_formnet,
    evaluate_opd,
    recipes,
    train,
    train_formnet,
)
from articulation_perception.cli.console import say_figures
from articulation_perception.cli.evaluate_pairs import judged
from articulation_perception.errors import InputError
from articulation_perception.evaluation.frames import Detector
from articulation_perception.io.segmented import TRUTH_FILE, frames_with
from articulation_perception.published.design import BACKBONES, CHANNELS, SPLITS, VARIANTS, Design

FORMNETS = {
    train.OURS: [],
    "published": ["--published"],
    "classes-only": ["--published", "--classes-only"],
}
ENDLESS = 10**9

Figures = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="for a training run of each network")
    add("--minutes", type=recipes.MINUTES, help="of training for each network")
    add("--steps", type=recipes.COUNT, help="at most, for each network")
    add("--batch-size", type=recipes.COUNT, help="(default: each network's own)")
    add("--seed", type=recipes.SEED, default=0, help="(default: %(default)s)")
    add("--from-scratch", action="store_true", help="give the published networks no ImageNet")
    add("--json", action="store_true", help="print one JSON object")

    add = parser.add_argument_group("detectors").add_argument
    add("--dataset", type=Path, nargs="+", default=[], help="OPD data sets to learn in turn")
    add("--split", choices=SPLITS[1:], default="valid", help="to score on (default: %(default)s)")
    networks = [train.OURS, *VARIANTS]
    add("--networks", nargs="+", choices=networks, default=networks, help="(default: all)")
    add("--backbone", choices=BACKBONES, help="of the published ones, as in `train`")
    add("--input", choices=CHANNELS, help="of the published ones, as in `train`")
    add("--start-from", metavar="MODEL", help="of the published ones, as in `train`")

    add = parser.add_argument_group("FormNet").add_argument
    add("--frames", type=Path, help="to train on, from `generate --views segmented`")
    add("--test-frames", type=Path, help="others, to score on")
    add("--formnets", nargs="+", choices=FORMNETS, default=[train.OURS, "published"])
    add(
        "--each-category",
        choices=("leave-out", "only"),
        help="train once for each category: on all the others, or on it alone",
    )


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.frames) != bool(arguments.test_frames):
        raise InputError("--frames and --test-frames go together")
    if not arguments.dataset and not arguments.frames:
        raise InputError("give --dataset for the detectors, or --frames for FormNet, or both")
    _check_data(arguments)
    _fetch_starts(arguments)
    figures: Figures = {}
    for network in arguments.networks if arguments.dataset else []:
        figures[network] = _detector(arguments, network)
    for network in arguments.formnets if arguments.frames else []:
        figures[f"formnet-{network}"] = _formnet(arguments, network)
    say_figures(figures, arguments.json)
    return 0


def _check_data(arguments: argparse.Namespace) -> None:
    """Now, and not after hours of training."""
    from articulation_perception.published.dataset import OpdDataset

    for dataset in arguments.dataset:
        for split in ("train", arguments.split):
            OpdDataset(dataset, split)
    if arguments.frames:
        frames_with(TRUTH_FILE, [arguments.frames, arguments.test_frames])


def _fetch_starts(arguments: argparse.Namespace) -> None:
    """Likewise the weights that each network begins with."""
    from articulation_perception.published import starts

    detectors = set(arguments.networks if arguments.dataset else [])
    formnets = set(arguments.formnets if arguments.frames else [])
    if arguments.start_from and not Path(arguments.start_from).exists():
        raise InputError(f"{arguments.start_from}: no such file or folder")
    if train.OURS in detectors | formnets:
        model_folder.encoder_file()
    if arguments.from_scratch:
        return
    if detectors - {train.OURS} and not arguments.start_from:
        starts.imagenet_file(arguments.backbone or Design.backbone)
    if formnets - {train.OURS}:
        starts.vgg19_file()


def _detector(arguments: argparse.Namespace, network: str) -> Figures:
    """By data set. Each is learnt after the one before, as the paper learns OPDMulti."""
    published = network != train.OURS
    design = _given(arguments, "backbone", "input") if published else []
    start = _given(arguments, "start_from", "from_scratch") if published else []
    figures = {}
    for stage, dataset in enumerate(arguments.dataset, 1):
        folder = arguments.folder / f"{network}-{stage}"
        words = [f"--network={network}", f"--dataset={dataset}", *design, *start]
        model = train.train(_parsed(train.add_arguments, folder, *words, *_schedule(arguments)))
        start = [f"--start-from={model}"]
        scoring = (
            evaluate_opd.add_options,
            dataset,
            f"--model={model}",
            f"--split={arguments.split}",
        )
        found = {"regressed": evaluate_opd.figures(_parsed(*scoring))} if published else {}
        found["measured"] = evaluate_opd.figures(_parsed(*scoring, "--measured"))
        figures[str(dataset)] = recipes.progress_of(folder) | found
    return figures


def _formnet(arguments: argparse.Namespace, network: str) -> Figures:
    choices: dict[str, list[str]] = {"all": []}
    if way := arguments.each_category:
        categories = train_formnet.categories(frames_with(TRUTH_FILE, [arguments.frames]))
        names = sorted(set(categories) - {train_formnet.ROOM})
        choices = {f"{way}-{name}": [f"--{way}={name}"] for name in names}
    figures, test = {}, frames_with(TRUTH_FILE, [arguments.test_frames])
    for name, choice in choices.items():
        folder = arguments.folder / f"formnet-{network}-{quote(name, safe='')}"
        words = [f"--frames={arguments.frames}", *FORMNETS[network], *choice, *_schedule(arguments)]
        if network != train.OURS:
            words += _given(arguments, "from_scratch")
        model = train_formnet.train(_parsed(train_formnet.add_arguments, folder, *words))
        if network == train.OURS:
            found = judged(test, _formnet_alone(model))
        else:
            found = evaluate_formnet.figures(model, test)
        figures[name] = recipes.progress_of(folder) | found
    return figures


def _formnet_alone(model: Path) -> Detector:
    from articulation_perception.pairs.joints import PairSettings
    from articulation_perception.pipeline import Pipeline

    pipeline = Pipeline(model)
    pipeline.pair_settings = PairSettings(fuse=False)
    return pipeline.detect


def _schedule(arguments: argparse.Namespace) -> list[str]:
    endless = [f"--steps={ENDLESS}"] if arguments.minutes and not arguments.steps else []
    return _given(arguments, "minutes", "steps", "batch_size", "seed") + endless


def _given(arguments: argparse.Namespace, *names: str) -> list[str]:
    """Those of the options that were given, as words for another command."""
    given = recipes.given(arguments, *names)
    return [option if one is True else f"{option}={one}" for option, one in given.items()]


def _parsed(
    add_arguments: Callable[[argparse.ArgumentParser], None], path: Path, *words: str
) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return parser.parse_args([*words, "--", str(path)])
