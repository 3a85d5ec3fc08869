"""Measure the tracker: on posed sequences, on rendered films, and its time and memory."""

import argparse
from pathlib import Path
from typing import Any

from articulation_perception.cli import inputs, options
from articulation_perception.cli.console import progress_bar, report_error, say_figures
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming

_MOST = 10**7


def add_subject(subjects: Any) -> None:
    parser = subjects.add_parser("tracking", help=__doc__, description=__doc__)
    add = parser.add_argument
    add(
        "sources",
        type=Path,
        nargs="*",
        metavar="SOURCE",
        help="a sequence folder or bag with poses: do ids hold, and do odd and even frames agree?",
    )
    add(
        "--films",
        type=options.between(1, _MOST),
        metavar="N",
        help="render N films of each kind and compare with their truth; needs MuJoCo",
    )
    add("--seed", type=options.between(0, _MOST), default=0, help="of the first film")
    add("--textures", type=Path, metavar="FOLDER", help="for the films, as in generate")
    add(
        "--cost",
        type=options.between(10, _MOST),
        metavar="FRAMES",
        help="time the tracker, and watch its memory, over this many simulated frames",
    )
    add("--parts", type=options.between(1, 1000), default=200, help="in the map, for --cost")
    add("--json", action="store_true", help="print one JSON object")
    options.add_model_options(parser)
    parser.set_defaults(evaluate=_evaluate)


def _evaluate(arguments: argparse.Namespace) -> int:
    from articulation_perception.evaluation.tracking_cost import tracking_cost

    if not (arguments.sources or arguments.films or arguments.cost):
        raise InputError("give a SOURCE, --films or --cost")
    figures: dict[str, Any] = {}
    status = 0
    if arguments.cost:
        figures["cost"] = tracking_cost(arguments.parts, arguments.cost)
    if arguments.sources or arguments.films:
        pipeline = options.load_pipeline(arguments)
        for path in arguments.sources:
            try:
                figures[str(path)], failed = _sequence_figures(path, pipeline)
            except InputError as error:
                report_error(error)
                failed = 1
            status |= failed
        if arguments.films:
            figures["films"] = _film_figures(arguments, pipeline)
    if figures:
        say_figures(figures, arguments.json)
    return status


def _sequence_figures(path: Path, pipeline: Any) -> tuple[dict[str, Any], int]:
    """With the exit status."""
    from articulation_perception.evaluation.consistency import Consistency
    from articulation_perception.io.sources import open_source
    from articulation_perception.io.takes import Reading, Take

    source = open_source(path, Reading(posed=True))
    if not source.fixed_frame:
        raise InputError(f"{path}: has no camera poses")
    consistency = Consistency(source.fixed_frame)

    def add(take: Take) -> None:
        with naming(take.where):
            found = pipeline.detect(take.frame)
            consistency.add(found, take.frame, take.stamp_ns, take.T_fixed_optical)

    # A frame without a pose, as a bag's first often is, gets its line and is left out.
    status = inputs.for_each_take(inputs.Sources([source]), add)
    return consistency.figures(), status


def _film_figures(arguments: argparse.Namespace, pipeline: Any) -> dict[str, Any]:
    from articulation_perception.scenes.gl import choose_gl

    choose_gl()
    from articulation_perception.evaluation.films import FilmFigures, Still
    from articulation_perception.scenes.renderer import Renderer
    from articulation_perception.scenes.sequences import FRAME_COUNTS, PERIOD_S, make_film

    renderer, figures = Renderer(arguments.textures), FilmFigures()
    with progress_bar(total=arguments.films * sum(FRAME_COUNTS.values())) as bar:
        for seed in range(arguments.seed, arguments.seed + arguments.films):
            for story in FRAME_COUNTS:
                film, stills = make_film(renderer, story, seed), []
                for index, (frame, truth) in enumerate(film.frames(renderer)):
                    stills.append(Still(index * PERIOD_S, frame, pipeline.detect(frame), truth))
                    bar.update()
                figures.add(film, stills)
    return figures.figures()
