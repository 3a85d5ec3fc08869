"""Turn a checkpoint of the OpdFormer authors' into a model folder. No code in the file is run."""

import argparse
import sys
import tempfile
from pathlib import Path

from articulation_perception.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="such as opdmulti_opdformer_p_rgb.pth")
    parser.add_argument("folder", type=Path, help="a new or empty folder for the model")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: exists already; name a new or empty folder")
    from articulation_perception.published.checkpoints import import_checkpoint

    network, count = import_checkpoint(arguments.checkpoint)
    folder.mkdir(parents=True, exist_ok=True)
    # An interrupted export must not leave what the next try would refuse.
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        network.write_model(Path(staging))
        for path in Path(staging).iterdir():
            path.rename(folder / path.name)
    design = network.design
    kind = f"{design.variant} on {design.backbone}, reading {design.input}"
    print(f"{kind}: all {count} tensors are accounted for", file=sys.stderr)
    print(folder)
    return 0
