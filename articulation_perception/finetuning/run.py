"""From labelled pictures to a new model folder."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.evaluation.figures import Figures
from articulation_perception.finetuning import folder, tuner
from articulation_perception.finetuning.report import Report, figures_on
from articulation_perception.io.labelled import Labelled
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.pipeline import Pipeline
from articulation_perception.published.design import read_design
from articulation_perception.scenes.generate import generate
from articulation_perception.training.samples import (
    Sample,
    find_label_files,
    load_sample,
    outlined_sample,
)

MAX_DRAWING_PROCESSES = 4
"""Each takes about 600 MB."""


@dataclass(frozen=True)
class Settings:
    model: str
    steps: int
    fully_labelled: bool
    threads: int


def finetune(
    learnt: Sequence[Labelled], aside: Sequence[Labelled], target: Path, settings: Settings
) -> Report:
    """Nothing is written outside the temporary folder until the model is whole."""
    folder.check_free(target)
    start = model_folder.find(settings.model)
    if read_design(start.folder):
        raise ModelError(f"{settings.model}: a published network cannot be fine-tuned")
    whole = model_folder.load(settings.model).folder
    network = OpdFormer.load(whole / model_folder.WEIGHTS, model_folder.encoder_file(whole))
    if settings.threads:
        torch.set_num_threads(settings.threads)

    before = _figures(aside, settings.model, settings)
    scenes = _drawn_scenes(tuner.scenes_for(settings.steps))
    samples = [outlined_sample(picture) for picture in learnt]
    network = tuner.tuned(network, samples, scenes, settings.steps, settings.fully_labelled)
    with tempfile.TemporaryDirectory() as scratch:
        new = Path(scratch, "model")
        folder.write_tuned(network, start, new)
        report = Report(
            pictures=len(learnt),
            parts=sum(len(picture.labels.parts) for picture in learnt),
            ignored_shapes=sum(len(picture.labels.ignore_px) for picture in learnt),
            set_aside=[str(picture.path) for picture in aside],
            parts_set_aside=sum(len(picture.labels.parts) for picture in aside),
            before=before,
            after=_figures(aside, new, settings),
        )
        folder.write_card(new, start, str(report))
        folder.publish(new, target)
    return report


def _figures(pictures: Sequence[Labelled], model: str | Path, settings: Settings) -> Figures:
    return (
        figures_on(pictures, Pipeline(model, settings.threads, backend="cpu")) if pictures else {}
    )


def _drawn_scenes(count: int) -> list[Sample]:
    with tempfile.TemporaryDirectory() as scratch:
        workers = min(MAX_DRAWING_PROCESSES, torch.get_num_threads())
        generate(Path(scratch), count, workers=workers)
        return [load_sample(path) for path in find_label_files(Path(scratch))]
