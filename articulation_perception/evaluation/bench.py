"""Times the pipeline on one frame, in turns with a peer so that both meet the same noise."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from articulation_perception.evaluation.bench_machine import describe_cpu, peak_memory_mb
from articulation_perception.frame import Frame

if TYPE_CHECKING:
    from articulation_perception.pipeline import Pipeline

Peer = Callable[[], object]

_WARM_UP_FRAMES = 20
_FRAMES_A_ROUND = 10
_PEER_RUNS_A_ROUND = 3


def benchmark(
    pipeline: "Pipeline", frame: Frame, frames: int, load_peer: Callable[[], Peer | None]
) -> dict[str, Any]:
    """The peer is loaded only after the memory has been read, so that it is not counted."""
    cpu = describe_cpu()
    for _ in range(min(frames, _WARM_UP_FRAMES)):
        graph = pipeline.detect(frame)
    memory_mb = peak_memory_mb()
    peer = load_peer()

    times_s: list[float] = []
    peer_times_s: list[float] = []
    stage_times_s = defaultdict(list)
    for done in tqdm(range(0, frames, _FRAMES_A_ROUND), unit="round", leave=False, disable=None):
        # Each side's first run goes untimed: the other has just emptied the caches.
        if peer:
            peer()
            peer_times_s += [_seconds(peer) for _ in range(_PEER_RUNS_A_ROUND)]
            pipeline.detect(frame)
        for _ in range(min(_FRAMES_A_ROUND, frames - done)):
            times_s.append(_seconds(lambda: pipeline.detect(frame)))
            for stage, seconds in pipeline.stage_times_s.items():
                stage_times_s[stage].append(seconds)

    return {
        **cpu,
        "backend": pipeline.backend,
        "size": f"{frame.camera.width}x{frame.camera.height}",
        "frames": len(times_s),
        "joints": len(graph.joints),
        "median_ms": _percentile_ms(times_s, 50),
        "p99_ms": _percentile_ms(times_s, 99),
        "stage_median_ms": {stage: _percentile_ms(s, 50) for stage, s in stage_times_s.items()},
        "peak_memory_mb": memory_mb,
        "peer_median_ms": _percentile_ms(peer_times_s, 50) if peer else None,
        "speedup": round(float(np.median(peer_times_s) / np.median(times_s)), 2) if peer else None,
    }


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _percentile_ms(times_s: Sequence[float], percent: float) -> float:
    return round(1000 * float(np.percentile(times_s, percent)), 2)
