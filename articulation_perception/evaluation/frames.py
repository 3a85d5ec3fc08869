"""Evaluates any detector on frame folders that hold a truth.json, or else a label.json.

evaluation = evaluate_frames([folder], lambda frame: pipeline.detect(frame, RANKING_MIN_SCORE))
evaluation.figures(min_score=0.5)["usable"]
[(hit.errors.axis_rad, hit.joint.axis_error_rad) for hit in evaluation.hits]
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from articulation_perception.errors import InputError
from articulation_perception.evaluation.degrade import DEGRADATIONS, degraded
from articulation_perception.evaluation.failures import failures_by_kind
from articulation_perception.evaluation.figures import all_figures
from articulation_perception.evaluation.matching import Find, Hit, JudgedFrame, match
from articulation_perception.evaluation.measured_truth import measured_truth
from articulation_perception.evaluation.truth import Truth, read_truth
from articulation_perception.frame import UP_CAMERA, Frame
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.io.frames import FRAME_FILES, frame_name, read_frame
from articulation_perception.io.labelled import read_labelled_frame
from articulation_perception.io.segmented import LABEL_FILE, TRUTH_FILE

# Average precision needs the doubtful finds too, so detectors should report down to this score.
RANKING_MIN_SCORE = 0.05

Detector = Callable[[Frame], Graph]


@dataclass
class Evaluation:
    """Judged frames. One pass of the detector gives the figures at any threshold."""

    degrade: str | None = None
    up_camera: tuple[float, float, float] = UP_CAMERA["top"]
    frames: list[JudgedFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.degrade and self.degrade not in DEGRADATIONS:
            raise InputError(f"degrade must be one of {list(DEGRADATIONS)}, not {self.degrade!r}")

    def read(self, folder: Path) -> tuple[Frame, Truth]:
        """The frame as the detector gets it, and its labels."""
        if _has_labels_alone(folder):
            picture = read_labelled_frame(folder, self.up_camera)
            frame, truth = picture.frame, measured_truth(picture.frame, picture.labels)
        else:
            frame, truth = read_frame(folder, self.up_camera), read_truth(folder / TRUTH_FILE)
        if not self.degrade:
            return frame, truth
        with naming(folder):
            return degraded(frame, truth, self.degrade, seed=frame_name(folder))

    def add(self, folder: Path, detect: Detector) -> None:
        frame, truth = self.read(folder)
        with naming(folder):
            graph = detect(frame)
        self.frames.append(JudgedFrame(folder, truth, match(graph, truth, frame.camera)))

    @property
    def finds(self) -> list[Find]:
        """At every score; those that are not a Hit are false."""
        return [find for frame in self.frames for find in frame.finds]

    @property
    def hits(self) -> list[Hit]:
        """At every score, each with its true errors and its stated bounds."""
        return [hit for frame in self.frames for hit in frame.hits]

    @property
    def measured_note(self) -> str | None:
        """For the user, if some truth was not given."""
        count = sum(_has_labels_alone(frame.folder) for frame in self.frames)
        note = (
            f"{count} of {len(self.frames)} frames have no {TRUTH_FILE}; their true joints are "
            f"measured from {LABEL_FILE} and their own depth"
        )
        return note if count else None

    def figures(self, min_score: float) -> dict[str, Any]:
        failures = failures_by_kind(self.frames, min_score)
        counts = {kind: len(cases) for kind, cases in failures.items()}
        return {**all_figures(self.frames, min_score), "failures": counts}


def evaluate_frames(
    paths: Iterable[Path | str], detect: Detector, degrade: str | None = None
) -> Evaluation:
    """Each path is a frame or a folder of frames. The first bad frame raises InputError."""
    evaluation = Evaluation(degrade)
    for folder in labelled_folders(paths):
        evaluation.add(folder, detect)
    return evaluation


def labelled_folders(paths: Iterable[Path | str]) -> list[Path]:
    """The frames that the paths are or hold, each once; incomplete ones too, to be reported."""
    folders: dict[Path, Path] = {}
    for path in map(Path, paths):
        with naming(path):
            found = [path] if _is_frame(path) else sorted(filter(_is_frame, path.iterdir()))
            if not any((one / name).exists() for one in found for name in (TRUTH_FILE, LABEL_FILE)):
                raise InputError(f"no {TRUTH_FILE} or {LABEL_FILE} in it or in its folders")
        folders |= {folder.resolve(): folder for folder in found}
    return list(folders.values())


def _has_labels_alone(folder: Path) -> bool:
    return (folder / LABEL_FILE).exists() and not (folder / TRUTH_FILE).exists()


def _is_frame(folder: Path) -> bool:
    return any((folder / name).exists() for name in (TRUTH_FILE, LABEL_FILE, *FRAME_FILES))
