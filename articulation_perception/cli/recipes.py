"""What the training commands share: their options, and the folder of a run."""

import argparse
import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from articulation_perception import model_folder
from articulation_perception.cli.options import between
from articulation_perception.errors import InputError

if TYPE_CHECKING:
    import torch

    from articulation_perception.training.loop import Data, Loop, Network, Schedule

SHARED = ("steps", "minutes", "batch_size", "learning_rate", "seed")
COUNT = between(1, 10**9)
SHARE = between(0.0, 1.0)
MINUTES = between(1e-3, 1e6)
SEED = between(0, 2**32)
STATE = "state.safetensors"


@dataclass(frozen=True)
class Defaults:
    steps: int
    learning_rate: float
    gpu_batch_size: int
    cpu_batch_size: int
    drops: tuple[float, ...] | None = None
    """As in `Schedule`."""


def add_run_options(parser: argparse.ArgumentParser, defaults: Defaults) -> None:
    add = parser.add_argument
    sizes = f"{defaults.gpu_batch_size} on a GPU, {defaults.cpu_batch_size} on a CPU"
    add("run_folder", metavar="FOLDER", type=Path, help="for the training state and the model")
    add("--steps", type=COUNT, help=f"(default: {defaults.steps})")
    add(
        "--minutes",
        type=MINUTES,
        help="end sooner if need be, fitting the schedule to this time",
    )
    add("--batch-size", type=COUNT, help=f"(default: {sizes})")
    add("--learning-rate", type=between(1e-9, 1.0), help=f"(default: {defaults.learning_rate})")
    add("--seed", type=SEED, default=0, help="(default: %(default)s)")


@dataclass(frozen=True)
class Run:
    folder: Path
    device: "torch.device"
    schedule: "Schedule"

    def train(self, trainer: "Loop[Network, Data, Any]", examples: "Data") -> "Network":
        workers = max(1, len(os.sched_getaffinity(0)) - 2) if self.device.type == "cuda" else 0
        return trainer.run(examples, self.folder / STATE, workers)

    def make_model(
        self, write: Callable[["Run", Path], None], last: str = model_folder.MANIFEST
    ) -> Path:
        """Have `write` fill the run's model folder and end with the file `last`, unless it did."""
        folder = self.folder / "model"
        # Writing it again would undo a calibration.
        if not (folder / last).exists():
            folder.mkdir(exist_ok=True)
            write(self, folder)
        return folder


def begin_run(arguments: argparse.Namespace, defaults: Defaults, recipe: dict[str, Any]) -> Run:
    """Begin or resume a run. `recipe` is what must stay the same, beside the shared options."""
    import torch

    from articulation_perception.training.loop import Schedule, best_device

    device = best_device()
    on_gpu = device.type == "cuda"
    if on_gpu:
        torch.set_float32_matmul_precision("high")
        torch.backends.cudnn.benchmark = True
    schedule = Schedule(
        arguments.steps or defaults.steps,
        arguments.batch_size or (defaults.gpu_batch_size if on_gpu else defaults.cpu_batch_size),
        arguments.learning_rate or defaults.learning_rate,
        60 * (arguments.minutes or math.inf),
        defaults.drops,
    )
    settings = vars(arguments) | vars(schedule)
    keep_recipe(arguments.run_folder, {name: settings[name] for name in SHARED} | recipe)
    torch.manual_seed(arguments.seed)
    return Run(arguments.run_folder, device, schedule)


def progress_of(run_folder: Path) -> dict[str, float]:
    from articulation_perception.training.loop import saved_progress

    steps, elapsed_s = saved_progress(run_folder / STATE)
    return {"steps": steps, "minutes": round(elapsed_s / 60, 2)}


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that the user gave, by their spelling."""
    values = {f"--{name.replace('_', '-')}": getattr(arguments, name) for name in names}
    return {option: value for option, value in values.items() if value}


def refuse(arguments: argparse.Namespace, *names: str, unless: str) -> None:
    """An option that would change nothing is a mistake."""
    if options := given(arguments, *names):
        raise InputError(f"{', '.join(options)}: only for {unless}")


def keep_recipe(run_folder: Path, recipe: dict[str, Any]) -> None:
    """Note the recipe in a new run's folder, or check it against that of an old one."""
    path = run_folder / "recipe.json"
    if not path.exists():
        if run_folder.exists() and any(run_folder.iterdir()):
            raise InputError(f"{run_folder}: is not a training run; name a new or empty folder")
        run_folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(recipe, indent=2) + "\n")
    began = json.loads(path.read_bytes())
    if changed := [
        f"no {name}" if began.get(name) is None else f"{name}={began[name]}"
        for name in began | recipe
        if began.get(name) != recipe.get(name)
    ]:
        raise InputError(
            f"{path}: this run began with {', '.join(changed)}; repeat that, or name a new folder"
        )
