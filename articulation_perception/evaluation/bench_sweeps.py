"""How the library's time grows with the picture and with the number of parts."""

from dataclasses import replace
from typing import TYPE_CHECKING

from articulation_perception.evaluation.bench import Figures, benchmark
from articulation_perception.evaluation.bench_frames import tiled
from articulation_perception.evaluation.bench_machine import peak_memory_mb
from articulation_perception.evaluation.views import resized
from articulation_perception.frame import Frame
from articulation_perception.pairs.tiles import with_given_parts

if TYPE_CHECKING:
    from articulation_perception.pipeline import Pipeline

SIZES = ((424, 240), (640, 480), (848, 480), (1280, 720), (1920, 1080))
PART_COUNTS = (0, 5, 10, 20, 40)


def by_size(pipeline: "Pipeline", frame: Frame, frames: int) -> Figures:
    return {f"{w}x{h}": _row(pipeline, resized(frame, w, h), frames) for w, h in SIZES}


def by_found_parts(pipeline: "Pipeline", frame: Frame, frames: int) -> Figures:
    """The least score is set to keep that many. For more than it has, the frame is tiled."""
    frame, rows = replace(frame, segmentation=None), {}
    own = len(pipeline.detect(frame).parts)
    for count in PART_COUNTS:
        shown = frame if count <= own else tiled(frame)
        scores = [1.0, *(part.score for part in pipeline.detect(shown, min_score=0.0).parts), 0.0]
        kept = min(count, len(scores) - 2)
        min_score = (scores[kept] + scores[kept + 1]) / 2
        rows[str(count)] = _row(pipeline, shown, frames, min_score=min_score)
    return rows


def by_given_parts(pipeline: "Pipeline", frame: Frame, frames: int) -> Figures:
    return {str(n): _row(pipeline, with_given_parts(frame, n), frames) for n in PART_COUNTS}


def _row(pipeline: "Pipeline", frame: Frame, frames: int, **options: float) -> Figures:
    return benchmark(pipeline, frame, frames, None, **options) | {
        "peak_memory_mb": peak_memory_mb()
    }
