"""The closed loop for one object: load it, look at it, and try each of its parts."""

import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from articulation_perception.errors import InputError
from articulation_perception.evaluation.opening import (
    Attempt,
    Outcome,
    Trial,
    attempt_all,
    with_opposite_hinges,
)
from articulation_perception.evaluation.opening_film import film
from articulation_perception.frame import Frame
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.simulation.objects import Entry, Urdf
from articulation_perception.simulation.robot import survey
from articulation_perception.simulation.stage import Stage


def run_trial(
    entry: Entry,
    detect: Callable[[Frame], Graph],
    report: Callable[[Exception], None],
    seed: int = 0,
    animation: Path | None = None,
) -> Trial | None:
    """None for an object with no handles. One that will not load is reported, and fails whole."""
    if entry.path.suffix != ".urdf":
        return None  # Only URDF says which visuals are handles.
    names = entry.joints
    try:
        urdf = Urdf(entry)
        if not (names := tuple(part.name for part in urdf.parts)):
            return None
        model = urdf.load()
        with naming(entry.path):
            stage = Stage(model)
    except InputError as error:
        report(error)
        failed = dict.fromkeys(names, Attempt(Outcome.NOT_SIMULATED))
        return Trial(entry, failed, failed) if failed else None
    # An object's noise does not depend on which others are in the run.
    rng = np.random.default_rng([seed, zlib.crc32(entry.id.encode())])
    with closing(stage):
        graph = survey(lambda pose: stage.look(pose, rng), detect, model.bounds_m)
        attempts = attempt_all(model, graph)
        if animation:
            write_atomically(animation, film(stage, model, graph, attempts))
    return Trial(entry, attempts, attempt_all(model, with_opposite_hinges(graph)))
