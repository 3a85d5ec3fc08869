"""Options that several commands share."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from articulation_perception.frame import UP_CAMERA
from articulation_perception.runtime.backends import BACKENDS

if TYPE_CHECKING:
    from articulation_perception.pipeline import Pipeline

_MAX_THREADS = 256

_Number = TypeVar("_Number", int, float)


def between(low: _Number, high: _Number) -> Callable[[str], _Number]:
    """An argparse type for numbers of the same type as the bounds."""

    def number(text: str) -> _Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="default", metavar="NAME", help="a shipped model, or a model folder"
    )
    parser.add_argument(
        "--backend",
        choices=BACKENDS,
        default="auto",
        help="what runs the networks (default: auto, the fastest that works)",
    )
    parser.add_argument(
        "--threads",
        type=between(0, _MAX_THREADS),
        default=0,
        metavar="N",
        help="CPU threads for the networks (default: 0, all cores)",
    )
    parser.add_argument(
        "--no-second-opinion",
        action="store_true",
        help="do not have FormNet check the detector's joints",
    )


def add_frame_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-score",
        type=between(0.0, 1.0),
        metavar="S",
        help="leave out parts that score less, from 0 to 1 (default: the pipeline's own)",
    )
    parser.add_argument(
        "--up",
        choices=UP_CAMERA,
        default="top",
        help="the side of the picture that is up in the world (default: top)",
    )


def load_pipeline(arguments: argparse.Namespace) -> "Pipeline":
    from articulation_perception.pipeline import Pipeline

    pipeline = Pipeline(model=arguments.model, threads=arguments.threads, backend=arguments.backend)
    pipeline.second_opinion = not arguments.no_second_opinion
    return pipeline


def min_score(arguments: argparse.Namespace) -> float:
    from articulation_perception.pipeline import DEFAULT_MIN_SCORE

    return DEFAULT_MIN_SCORE if arguments.min_score is None else arguments.min_score
