"""Turn a checkpoint of the OpdFormer authors' into a model folder. No code in the file is run."""

import argparse
import sys
from pathlib import Path

from articulation_perception.cli.new_folder import new_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="such as opdmulti_opdformer_p_rgb.pth")
    parser.add_argument("folder", type=Path, help="a new or empty folder for the model")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.published.checkpoints import import_checkpoint

    with new_folder(arguments.folder) as staging:
        network, count = import_checkpoint(arguments.checkpoint)
        network.write_model(staging)
    design = network.design
    kind = f"{design.variant} on {design.backbone}, reading {design.input}"
    print(f"{kind}: all {count} tensors are accounted for", file=sys.stderr)
    print(arguments.folder)
    return 0
