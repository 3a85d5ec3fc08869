"""The tuned model's folder: the starting model's graphs and FormNet, with new weights."""

import os
import shutil
from pathlib import Path

from safetensors.torch import save

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.io.files import staged
from articulation_perception.model_folder import Model
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.weights import read_weights


def write_tuned(network: OpdFormer, start: Model, target: Path) -> None:
    """It holds the encoder if `start` does."""
    target.mkdir()
    for name in start.sha256:
        if (start.folder / name).exists():
            shutil.copyfile(start.folder / name, target / name)
    # The graphs point into this file, so each tensor keeps its place: the same names and types.
    path, state = target / model_folder.WEIGHTS, network.state_dict()
    stored = read_weights(path)
    tuned = {name: state.get(name, t).to(t.dtype).contiguous() for name, t in stored.items()}
    path.write_bytes(save(tuned))
    model_folder.write_manifest(target, start.calibration)


def write_card(folder: Path, start: Model, summary: str) -> None:
    card = start.folder / model_folder.CARD
    text = (
        f"# A fine-tuned model\n\n```\n{summary}\n```\n\n"
        "The terms of the starting model apply to it too. That model's card follows.\n\n"
    )
    (folder / model_folder.CARD).write_bytes(
        text.encode() + (card.read_bytes() if card.exists() else b"")
    )


def check_free(target: Path) -> None:
    if os.path.lexists(target):
        raise ModelError(f"{target}: exists already; name a new folder with --output")
    above = next(folder for folder in target.absolute().parents if folder.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise ModelError(f"{target}: cannot write into {above}")


def publish(folder: Path, target: Path) -> None:
    """`target` appears whole or not at all; a rename cannot replace a folder that holds files."""
    with staged(target) as partial:
        shutil.copytree(folder, partial)
