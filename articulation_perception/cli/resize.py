"""Make a quicker or a finer model from a trained one, and ready it for int8.

Run it again to continue after an interruption.
"""

import argparse
import shutil
from itertools import islice
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.cli import recipes
from articulation_perception.errors import InputError

DEFAULTS = recipes.Defaults(steps=2000, learning_rate=3e-4, gpu_batch_size=32, cpu_batch_size=8)
REAL_SHARE = 0.6
FITTING_BATCHES = 8
WIDTHS_PX = range(256, 769, 64)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    recipes.add_run_options(parser, DEFAULTS)
    add("--model", default="default", metavar="NAME", help="a shipped model, or a model folder")
    add("--width", type=int, choices=WIDTHS_PX, required=True, help="that the trunk works at")
    add("--layers", type=int, choices=(10, 11, 12), default=12, help="of the encoder to keep")
    add("--untrained", action="store_true", help="do not train it at its new size")
    add("--frames", type=Path, nargs="+", required=True, help="folders that `generate` wrote")
    add("--data", type=Path, nargs="+", default=[], help="labelled real pictures")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.networks.export import export
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training import resize
    from articulation_perception.training.data import Examples, batches
    from articulation_perception.training.samples import find_label_files
    from articulation_perception.training.trainer import Trainer

    rendered, real = (
        [path for folder in folders for path in find_label_files(folder)]
        for folders in (arguments.frames, arguments.data)
    )
    model = model_folder.load(arguments.model)
    encoder_file = model_folder.encoder_file(model.folder)
    trained = OpdFormer.load(model.folder / model_folder.WEIGHTS, encoder_file)
    if arguments.layers > (layers := len(trained.trunk.encoder.blocks)):
        raise InputError(f"{arguments.model} has only {layers} layers; give --layers {layers}")

    def write(run: recipes.Run, folder: Path) -> None:
        examples = Examples(rendered, real, REAL_SHARE, arguments.seed)
        stream = batches(examples, run.schedule.batch_size, 0, 0, run.device)
        pictures = [batch.color_rgb for batch in islice(stream, FITTING_BATCHES)]
        network = resize.resized(trained, arguments.layers, arguments.width, pictures)
        if not arguments.untrained:
            trainer = Trainer(network, run.schedule, run.device, tune_encoder=True)
            network = run.train(trainer, examples)
        resize.bound_for_int8(network, pictures)
        network.save_trained(folder / model_folder.WEIGHTS)
        if model.has_formnet:
            name = model_folder.FORMNET_WEIGHTS
            shutil.copyfile(model.folder / name, folder / name)
        export(folder, encoder_file)
        model_folder.write_manifest(folder, model.calibration)

    recipe = {"model": model.sha256[model_folder.WEIGHTS], "pictures": [len(rendered), len(real)]}
    recipe |= {name: getattr(arguments, name) for name in ("width", "layers", "untrained")}
    print(recipes.begin_run(arguments, DEFAULTS, recipe).make_model(write))
    return 0
