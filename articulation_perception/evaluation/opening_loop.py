"""The closed loop for one object: load it, look at it, and try each of its parts."""

import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from articulation_perception.errors import InputError
from articulation_perception.evaluation.opening import (
    Attempts,
    Outcome,
    attempt_all,
)
from articulation_perception.evaluation.opening_film import film
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.simulation.objects import Entry, Urdf
from articulation_perception.simulation.robot import Detect, Robot
from articulation_perception.simulation.stage import Stage


def run_trial(
    entry: Entry,
    detect: Detect,
    report: Callable[[Exception], None],
    seed: int = 0,
    animation: Path | None = None,
) -> dict[str, Attempts]:
    """By part; empty for an object with no handles. One that will not load fails whole."""
    if entry.path.suffix != ".urdf":
        return {}  # Only URDF says which visuals are handles.
    names = entry.joints
    try:
        urdf = Urdf(entry)
        if not (names := tuple(part.name for part in urdf.parts)):
            return {}
        model = urdf.load()
        with naming(entry.path):
            stage = Stage(model)
    except InputError as error:
        report(error)
        return dict.fromkeys(names, Attempts.all_failed(Outcome.NOT_SIMULATED))
    # An object's noise does not depend on which others are in the run.
    rng = np.random.default_rng([seed, zlib.crc32(entry.id.encode())])
    with closing(stage):
        robot = Robot(lambda pose: stage.look(pose, rng), detect)
        robot.survey(model.bounds_m)
        attempts = attempt_all(model, robot, stage.move)
        if animation:
            write_atomically(animation, film(stage, model, robot.map, attempts))
    return attempts
