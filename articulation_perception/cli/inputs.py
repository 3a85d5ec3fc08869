"""The options that say which frames to read, and the loop over them."""

import argparse
import re
from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import zip_longest
from pathlib import Path
from typing import Any

from articulation_perception.cli import options
from articulation_perception.cli.console import progress_bar, report_error
from articulation_perception.errors import InputError
from articulation_perception.io.frames import FrameFiles
from articulation_perception.io.sources import open_files, open_source
from articulation_perception.io.takes import Reading, Source, Take
from articulation_perception.streams.cameras import TOPIC_ARGUMENTS
from articulation_perception.streams.settings import CameraSettings

_MAX_FRAMES = 10**9
# For each source: one cause, such as missing TF, can spoil thousands of frames.
_MAX_COMPLAINTS = 20
_SETTINGS = {each.name: each for each in fields(CameraSettings)}
_BAG_SETTINGS = (
    "max_skew_s",
    "depth_aligned",
    "frame_axes",
    "optical_frame",
    "gravity_frame",
    "max_mask_delay_s",
)


class Sources(list[Source]):
    failed = 0
    """How many could not be opened."""


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        type=Path,
        nargs="*",
        metavar="SOURCE",
        help="a frame folder, a sequence folder, or a ROS 1 or ROS 2 bag",
    )
    parser.set_defaults(refuse_options=parser.error)
    options.add_frame_options(parser)
    parser.add_argument(
        "--depth-scale",
        type=options.between(1e-6, 1e6),
        metavar="S",
        help="depth's units in a metre (1000), or metres in a unit (0.001); "
        "by default integers are millimetres and floats are metres",
    )
    _add_settings(parser, ("semantic", "rectified"))
    for name, least, about in (
        ("--start", 0, "skip the first N frames of a sequence or bag"),
        ("--every", 1, "then take only every Nth"),
    ):
        kind = options.between(least, _MAX_FRAMES)
        parser.add_argument(name, type=kind, default=least, metavar="N", help=about)

    files = parser.add_argument_group("files, in place of a SOURCE")
    for name, about in (
        ("--color", "JPEG or PNG pictures"),
        ("--depth", "their aligned depth, in the same order: 16-bit PNG, TIFF or .npy"),
        ("--parts", "their segmentations, if any"),
        ("--pose", "their 4x4 camera-to-world matrices, for tracking"),
    ):
        files.add_argument(name, type=Path, nargs="+", default=[], metavar="FILE", help=about)
    files.add_argument(
        "--camera",
        type=Path,
        metavar="FILE",
        help="intrinsics: our JSON, Open3D's JSON or camera_info YAML; overrules a folder's own",
    )
    files.add_argument(
        "--fps",
        type=options.between(0.01, 1000.0),
        default=Reading.rate_hz,
        help="frames a second of files and folders (default: %(default)s)",
    )

    bags = parser.add_argument_group("bags; topics that are not named are looked for")
    for name in TOPIC_ARGUMENTS:
        bags.add_argument(f"--{name.replace('_', '-')}-topic", metavar="TOPIC")
    bags.add_argument(
        "--fixed-frame",
        default="",
        metavar="FRAME",
        help="give results in this TF frame (track takes odom, world or map if the bag has one)",
    )
    _add_settings(bags, _BAG_SETTINGS)


def open_sources(arguments: argparse.Namespace, posed: bool = False) -> Sources:
    """Each that cannot be opened gets one line, and the others are still read."""
    if bool(arguments.sources) == bool(arguments.color or arguments.depth):
        arguments.refuse_options("give either a SOURCE, or --color, --depth and --camera")
    reading = _reading(arguments, posed)
    if not arguments.sources:
        return Sources([open_files(_loose_files(arguments), reading)])
    if arguments.parts or arguments.pose:
        arguments.refuse_options("--parts and --pose go with --color, not with a SOURCE")
    sources = Sources()
    for path in arguments.sources:
        try:
            sources.append(open_source(path, reading))
        except InputError as error:
            if not sources and sources.failed + 1 == len(arguments.sources):
                raise
            report_error(error)
            sources.failed += 1
    return sources


def for_each_take(sources: Sources, process: Callable[[Take], None]) -> int:
    """Shows progress, gives bad frames a line each and goes on. Returns the exit status."""
    failed = sources.failed
    with progress_bar(total=sum(source.count for source in sources)) as bar:
        for source in sources:
            failed += _process_all(source, process, bar.update)
    return 1 if failed else 0


def _process_all(source: Source, process: Callable[[Take], None], tick: Callable[[], Any]) -> bool:
    """Returns whether anything failed."""
    count = refused = 0
    try:
        for read in source:
            count += 1
            try:
                process(read())
            except InputError as error:
                refused += 1
                if refused <= _MAX_COMPLAINTS:
                    report_error(error)
            tick()
        if not count:
            raise InputError(f"{source.path}: it has no frame from --start on")
    except InputError as error:
        report_error(error)
        return True
    finally:
        if refused > _MAX_COMPLAINTS:
            report_error(f"{source.path}: {refused} of {count} frames were refused in all")
    return refused > 0


def _add_settings(parser: argparse._ActionsContainer, names: Iterable[str]) -> None:
    """The node's parameters of these names."""
    for name in names:
        flag, default = f"--{name.replace('_', '-')}", _SETTINGS[name].default
        about, limits, choices = map(
            _SETTINGS[name].metadata.get, ("description", "limits", "choices")
        )
        if default is False:
            parser.add_argument(flag, action="store_true", help=about)
        elif limits:
            kind = options.between(*map(float, limits))
            parser.add_argument(flag, type=kind, default=default, metavar="S", help=about)
        elif choices:
            parser.add_argument(flag, choices=choices, default=default, help=about)
        else:
            parser.add_argument(flag, default=default, metavar="FRAME", help=about)


def _reading(arguments: argparse.Namespace, posed: bool) -> Reading:
    given = vars(arguments)
    scale = arguments.depth_scale
    settings = CameraSettings(
        # Tools state the scale either way up, and no camera's unit is over a metre.
        depth_unit_m=min(scale, 1 / scale) if scale else 0.0,
        **{name: given[name] for name in ("up", "semantic", "rectified", *_BAG_SETTINGS)},
    )
    return Reading(
        settings,
        start=arguments.start,
        every=arguments.every,
        posed=posed,
        camera_file=arguments.camera,
        rate_hz=arguments.fps,
        topics={name: topic for name in TOPIC_ARGUMENTS if (topic := given[f"{name}_topic"])},
        fixed_frame=arguments.fixed_frame,
        tell=report_error,
    )


def _loose_files(arguments: argparse.Namespace) -> list[FrameFiles]:
    if not (arguments.color and arguments.depth and arguments.camera):
        arguments.refuse_options("--color, --depth and --camera go together")
    count = len(arguments.color)
    for name in ("depth", "parts", "pose"):
        if len(paths := vars(arguments)[name]) not in (0, count):
            arguments.refuse_options(f"--color has {count} files, but --{name} has {len(paths)}")
        if crossed := _crossed(arguments.color, paths):
            arguments.refuse_options(
                f"--{name} is in another order than --color, which would pair {crossed}"
            )
    return [
        FrameFiles(color, depth, arguments.camera, parts, pose)
        for color, depth, parts, pose in zip_longest(
            arguments.color, arguments.depth, arguments.parts, arguments.pose
        )
    ]


def _crossed(colors: list[Path], others: list[Path]) -> str:
    """A shell may sort 1.jpg before 10.jpg, but 1_depth.png after 10_depth.png."""
    wanted, given = (
        [[int(digits) for digits in re.findall(r"\d+", path.stem)] for path in paths]
        for paths in (colors, others)
    )
    if wanted == given or sorted(wanted) != sorted(given):
        return ""
    first = next(i for i, numbers in enumerate(wanted) if numbers != given[i])
    return f"{colors[first]} with {others[first]}"
