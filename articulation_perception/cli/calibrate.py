"""Fit a model folder's scores and error bounds to labelled frames that it was not trained on."""

import argparse
from dataclasses import replace
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli.console import report_error, say_figures
from articulation_perception.errors import ModelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, help=f"a folder, whose {model_folder.MANIFEST} is updated"
    )
    parser.add_argument(
        "frames", type=Path, nargs="+", help="folders with a truth.json or label.json, or of such"
    )


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.evaluation.calibrate import fit_calibration
    from articulation_perception.evaluation.frames import RANKING_MIN_SCORE, evaluate_frames
    from articulation_perception.pipeline import Pipeline

    if not arguments.model.is_dir():
        raise ModelError(
            f"{arguments.model}: not a folder; `prepare` copies a shipped model to one"
        )
    pipeline = Pipeline(arguments.model)
    below = pipeline.calibration.second_opinion_below
    pipeline.calibration = Calibration(second_opinion_below=below)
    found = evaluate_frames(arguments.frames, lambda f: pipeline.detect(f, RANKING_MIN_SCORE))
    if note := found.measured_note:
        report_error(note)
    calibration = replace(fit_calibration(found), second_opinion_below=below)
    model_folder.write_manifest(arguments.model, calibration)
    say_figures({name: round(x, 3) for name, x in vars(calibration).items()}, as_json=False)
    return 0
