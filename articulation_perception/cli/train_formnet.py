"""Train FormNet on a model's frozen trunk. Run it again to continue after an interruption.

The result is a copy of that model with this FormNet in it.
"""

import argparse
import math
import os
from pathlib import Path

from articulation_perception.cli import options
from articulation_perception.cli.recipes import keep_recipe
from articulation_perception.errors import InputError

RECIPE = (
    "model",
    "steps",
    "minutes",
    "batch_size",
    "learning_rate",
    "reuse",
    "real_share",
    "color_share",
    "seed",
    "resume_weights",
    "classes_only",
    "leave_out",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, options.between(1, 10**9)
    add("run_folder", metavar="FOLDER", type=Path, help="for the training state and the model")
    add(
        "--frames",
        type=Path,
        nargs="+",
        required=True,
        help="folders of frames from `generate --views segmented`",
    )
    add("--data", type=Path, nargs="+", default=[], help="real RGB-D frames with label.json")
    add("--model", default="default", metavar="NAME", help="whose trunk (default: %(default)s)")
    add("--resume-weights", action="store_true", help="start from that model's own FormNet")
    add("--steps", type=count, default=20000, help="(default: %(default)s)")
    add("--minutes", type=float, help="end sooner if need be, fitting the schedule to this time")
    add("--batch-size", type=count, help="(default: 128 on a GPU, 16 on a CPU)")
    add("--learning-rate", type=float, default=1.5e-3, help="(default: %(default)s)")
    add("--reuse", type=count, default=6, help="steps a new batch (default: %(default)s)")
    add("--real-share", type=float, default=0.05, help="of examples (default: %(default)s)")
    add("--color-share", type=float, default=1.0, help="that keep their colour (default: 1)")
    add("--classes-only", action="store_true", help="the paper's baseline, which learns no flow")
    add("--leave-out", metavar="CATEGORY", help="learn from no frame of this category")
    add("--seed", type=int, default=0, help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    import torch

    from articulation_perception import model_folder
    from articulation_perception.io.segmented import LABEL_FILE, TRUTH_FILE, frames_with
    from articulation_perception.networks.export import export_formnet
    from articulation_perception.networks.formnet import FormNet
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.loop import Schedule
    from articulation_perception.training.pair_examples import PairExamples
    from articulation_perception.training.pair_loop import PairTrainer

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    arguments.batch_size = arguments.batch_size or (128 if device.type == "cuda" else 16)
    rendered = frames_with(TRUTH_FILE, arguments.frames)
    real = frames_with(LABEL_FILE, arguments.data)
    if arguments.leave_out:
        rendered = _without(rendered, arguments.leave_out)
    model = model_folder.load(arguments.model)
    if arguments.resume_weights and not model.has_formnet:
        raise InputError(f"{arguments.model}: has no FormNet to start from")
    recipe = {name: getattr(arguments, name) for name in RECIPE}
    keep_recipe(arguments.run_folder, recipe | {"frames": len(rendered), "real": len(real)})
    folder = arguments.run_folder / "model"
    if (folder / model_folder.MANIFEST).exists():
        # Writing it again would undo a calibration.
        print(folder)
        return 0

    torch.manual_seed(arguments.seed)
    encoder_file = model_folder.encoder_file(model.folder)
    detector = OpdFormer.load(model.folder / model_folder.WEIGHTS, encoder_file)
    start = model.folder / model_folder.FORMNET_WEIGHTS
    network = FormNet.load(start) if arguments.resume_weights else FormNet()
    seconds = 60 * arguments.minutes if arguments.minutes else math.inf
    schedule = Schedule(arguments.steps, arguments.batch_size, arguments.learning_rate, seconds)
    trained = PairTrainer(network, schedule, device, not arguments.classes_only).run(
        detector.trunk,
        PairExamples(rendered, real, arguments.real_share, arguments.color_share, arguments.seed),
        arguments.reuse,
        arguments.run_folder / "state.safetensors",
        workers=max(1, len(os.sched_getaffinity(0)) - 2) if device.type == "cuda" else 0,
    )

    model_folder.copy_detector(model, folder)
    trained.save(folder / model_folder.FORMNET_WEIGHTS)
    export_formnet(folder)
    model_folder.write_manifest(folder, model.calibration)
    print(folder)
    return 0


def _without(folders: list[Path], category: str) -> list[Path]:
    from articulation_perception.io.files import read_json_object
    from articulation_perception.io.segmented import TRUTH_FILE

    found = {path: str(read_json_object(path / TRUTH_FILE).get("category")) for path in folders}
    # Rooms hold objects of most categories.
    kept = [path for path in folders if found[path] not in (category, "room")]
    if category not in found.values() or not kept:
        known = ", ".join(sorted(set(found.values())))
        raise InputError(f"--leave-out must be one of several categories in the frames: {known}")
    return kept
