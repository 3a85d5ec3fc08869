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


class Loop:
    def __init__(self, detect: Callable[[Frame], Graph], seed: int, opposite_hinge: bool) -> None:
        self._detect, self._seed, self._opposite_hinge = detect, seed, opposite_hinge
        self.animation_path: Path | None = None
        """Where to save an animation of the next object that loads."""

    def run(self, entry: Entry, report: Callable[[Exception], None]) -> dict[str, Attempt]:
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
            return dict.fromkeys(names, Attempt(Outcome.NOT_SIMULATED))
        # An object's noise does not depend on which others are in the run.
        rng = np.random.default_rng([self._seed, zlib.crc32(entry.id.encode())])
        with closing(stage):
            graph = survey(lambda pose: stage.look(pose, rng), self._detect, model.bounds_m)
            if self._opposite_hinge:
                graph = with_opposite_hinges(graph)
            attempts = attempt_all(model, graph)
            if self.animation_path:
                write_atomically(self.animation_path, film(stage, model, graph, attempts))
                self.animation_path = None
        return attempts
