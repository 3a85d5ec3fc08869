"""Show a frame's point cloud with its joints in 3D, or save that.

Of a sequence or a bag it takes one frame: the first, or the one that --start names.
"""

import argparse
from pathlib import Path

from articulation_perception.cli import inputs, options
from articulation_perception.cli.console import say
from articulation_perception.errors import InputError
from articulation_perception.io.destinations import Destinations
from articulation_perception.io.files import naming
from articulation_perception.io.report import table

_SUFFIXES = (".ply", ".pcd")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="write a .ply or .pcd file, and open no window"
    )
    inputs.add_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if len(arguments.sources) > 1:
        arguments.refuse_options("give one SOURCE")
    if arguments.save and arguments.save.suffix.lower() not in _SUFFIXES:
        arguments.refuse_options(f"--save must end in {' or '.join(_SUFFIXES)}")
    from articulation_perception.drawing.scene import Scene

    (source,) = sources = inputs.open_sources(arguments, posed=bool(arguments.fixed_frame))
    if arguments.save:
        Destinations(sources).reserve(arguments.save)
    read = next(iter(source), None)
    if read is None:
        raise InputError(f"{source.path}: it has no frame {arguments.start}")
    take = read()
    pipeline = options.load_pipeline(arguments)
    with naming(take.where):
        found = pipeline.detect(take.frame, min_score=options.min_score(arguments))
    say(f"{take.where}\n{table(take.in_result_frame(found))}")
    scene = Scene(take.frame, found, take.T_result_optical)
    if arguments.save:
        scene.save(arguments.save)
    else:
        scene.show(take.where)
    return 0
