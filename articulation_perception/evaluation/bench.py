"""Times the pipeline through the library, in turns with peers so that all meet the same noise."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from articulation_perception.evaluation.bench_machine import peak_memory_mb
from articulation_perception.frame import Frame

if TYPE_CHECKING:
    from articulation_perception.pipeline import Pipeline

Work = Callable[[], object]
Figures = dict[str, Any]

_WARM_UP_FRAMES = 5
_FRAMES_A_ROUND = 10
_PEER_RUNS_A_ROUND = 3


def warm_up(pipeline: "Pipeline", frame: Frame) -> int | None:
    """Gives the peak memory so far, which a peer would spoil once it is loaded."""
    for _ in range(_WARM_UP_FRAMES):
        pipeline.detect(frame)
    return peak_memory_mb()


def benchmark(
    pipeline: "Pipeline",
    frame: Frame,
    frames: int,
    peers: Mapping[str, Work] | None = None,
    **options: float,
) -> Figures:
    """`options` are those of `detect`."""
    times_s: list[float] = []
    peer_times_s: dict[str, list[float]] = defaultdict(list)
    stage_times_s: dict[str, list[float]] = defaultdict(list)
    for done in tqdm(range(0, frames, _FRAMES_A_ROUND), unit="round", leave=False, disable=None):
        # Each side's first run goes untimed: another has just emptied the caches.
        for name, peer in (peers or {}).items():
            peer()
            peer_times_s[name] += [seconds(peer) for _ in range(_PEER_RUNS_A_ROUND)]
        graph = pipeline.detect(frame, **options)
        for _ in range(min(_FRAMES_A_ROUND, frames - done)):
            times_s.append(seconds(lambda: pipeline.detect(frame, **options)))
            for stage, time_s in pipeline.stage_times_s.items():
                stage_times_s[stage].append(time_s)

    in_networks_s = sum(np.array(s) for name, s in stage_times_s.items() if "network" in name)
    stage_times_s["outside_networks"] = list(np.array(times_s) - in_networks_s)
    figures = {
        "size": f"{frame.camera.width}x{frame.camera.height}",
        "frames": len(times_s),
        "joints": len(graph.joints),
        **spread(times_s),
        "stage_median_ms": {stage: percentile_ms(s, 50) for stage, s in stage_times_s.items()},
        "stage_p99_ms": {stage: percentile_ms(s, 99) for stage, s in stage_times_s.items()},
    }
    if peers:
        figures["peers"] = {
            name: spread(s) | {"speedup": round(float(np.median(s) / np.median(times_s)), 2)}
            for name, s in peer_times_s.items()
        }
    return figures


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def spread(times_s: Sequence[float]) -> Figures:
    return {"median_ms": percentile_ms(times_s, 50), "p99_ms": percentile_ms(times_s, 99)}


def percentile_ms(times_s: Sequence[float], percent: float) -> float:
    return round(1000 * float(np.percentile(times_s, percent)), 2)
