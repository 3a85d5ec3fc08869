"""Train FormNet on a model's frozen trunk. Run it again to continue after an interruption.

The result is a copy of that model with this FormNet in it.
"""

import argparse
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.cli import recipes
from articulation_perception.errors import InputError
from articulation_perception.io.files import read_json_object
from articulation_perception.io.segmented import LABEL_FILE, TRUTH_FILE, frames_with
from articulation_perception.published.design import read_design

DEFAULTS = recipes.Defaults(20000, learning_rate=1.5e-3, gpu_batch_size=128, cpu_batch_size=16)
PUBLISHED_DEFAULTS = recipes.Defaults(262500, 1.2e-4, 8, 8, drops=())
"""The paper's 30 epochs of 70,000 pictures."""
ROOM = "room"
"""Such frames hold objects of most categories."""
RECIPE = (
    "model",
    "reuse",
    "real_share",
    "color_share",
    "resume_weights",
    "classes_only",
    "leave_out",
    "only",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    recipes.add_run_options(parser, DEFAULTS)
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
    add("--reuse", type=recipes.COUNT, default=6, help="steps a new batch (default: 6)")
    add("--real-share", type=recipes.SHARE, default=0.05, help="of examples (default: 0.05)")
    add("--color-share", type=recipes.SHARE, default=1.0, help="that keep colour (default: 1)")
    add("--classes-only", action="store_true", help="the paper's baseline, which learns no flow")
    choose = parser.add_mutually_exclusive_group().add_argument
    choose("--leave-out", metavar="CATEGORY", help="learn from no frame of this category")
    choose("--only", metavar="CATEGORY", help="learn from this category alone")
    add = parser.add_argument_group(
        "the published FormNet",
        "It needs no model, and its defaults are 262500 steps of 8 at a rate of 1.2e-4. "
        "`evaluate formnet` scores it.",
    ).add_argument
    add("--published", action="store_true", help="train the paper's network in place of ours")
    add("--from-scratch", action="store_true", help="without VGG19's ImageNet weights")


def run(arguments: argparse.Namespace) -> int:
    print(train(arguments))
    return 0


def train(arguments: argparse.Namespace) -> Path:
    """Returns the model's folder."""
    rendered = frames_with(TRUTH_FILE, arguments.frames)
    if arguments.leave_out or arguments.only:
        rendered = _chosen(rendered, arguments.leave_out, arguments.only)
    return _published(arguments, rendered) if arguments.published else _ours(arguments, rendered)


def _ours(arguments: argparse.Namespace, rendered: list[Path]) -> Path:
    from articulation_perception.networks.export import export_formnet
    from articulation_perception.networks.formnet import FormNet
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.pair_examples import PairExamples
    from articulation_perception.training.pair_trainer import PairTrainer

    recipes.refuse(arguments, "from_scratch", unless="--published")
    real = frames_with(LABEL_FILE, arguments.data)
    model = model_folder.load(arguments.model)
    if read_design(model.folder):
        raise InputError(f"{arguments.model}: our FormNet cannot read a published model's trunk")
    if arguments.resume_weights and not model.has_formnet:
        raise InputError(f"{arguments.model}: has no FormNet to start from")

    def write(run: recipes.Run, folder: Path) -> None:
        encoder_file = model_folder.encoder_file(model.folder)
        trunk = OpdFormer.load(model.folder / model_folder.WEIGHTS, encoder_file).trunk
        start = model.folder / model_folder.FORMNET_WEIGHTS
        network = FormNet.load(start) if arguments.resume_weights else FormNet()
        trainer = PairTrainer(
            network, run.schedule, run.device, trunk, not arguments.classes_only, arguments.reuse
        )
        shares = (arguments.real_share, arguments.color_share)
        trained = run.train(trainer, PairExamples(rendered, real, *shares, arguments.seed))
        model_folder.copy_detector(model, folder)
        trained.save(folder / model_folder.FORMNET_WEIGHTS)
        export_formnet(folder)
        model_folder.write_manifest(folder, model.calibration)

    recipe = {name: getattr(arguments, name) for name in RECIPE}
    recipe |= {"frames": len(rendered), "real": len(real)}
    return recipes.begin_run(arguments, DEFAULTS, recipe).make_model(write)


def _published(arguments: argparse.Namespace, frames: list[Path]) -> Path:
    import torch

    from articulation_perception.networks.export import export_published_formnet
    from articulation_perception.networks.weights import write_weights
    from articulation_perception.published import formnet
    from articulation_perception.published.pair_trainer import FlowExamples, FlowTrainer
    from articulation_perception.published.starts import start_from_vgg19

    recipes.refuse(arguments, "data", "resume_weights", unless="our FormNet")
    torch.manual_seed(arguments.seed)
    network = formnet.PublishedFormNet(formnet.WIDTH, arguments.classes_only)
    if not arguments.from_scratch:
        start_from_vgg19(network)

    def write(run: recipes.Run, folder: Path) -> None:
        trainer = FlowTrainer(network, run.schedule, run.device)
        trained = run.train(trainer, FlowExamples(frames, arguments.seed))
        write_weights(trained, folder / formnet.WEIGHTS)
        export_published_formnet(folder)

    names = ("published", "from_scratch", "classes_only", "leave_out", "only")
    recipe = recipes.given(arguments, *names) | {"frames": len(frames)}
    return recipes.begin_run(arguments, PUBLISHED_DEFAULTS, recipe).make_model(write, formnet.GRAPH)


def categories(folders: list[Path]) -> list[str]:
    return [str(read_json_object(path / TRUTH_FILE).get("category")) for path in folders]


def _chosen(folders: list[Path], leave_out: str | None, only: str | None) -> list[Path]:
    found = dict(zip(folders, categories(folders), strict=True))
    wanted = {only} if only else set(found.values()) - {leave_out, ROOM}
    kept = [path for path in folders if found[path] in wanted]
    if (only or leave_out) not in found.values() or not kept:
        option, known = "--only" if only else "--leave-out", ", ".join(sorted(set(found.values())))
        raise InputError(f"{option} must be one of several categories in the frames: {known}")
    return kept
