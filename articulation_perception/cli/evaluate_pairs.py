"""Compare the joints found between given parts with the true ones, by FormNet's measures."""

import argparse
from pathlib import Path
from typing import Any

from articulation_perception.cli import options
from articulation_perception.cli.console import for_each_frame, say_figures
from articulation_perception.evaluation.frames import Detector
from articulation_perception.evaluation.pairs import Pair, judge, pair_figures
from articulation_perception.io.files import naming
from articulation_perception.io.frames import CAMERA_FILE
from articulation_perception.io.segmented import frames_with, read_segmented
from articulation_perception.pairs.flows import FLOW_METHODS
from articulation_perception.pairs.joints import PairSettings


def add_subject(subjects: Any) -> None:
    parser = subjects.add_parser("pairs", help=__doc__, description=__doc__)
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="FOLDER", help="a frame, or a folder of frames")
    add("--json", action="store_true", help="print one JSON object")
    add(
        "--method",
        choices=FLOW_METHODS,
        default="rigid",
        help="from flow to joint: a rigid fit (default), or the paper's RANSAC planes",
    )
    add("--no-snap", action="store_true", help="leave axes as the flow gives them")
    add("--formnet-alone", action="store_true", help="give the detector no say in the joints")
    options.add_model_options(parser)
    parser.set_defaults(evaluate=_evaluate)


def _evaluate(arguments: argparse.Namespace) -> int:
    folders = frames_with(CAMERA_FILE, arguments.folders)
    pipeline = options.load_pipeline(arguments)
    pipeline.pair_settings = PairSettings(
        arguments.method, snap=not arguments.no_snap, fuse=not arguments.formnet_alone
    )
    figures = judged(folders, pipeline.detect)
    say_figures(figures, arguments.json)
    return 1 if figures["frames_left_out"] else 0


def judged(folders: list[Path], detect: Detector) -> dict[str, Any]:
    pairs: list[Pair] = []

    def add(folder: Path) -> None:
        sample = read_segmented(folder)
        with naming(folder):
            pairs.extend(list(judge(sample, detect)))

    failed = for_each_frame(folders, add)
    return {"frames": len(folders) - failed, "frames_left_out": failed} | pair_figures(pairs)
