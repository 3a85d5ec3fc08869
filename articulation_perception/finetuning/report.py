"""What fine-tuning did, measured by the pipeline that will run the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from articulation_perception.evaluation.figures import Figures, all_figures
from articulation_perception.evaluation.frames import RANKING_MIN_SCORE
from articulation_perception.evaluation.matching import JudgedFrame, match
from articulation_perception.evaluation.measured_truth import measured_truth
from articulation_perception.evaluation.summaries import percent_true
from articulation_perception.io.files import naming
from articulation_perception.io.labelled import Labelled
from articulation_perception.pipeline import DEFAULT_MIN_SCORE, Pipeline

SHOWN = ("recall", "precision", "PDet", "usable", "wrong_door", "wrong_drawer")


@dataclass(frozen=True)
class Report:
    pictures: int
    parts: int
    ignored_shapes: int
    """Of the pictures learnt from."""
    set_aside: list[str]
    parts_set_aside: int
    before: Figures
    after: Figures

    def __str__(self) -> str:
        lines = [f"Learnt from {self.pictures} pictures with {self.parts} parts."]
        if self.ignored_shapes:
            lines[0] += f" Boxes and other shapes that were ignored: {self.ignored_shapes}."
        if not self.set_aside:
            return f"{lines[0]} None was set aside, so there are no figures."
        lines.append(
            f"Pictures set aside: {len(self.set_aside)}, with {self.parts_set_aside} parts."
        )
        lines += ["", f"{'percent':14}{'before':>8}{'after':>8}"]
        for name in self.before:
            pair = (self.before[name], self.after[name])
            if pair != (None, None):
                lines.append(f"{name:14}" + "".join(f"{'-' if x is None else x:>8}" for x in pair))
        return "\n".join(lines)


def figures_on(pictures: Sequence[Labelled], pipeline: Pipeline) -> Figures:
    """None for those that the labels cannot tell."""
    judged = []
    for picture in pictures:
        frame, truth = picture.frame, measured_truth(picture.frame, picture.labels)
        with naming(picture.path):
            graph = pipeline.detect(frame, RANKING_MIN_SCORE)
        judged.append(JudgedFrame(picture.path, truth, match(graph, truth, frame.camera)))
    figures = all_figures(judged, DEFAULT_MIN_SCORE)
    hits = (hit for frame in judged for hit in frame.at(DEFAULT_MIN_SCORE).hits)
    side_right = percent_true(hit.errors.side_right for hit in hits)
    return {name: figures[name] for name in SHOWN} | {"side_right": side_right}
