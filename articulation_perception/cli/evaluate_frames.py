"""`evaluate frames`."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from articulation_perception.cli import options
from articulation_perception.cli.console import for_each_frame, report_error, say_figures
from articulation_perception.evaluation.degrade import DEGRADATIONS
from articulation_perception.evaluation.frames import (
    RANKING_MIN_SCORE,
    Evaluation,
    labelled_folders,
)
from articulation_perception.evaluation.gallery import write_gallery
from articulation_perception.frame import UP_CAMERA


def add_subject(subjects: Any) -> None:
    about = "Compare the parts and joints found in frame folders with their labels."
    frames = subjects.add_parser("frames", help=about, description=about)
    frames.add_argument(
        "folders", type=Path, nargs="+", metavar="FOLDER", help="a frame, or a folder of frames"
    )
    frames.add_argument("--json", action="store_true", help="print one JSON object")
    frames.add_argument(
        "--gallery", type=Path, metavar="DIR", help="draw the worst failures of each kind there"
    )
    frames.add_argument("--degrade", choices=DEGRADATIONS, help="make every frame harder first")
    options.add_frame_options(frames)
    options.add_model_options(frames)
    frames.set_defaults(evaluate=_evaluate_frames)


def _evaluate_frames(arguments: argparse.Namespace) -> int:
    folders = labelled_folders(arguments.folders)
    pipeline, min_score = options.load_pipeline(arguments), options.min_score(arguments)
    detect = partial(pipeline.detect, min_score=min(RANKING_MIN_SCORE, min_score))
    evaluation = Evaluation(arguments.degrade, UP_CAMERA[arguments.up])
    failed = for_each_frame(folders, partial(evaluation.add, detect=detect))
    if note := evaluation.measured_note:
        report_error(note)
    setting = {"min_score": min_score, "degrade": arguments.degrade, "frames_left_out": failed}
    say_figures(setting | evaluation.figures(min_score), arguments.json)
    if arguments.gallery:
        write_gallery(arguments.gallery, evaluation, min_score)
    return 1 if failed else 0
