"""Pack frames from `generate` as a data set in the format of OPDMulti."""

import argparse
from pathlib import Path

from articulation_perception.cli import options
from articulation_perception.cli.new_folder import new_folder
from articulation_perception.errors import InputError
from articulation_perception.published.design import SPLITS, WIDTH_PX


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new or empty folder for the data set")
    for split in SPLITS:
        parser.add_argument(f"--{split}", type=Path, nargs="+", metavar="FRAMES")
    parser.add_argument(
        "--width",
        type=options.between(64, 1024),
        default=WIDTH_PX,
        help="of the pictures, which are 4:3 (default: %(default)s, as in OPDMulti)",
    )


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.io.segmented import TRUTH_FILE, frames_with
    from articulation_perception.published.writer import write_dataset

    given = {split: getattr(arguments, split) for split in SPLITS}
    splits = {split: frames_with(TRUTH_FILE, paths) for split, paths in given.items() if paths}
    if not splits:
        raise InputError(f"give the frames of at least one of --{', --'.join(SPLITS)}")
    with new_folder(arguments.folder) as staging:
        write_dataset(staging, splits, arguments.width)
    print(arguments.folder)
    return 0
