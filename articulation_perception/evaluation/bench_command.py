"""Times `detect` from outside, as a program that reads its lines sees it."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from articulation_perception.errors import ArticulationError
from articulation_perception.evaluation.bench import Figures, spread
from articulation_perception.evaluation.bench_machine import peak_memory_mb
from articulation_perception.frame import Frame
from articulation_perception.runtime.child import environment
from articulation_perception.streams.images import in_millimetres

_MOST_FRAMES = 1000
_MOST_BAG_PIXELS = 50_000_000


def through_folders(frame: Frame, frames: int, options: Sequence[str]) -> Figures:
    """Each frame is decoded from JPEG and PNG."""
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/color.jpg", frame.color_rgb[..., ::-1])
        cv2.imwrite(f"{folder}/depth.png", in_millimetres(frame.depth_m))
        Path(folder, "camera.json").write_text(json.dumps(asdict(frame.camera)))
        return _detect([*[folder] * (min(frames, _MOST_FRAMES) + 1), *options])


def through_a_bag(frame: Frame, frames: int, options: Sequence[str]) -> Figures:
    """An MCAP file of raw images."""
    from articulation_perception.bags.writer import record_frames

    count = min(frames, _MOST_BAG_PIXELS // frame.depth_m.size or 1) + 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.mcap")
        record_frames(path, [frame] * count, rate_hz=30.0)
        return _detect([str(path), *options])


def _detect(arguments: Sequence[str]) -> Figures:
    command = [sys.executable, "-m", "articulation_perception", "detect", "--json", *arguments]
    times_s, memories_mb = [time.perf_counter()], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
        for _ in process.stdout or ():
            times_s.append(time.perf_counter())
            memories_mb.append(peak_memory_mb(process.pid))
    if process.returncode:
        raise ArticulationError("detect failed under the benchmark; its message is above")
    start_s, *frames_s = np.diff(times_s).tolist()
    return {
        "frames": len(frames_s),
        **spread(frames_s),
        "start_to_first_result_s": round(start_s, 2),
        "peak_memory_mb": max(filter(None, memories_mb), default=None),
    }
