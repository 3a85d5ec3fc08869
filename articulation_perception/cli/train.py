"""Train OpdFormer into a model folder. Run it again to continue after an interruption."""

import argparse
import math
import os
from pathlib import Path

from articulation_perception.cli.recipes import keep_recipe
from articulation_perception.errors import InputError

RECIPE = (
    "scenes",
    "steps",
    "minutes",
    "batch_size",
    "learning_rate",
    "real_share",
    "seed",
    "start_from",
)
"""The settings that a resumed run must share with its start, beside the data."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "run_folder",
        metavar="FOLDER",
        type=Path,
        help="folder for the scenes, the training state and the model",
    )
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--data", type=Path, nargs="+", default=[], help="labelled real pictures")
    data.add_argument("--synthetic-only", action="store_true", help="use rendered scenes alone")
    add("--textures", type=Path, help="pictures of materials for the rendered scenes")
    add("--scenes", type=int, default=24000, help="scenes to render (default: %(default)s)")
    add("--steps", type=int, default=8000, help="(default: %(default)s)")
    add("--minutes", type=float, help="end sooner if need be, fitting the schedule to this time")
    add("--batch-size", type=int, help="(default: 64 on a GPU, 8 on a CPU)")
    add("--learning-rate", type=float, default=1e-3, help="(default: %(default)s)")
    add("--real-share", type=float, default=0.5, help="of each batch (default: %(default)s)")
    add("--start-from", metavar="MODEL", help="a model to train further")
    add("--seed", type=int, default=0, help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    import torch

    from articulation_perception import model_folder
    from articulation_perception.calibration import Calibration
    from articulation_perception.networks.export import export
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.data import Examples
    from articulation_perception.training.loop import Schedule, Trainer
    from articulation_perception.training.samples import find_label_files

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if arguments.batch_size is None:
        arguments.batch_size = 64 if device.type == "cuda" else 8
    if min(arguments.steps, arguments.batch_size) < 1:
        raise InputError("--steps and --batch-size must be at least 1")
    real = [path for folder in arguments.data for path in find_label_files(folder)]
    if arguments.scenes < 1 and not real:
        raise InputError("there is nothing to train on: give --data, or --scenes above 0")
    start = model_folder.load(arguments.start_from).folder if arguments.start_from else None
    encoder_file = model_folder.encoder_file(start)
    recipe = {name: getattr(arguments, name) for name in RECIPE}
    recipe |= {"real_pictures": len(real), "textures": arguments.textures is not None}
    keep_recipe(arguments.run_folder, recipe)
    folder = arguments.run_folder / "model"
    if (folder / model_folder.MANIFEST).exists():
        # Writing it again would undo a calibration.
        print(folder)
        return 0

    rendered = []
    if arguments.scenes > 0:
        from articulation_perception.scenes.generate import generate

        scenes = arguments.run_folder / "scenes"
        generate(scenes, arguments.scenes, seed=arguments.seed, textures=arguments.textures)
        rendered = find_label_files(scenes)
    examples = Examples(rendered, real, arguments.real_share, arguments.seed)

    torch.manual_seed(arguments.seed)
    network = OpdFormer.load(start / model_folder.WEIGHTS, encoder_file) if start else OpdFormer()
    network.trunk.encoder.load_published(encoder_file)
    seconds = 60 * arguments.minutes if arguments.minutes else math.inf
    schedule = Schedule(arguments.steps, arguments.batch_size, arguments.learning_rate, seconds)
    workers = max(1, len(os.sched_getaffinity(0)) - 2) if device.type == "cuda" else 0
    state_file = arguments.run_folder / "state.safetensors"
    trainer = Trainer(network, schedule, device, tune_encoder=device.type == "cuda")
    trained = trainer.run(examples, state_file, workers)

    folder.mkdir(exist_ok=True)
    trained.save_trained(folder / model_folder.WEIGHTS)
    export(folder, encoder_file)
    model_folder.write_manifest(folder, Calibration())
    print(folder)
    return 0
