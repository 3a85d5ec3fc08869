"""`doctor --gpu`: builds, checks and times each GPU back end on this machine."""

import argparse
from collections.abc import Mapping

from articulation_perception import model_folder
from articulation_perception.cli import options
from articulation_perception.cli.bench import load_peers
from articulation_perception.cli.console import say
from articulation_perception.errors import ArticulationError
from articulation_perception.evaluation.bench import Work, benchmark, warm_up
from articulation_perception.evaluation.bench_machine import usable_cores
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.runtime.backends import GPU_BACKENDS, open_on_gpu
from articulation_perception.runtime.cuda import Gpu
from articulation_perception.runtime.errors import AbsentError

FRAMES = 200


def examine(arguments: argparse.Namespace) -> int:
    """Fails if a back end that is installed or asked for does not work, or if none does."""
    gpu = Gpu()
    say(gpu.identity)
    model = model_folder.load(arguments.model)
    peers = load_peers(arguments.threads or usable_cores(), on_gpu=True)
    rivals = {"trunk": peers.trunk()} if peers and peers.device == "cuda" else {}
    asked = arguments.backend in GPU_BACKENDS
    columns, failed = [], False
    for name in [arguments.backend] if asked else GPU_BACKENDS:
        try:
            columns.append(_column(name, gpu, model, arguments, rivals))
        except ArticulationError as error:
            absent = isinstance(error, AbsentError) and not asked
            say(f"{'absent' if absent else 'FAILED'}  {name}: {error}")
            failed |= not absent
    for row in columns[0] if columns else ():
        say(f"{row:40}" + "".join(f"{column[row]:>20}" for column in columns))
    return 1 if failed or not columns else 0


def _column(
    name: str,
    gpu: Gpu,
    model: model_folder.Model,
    arguments: argparse.Namespace,
    rivals: Mapping[str, Work],
) -> dict[str, object]:
    parity, about = open_on_gpu(name, gpu, model)[1:]
    say(f"ok      {name}: {about}")
    frame, before_mb = read_frame(SAMPLE_FOLDER), gpu.used_memory_mb()
    pipeline = options.load_pipeline(argparse.Namespace(**vars(arguments) | {"backend": name}))
    warm_up(pipeline, frame)
    memory_mb = gpu.used_memory_mb() - before_mb
    figures = benchmark(pipeline, frame, FRAMES, rivals)
    peer = figures.get("peers", {}).get("trunk", {})
    return {
        "": pipeline.backend,
        "outlines against the CPU's, px": f"{parity.outline_px:.3f}",
        "worst output": parity.worst_output,
        "  its error, of its tolerance": f"{parity.share_of_tolerance:.0%}",
        "joints in the sample": figures["joints"],
        "frame to joints, median ms": figures["median_ms"],
        "  99th percentile": figures["p99_ms"],
        **{f"  {stage}": time_ms for stage, time_ms in figures["stage_median_ms"].items()},
        "published OpdFormer trunk, median ms": peer.get("median_ms", "-"),
        "  over ours": peer.get("speedup", "-"),
        "GPU memory added, MB": memory_mb,
    }
