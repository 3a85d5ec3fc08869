"""Train FormNet on a model's frozen trunk. Run it again to continue after an interruption.

The result is a copy of that model with this FormNet in it.
"""

import argparse
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.cli import recipes
from articulation_perception.errors import InputError

DEFAULTS = recipes.Defaults(20000, learning_rate=1.5e-3, gpu_batch_size=128, cpu_batch_size=16)
RECIPE = (
    "model",
    "reuse",
    "real_share",
    "color_share",
    "resume_weights",
    "classes_only",
    "leave_out",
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
    add("--leave-out", metavar="CATEGORY", help="learn from no frame of this category")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.io.segmented import LABEL_FILE, TRUTH_FILE, frames_with
    from articulation_perception.networks.export import export_formnet
    from articulation_perception.networks.formnet import FormNet
    from articulation_perception.networks.opdformer import OpdFormer
    from articulation_perception.training.pair_examples import PairExamples
    from articulation_perception.training.pair_trainer import PairTrainer

    rendered = frames_with(TRUTH_FILE, arguments.frames)
    real = frames_with(LABEL_FILE, arguments.data)
    if arguments.leave_out:
        rendered = _without(rendered, arguments.leave_out)
    model = model_folder.load(arguments.model)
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
    print(recipes.begin_run(arguments, DEFAULTS, recipe).make_model(write))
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
