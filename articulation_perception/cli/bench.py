"""Measure the time from a frame to its joints, by stage, and the memory used.

Where torch and transformers are installed, the published OpdFormer's trunk is timed in the same
run, on as many threads.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from articulation_perception.cli import options
from articulation_perception.cli.console import report_error, say_figures
from articulation_perception.evaluation import bench_sweeps
from articulation_perception.evaluation.bench import Figures, Work, benchmark, seconds, warm_up
from articulation_perception.evaluation.bench_machine import describe_cpu, usable_cores
from articulation_perception.evaluation.views import resized
from articulation_perception.frame import MAX_SIDE_PX, MIN_SIDE_PX, Frame
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.model_folder import find
from articulation_perception.pairs.tiles import with_given_parts

if TYPE_CHECKING:
    from articulation_perception.evaluation.bench_peer import Peers
    from articulation_perception.pipeline import Pipeline

SECTIONS = ("sizes", "parts", "command", "bag", "node", "exported", "formnet")
_GRAPH_PARTS = 6
_TRUNK = "opdformer_trunk_in_torch"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--frame",
        type=Path,
        default=SAMPLE_FOLDER,
        metavar="FOLDER",
        help="the frame to time, with its parts.png if it has one (default: the sample)",
    )
    parser.add_argument(
        "--size",
        type=size,
        default="640x480",
        metavar="WxH",
        help="the frame is resized to this (default: %(default)s)",
    )
    parser.add_argument(
        "--frames",
        type=options.between(1, 100_000),
        default=100,
        metavar="N",
        help="how many frames to time in each row (default: %(default)s)",
    )
    parser.add_argument(
        "--also",
        nargs="+",
        choices=SECTIONS,
        default=(),
        help="other sizes, numbers of parts, interfaces and peers",
    )
    parser.add_argument(
        "--all", dest="also", action="store_const", const=SECTIONS, help="all those; takes minutes"
    )
    options.add_model_options(parser)


def size(text: str) -> tuple[int, int]:
    width, height = map(options.between(MIN_SIDE_PX, MAX_SIDE_PX), text.lower().split("x"))
    return width, height


def run(arguments: argparse.Namespace) -> int:
    # Left to choose, each runtime would count the cores its own way.
    arguments.threads = arguments.threads or usable_cores()
    machine, given = describe_cpu(), read_frame(arguments.frame)
    frame = resized(given, *arguments.size)
    pipeline = options.load_pipeline(arguments)
    memory_mb = warm_up(pipeline, frame)
    # Before the peers load, whose memory would be counted.
    more = _sweeps(arguments, pipeline, given, frame) | _interfaces(arguments, frame)

    peers = load_peers(arguments.threads, on_gpu=not pipeline.backend.startswith("openvino"))
    rivals = {_TRUNK: peers.trunk()} if peers else {}
    if peers and "exported" in arguments.also:
        rivals["opdformer_trunk_in_openvino"] = peers.exported_trunk()
    figures = benchmark(pipeline, frame, arguments.frames, rivals)
    if peers and "formnet" in arguments.also and find(arguments.model).has_formnet:
        more["six_part_graph"] = _six_parts(pipeline, frame, arguments.frames, peers.formnet_pass())
    trunk = figures.get("peers", {}).get(_TRUNK, {})
    figures |= {
        "peak_memory_mb": memory_mb,
        "peer_device": peers and peers.device,
        "peer_median_ms": trunk.get("median_ms"),
        "speedup": trunk.get("speedup"),
    }
    setting = {"model": arguments.model, "threads": arguments.threads, "backend": pipeline.backend}
    say_figures(setting | machine | figures | more, arguments.json)
    return 0


def load_peers(threads: int, on_gpu: bool) -> "Peers | None":
    try:
        from articulation_perception.evaluation.bench_peer import Peers
    except ImportError as error:
        report_error(f"the peers are left out ({error}); to time them, run: pip install '.[bench]'")
        return None
    return Peers(threads, on_gpu)


def _sweeps(
    arguments: argparse.Namespace, pipeline: "Pipeline", given: Frame, frame: Frame
) -> Figures:
    """From the least memory to the most, since each row gives the peak so far."""
    figures = {}
    if "parts" in arguments.also:
        figures["found_parts"] = bench_sweeps.by_found_parts(pipeline, frame, arguments.frames)
    if "sizes" in arguments.also:
        figures["sizes"] = bench_sweeps.by_size(pipeline, given, arguments.frames)
    if "parts" in arguments.also and find(arguments.model).has_formnet:
        figures["given_parts"] = bench_sweeps.by_given_parts(pipeline, frame, arguments.frames)
    return figures


def _interfaces(arguments: argparse.Namespace, frame: Frame) -> Figures:
    from articulation_perception.evaluation.bench_command import through_a_bag, through_folders

    settings = {name: vars(arguments)[name] for name in ("model", "backend", "threads")}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += ["--no-second-opinion"] * arguments.no_second_opinion
    figures: Figures = {
        name: through(frame, arguments.frames, flags)
        for name, through in (("command", through_folders), ("bag", through_a_bag))
        if name in arguments.also
    }
    if "node" in arguments.also:
        settings["second_opinion"] = not arguments.no_second_opinion
        try:
            from articulation_perception.ros.bench import through_the_node

            figures["node"] = through_the_node(frame, arguments.frames, settings)
        except ImportError as error:
            report_error(f"the node is left out ({error}); source ROS 2, or use ./run exec")
            figures["node"] = None
    return figures


def _six_parts(pipeline: "Pipeline", frame: Frame, frames: int, one_pass: Work) -> Figures:
    """Our whole frame, detector and geometry included, against the published network alone."""
    ours = benchmark(pipeline, with_given_parts(frame, _GRAPH_PARTS), frames)
    passes = _GRAPH_PARTS * (_GRAPH_PARTS - 1)
    one_pass()
    published_ms = 1000 * sum(seconds(one_pass) for _ in range(passes))
    return ours | {
        "published_passes": passes,
        "published_ms": round(published_ms),
        "speedup": round(published_ms / ours["median_ms"], 1),
    }
