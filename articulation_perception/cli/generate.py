"""Draw synthetic RGB-D frames with exact labels. Run it again to resume."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where the frame folders go")
    parser.add_argument("--count", type=int, default=1000, help="frames in all (default: 1000)")
    parser.add_argument("--seed", type=int, default=0, help="which scenes (default: 0)")
    parser.add_argument(
        "--textures", type=Path, help="a folder of pictures in sub-folders such as wood and tile"
    )
    parser.add_argument(
        "--views",
        choices=("mixed", "near", "segmented", "segmented-depth"),
        default="mixed",
        help="near: only a robot's close-ups; mixed (default): mostly views of rooms; "
        "segmented: objects with parts.png and the joints between its parts, for FormNet; "
        "segmented-depth: the same with black pictures, which is far quicker",
    )
    parser.add_argument("--workers", type=int, help="processes (default: one a core)")


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.scenes.generate import generate

    generate(
        arguments.folder,
        arguments.count,
        seed=arguments.seed,
        textures=arguments.textures,
        views=arguments.views,
        workers=arguments.workers,
    )
    return 0
