"""Show a frame's point cloud with its joints in 3D, or save that.

Of a sequence or a bag it takes one frame: the first, or the one that --start names.
"""

import argparse
import os
from pathlib import Path

from articulation_perception.cli import inputs, options
from articulation_perception.cli.console import say
from articulation_perception.cli.finder import load_finder
from articulation_perception.errors import InputError
from articulation_perception.io.destinations import Destinations
from articulation_perception.io.report import table

_SUFFIXES = (".ply", ".pcd")
_LIBRARIES = "it needs: sudo apt install libegl1 libgl1 libgomp1 libusb-1.0-0"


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
    # Without a display, Open3D would draw off the screen for ever.
    if not (arguments.save or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise InputError("there is no display; --save cloud.ply writes a file instead")
    try:
        from articulation_perception.drawing.scene import Scene
    except ModuleNotFoundError:
        raise
    except (ImportError, OSError) as error:
        raise InputError(f"Open3D does not load ({error}); {_LIBRARIES}") from error

    (source,) = sources = inputs.open_sources(arguments, posed=bool(arguments.fixed_frame))
    if arguments.save:
        Destinations(sources).reserve(arguments.save)
    read = next(iter(source), None)
    if read is None:
        raise InputError(f"{source.path}: it has no frame {arguments.start}")
    take = read()
    found = load_finder(arguments)(take)
    say(f"{take.where}\n{table(take.in_result_frame(found))}")
    scene = Scene(take.frame, found, take.T_result_optical)
    if arguments.save:
        scene.save(arguments.save)
    else:
        scene.show(take.where)
    return 0
