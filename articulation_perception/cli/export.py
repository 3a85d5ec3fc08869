"""Write a model folder's ONNX graphs (opset 18) and manifest from its trained weights."""

import argparse
from pathlib import Path

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help=f"holds {model_folder.WEIGHTS}")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.networks.export import export

    folder = arguments.folder
    has_manifest = (folder / model_folder.MANIFEST).exists()
    calibration = model_folder.find(folder).calibration if has_manifest else Calibration()
    export(folder)
    model_folder.write_manifest(folder, calibration)
    print(folder)
    return 0
