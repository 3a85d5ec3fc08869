"""Train OpdFormer into a model folder. Run it again to continue after an interruption."""

import argparse
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli import recipes
from articulation_perception.errors import InputError

DEFAULTS = recipes.Defaults(steps=8000, learning_rate=1e-3, gpu_batch_size=64, cpu_batch_size=8)
RECIPE = ("scenes", "real_share", "start_from")
"""The settings that a resumed run must share with its start, beside the data."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    recipes.add_run_options(parser, DEFAULTS)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--data", type=Path, nargs="+", default=[], help="labelled real pictures")
    data.add_argument("--synthetic-only", action="store_true", help="use rendered scenes alone")
    add("--textures", type=Path, help="pictures of materials for the rendered scenes")
    add("--scenes", type=int, default=24000, help="scenes to render (default: %(default)s)")
    add("--real-share", type=recipes.SHARE, default=0.5, help="of each batch (default: 0.5)")
    add("--start-from", metavar="MODEL", help="a model to train further")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.networks.export import export
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.data import Examples
    from articulation_perception.training.samples import find_label_files
    from articulation_perception.training.trainer import Trainer

    real = [path for folder in arguments.data for path in find_label_files(folder)]
    if arguments.scenes < 1 and not real:
        raise InputError("there is nothing to train on: give --data, or --scenes above 0")
    start = model_folder.load(arguments.start_from).folder if arguments.start_from else None
    encoder_file = model_folder.encoder_file(start)

    def write(run: recipes.Run, folder: Path) -> None:
        rendered = find_label_files(_render(arguments)) if arguments.scenes > 0 else []
        examples = Examples(rendered, real, arguments.real_share, arguments.seed)
        network = (
            OpdFormer.load(start / model_folder.WEIGHTS, encoder_file) if start else OpdFormer()
        )
        network.trunk.encoder.load_published(encoder_file)
        trainer = Trainer(network, run.schedule, run.device, tune_encoder=run.device.type == "cuda")
        run.train(trainer, examples).save_trained(folder / model_folder.WEIGHTS)
        export(folder, encoder_file)
        model_folder.write_manifest(folder, Calibration())

    recipe = {name: getattr(arguments, name) for name in RECIPE}
    recipe |= {"real_pictures": len(real), "textures": arguments.textures is not None}
    print(recipes.begin_run(arguments, DEFAULTS, recipe).make_model(write))
    return 0


def _render(arguments: argparse.Namespace) -> Path:
    from articulation_perception.scenes.generate import generate

    scenes: Path = arguments.run_folder / "scenes"
    generate(scenes, arguments.scenes, seed=arguments.seed, textures=arguments.textures)
    return scenes
