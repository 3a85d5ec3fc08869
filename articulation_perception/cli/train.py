"""Train OpdFormer into a model folder. Run it again to continue after an interruption."""

import argparse
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli import recipes
from articulation_perception.errors import InputError
from articulation_perception.published.design import (
    BACKBONES,
    CHANNELS,
    VARIANTS,
    Design,
    read_design,
)

OURS = "ours"
DEFAULTS = recipes.Defaults(steps=8000, learning_rate=1e-3, gpu_batch_size=64, cpu_batch_size=8)
PUBLISHED_DEFAULTS = recipes.Defaults(60000, 1e-4, 16, 16, drops=(0.6, 0.8))
RECIPE = ("scenes", "real_share", "start_from")
"""The settings that a resumed run must share with its start, beside the data."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    recipes.add_run_options(parser, DEFAULTS)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--data", type=Path, nargs="+", default=[], help="labelled real pictures")
    data.add_argument("--synthetic-only", action="store_true", help="use rendered scenes alone")
    data.add_argument("--dataset", type=Path, help="OPDSynth, OPDReal or OPDMulti, alone")
    add("--textures", type=Path, help="pictures of materials for the rendered scenes")
    add("--scenes", type=int, default=24000, help="scenes to render (default: %(default)s)")
    add("--real-share", type=recipes.SHARE, default=0.5, help="of each batch (default: 0.5)")
    add("--start-from", metavar="MODEL", help="a model to train further")
    add("--network", choices=(OURS, *VARIANTS), default=OURS, help="(default: %(default)s)")
    add = parser.add_argument_group(
        "a published network",
        "It needs --dataset, and has the paper's defaults: 60000 steps of 16 at a rate of 1e-4. "
        "--start-from also takes a .pth or .pkl of detectron2's.",
    ).add_argument
    add("--backbone", choices=BACKBONES, help=f"(default: {Design.backbone})")
    add("--input", choices=CHANNELS, help=f"(default: {Design.input})")
    add("--from-scratch", action="store_true", help="without the backbone's ImageNet weights")


def run(arguments: argparse.Namespace) -> int:
    print(train(arguments))
    return 0


def train(arguments: argparse.Namespace) -> Path:
    """Returns the model's folder."""
    if arguments.dataset:
        recipes.refuse(arguments, "textures", unless="rendered scenes, which --dataset leaves out")
    return _ours(arguments) if arguments.network == OURS else _published(arguments)


def _ours(arguments: argparse.Namespace) -> Path:
    from articulation_perception.networks.export import export
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.data import Examples
    from articulation_perception.training.samples import find_label_files
    from articulation_perception.training.trainer import Trainer

    recipes.refuse(arguments, "backbone", "input", "from_scratch", unless="a published --network")
    real = [path for folder in arguments.data for path in find_label_files(folder)]
    recipe = {name: getattr(arguments, name) for name in RECIPE}
    recipe |= {"real_pictures": len(real), "textures": arguments.textures is not None}
    opd_examples = None
    if arguments.dataset:
        from articulation_perception.published.dataset import OpdDataset
        from articulation_perception.published.examples import OutlineExamples

        opd_examples = OutlineExamples(OpdDataset(arguments.dataset, "train"), arguments.seed)
        recipe["dataset_pictures"] = len(opd_examples.dataset)
    elif arguments.scenes < 1 and not real:
        raise InputError("there is nothing to train on: give --data, or --scenes above 0")
    start = model_folder.load(arguments.start_from).folder if arguments.start_from else None
    if start and (design := read_design(start)):
        raise InputError(f"{start}: a published model; add --network {design.variant}")
    encoder_file = model_folder.encoder_file(start)

    def mixed_examples() -> Examples:
        rendered = find_label_files(_render(arguments)) if arguments.scenes > 0 else []
        return Examples(rendered, real, arguments.real_share, arguments.seed)

    def write(run: recipes.Run, folder: Path) -> None:
        examples = opd_examples or mixed_examples()
        network = (
            OpdFormer.load(start / model_folder.WEIGHTS, encoder_file) if start else OpdFormer()
        )
        network.trunk.encoder.load_published(encoder_file)
        trainer = Trainer(network, run.schedule, run.device, tune_encoder=run.device.type == "cuda")
        run.train(trainer, examples).save_trained(folder / model_folder.WEIGHTS)
        export(folder, encoder_file)
        model_folder.write_manifest(folder, Calibration())

    return recipes.begin_run(arguments, DEFAULTS, recipe).make_model(write)


def _published(arguments: argparse.Namespace) -> Path:
    if not arguments.dataset:
        raise InputError(f"{arguments.network} needs --dataset; `write-opd` makes one of scenes")
    import torch

    from articulation_perception.published import starts
    from articulation_perception.published.dataset import OpdDataset
    from articulation_perception.published.examples import MaskExamples
    from articulation_perception.published.opdformer import PublishedOpdFormer
    from articulation_perception.published.trainer import PublishedTrainer

    dataset = OpdDataset(arguments.dataset, "train")
    examples = MaskExamples(dataset, arguments.network, arguments.seed)
    design = Design(
        arguments.network, arguments.backbone or Design.backbone, arguments.input or Design.input
    ).for_pictures(dataset.labels[0].camera)
    # Before the run is begun, so that a wrong start leaves no recipe behind.
    torch.manual_seed(arguments.seed)
    network = PublishedOpdFormer(design)
    if arguments.start_from:
        starts.start_from(network, Path(arguments.start_from))
    elif not arguments.from_scratch:
        starts.start_from_imagenet(network)

    def write(run: recipes.Run, folder: Path) -> None:
        run.train(PublishedTrainer(network, run.schedule, run.device), examples).write_model(folder)

    recipe = vars(design) | recipes.given(arguments, "start_from", "from_scratch")
    recipe["dataset_pictures"] = len(dataset)
    return recipes.begin_run(arguments, PUBLISHED_DEFAULTS, recipe).make_model(write)


def _render(arguments: argparse.Namespace) -> Path:
    from articulation_perception.scenes.generate import generate

    scenes: Path = arguments.run_folder / "scenes"
    generate(scenes, arguments.scenes, seed=arguments.seed, textures=arguments.textures)
    return scenes
