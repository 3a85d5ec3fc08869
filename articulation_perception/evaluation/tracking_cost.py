"""The tracker's time and memory, as a camera goes to and fro along a simulated wall."""

import resource
import time
from typing import Any

import numpy as np

from articulation_perception.contract import Opens
from articulation_perception.evaluation.wall import Front, Wall, cabinets, facing
from articulation_perception.tracking.tracker import Tracker

STEP_M, DISTANCE_M = 0.1, 2.0
FALSE_SHARE = 0.2
"""Of frames, which have a false detection."""


def tracking_cost(parts: int, frames: int) -> dict[str, Any]:
    """After a first pass, which puts every part into the map."""
    wall, tracker = Wall(cabinets(parts)), Tracker("world")
    steps = round(wall.fronts[-1].center_m[0] / STEP_M) + 3
    ghost = Front((0, 0), (0.2, 0.1), Opens.OUT)
    wall.fronts.append(ghost)
    tour = []
    for x_m in STEP_M * np.r_[:steps, steps:0:-1]:
        ghost.center_m = x_m + wall.rng.uniform(-1, 1), wall.rng.uniform(0.55, 0.8)
        ghost.detected = wall.rng.random() < FALSE_SHARE
        pose = facing(x_m, 0, DISTANCE_M)
        tour.append((*wall.look(pose), pose))
    # Filled beforehand, so that it does not count as growth.
    times_s, seen = np.full((2, steps + frames), np.nan)
    peaks_mb = []
    for index in range(steps + frames):
        found, frame, pose = tour[index % len(tour)]
        started_s = time.thread_time()
        graph = tracker.update(found, frame, index * 100_000_000, pose)
        times_s[index], seen[index] = time.thread_time() - started_s, len(found.parts)
        if index in (steps + frames // 10, steps + frames - 1):
            peaks_mb.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    median_ms, p99_ms = np.percentile(1000 * times_s[steps:], (50, 99)).round(2).tolist()
    return {
        "frames": frames,
        "parts_in_map": len(graph.parts),
        "parts_in_view": round(float(seen[steps:].mean()), 1),
        "median_ms": median_ms,
        "mean_ms": round(1000 * float(times_s[steps:].mean()), 2),
        "p99_ms": p99_ms,
        "first_pass_median_ms": round(1000 * float(np.median(times_s[:steps])), 2),
        "growth_after_a_tenth_mb": round(peaks_mb[-1] - peaks_mb[0], 1),
    }
