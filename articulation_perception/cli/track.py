"""Track what opens through a sequence folder or a bag.

A sequence folder holds NNNN.color.jpg, NNNN.depth.png, NNNN.pose.txt (4x4, camera to world) and one
camera.json. With poses, views are fused into a map in the world frame, and parts that move are
followed. Without, parts keep their ids and nothing more.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

from articulation_perception.cli import inputs, options, outputs
from articulation_perception.cli.console import say
from articulation_perception.cli.finder import load_finder
from articulation_perception.errors import InputError
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.io.report import graph_record, table
from articulation_perception.io.takes import Source, Take
from articulation_perception.io.urdf import urdf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one line of JSON a frame")
    maps = parser.add_argument_group("the map, of one source with poses")
    for name, about in (
        ("--map", "start from this saved map"),
        ("--save-map", "save the map at the end"),
        ("--urdf", "write the map's URDF at the end"),
    ):
        maps.add_argument(name, type=Path, metavar="FILE", help=about)
    inputs.add_options(parser)
    outputs.add_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from articulation_perception.tracking.tracker import Tracker

    sources = inputs.open_sources(arguments, posed=True)
    tracker_of = cache(lambda source: Tracker(source.fixed_frame))
    results = [path for path in (arguments.save_map, arguments.urdf) if path]
    if (results or arguments.map) and (len(sources) > 1 or not sources[0].fixed_frame):
        raise InputError("--map, --save-map and --urdf need one source, with the camera's poses")
    if arguments.map:
        tracker_of(sources[0]).load(arguments.map)
    latest: dict[Source, Graph] = {}

    with outputs.open_sinks(arguments, sources) as sinks:
        for path in results:
            sinks.reserve(path)
        if arguments.map and not _same_file(arguments.map, arguments.save_map):
            sinks.reserve(arguments.map)
        find = load_finder(arguments)

        def track(take: Take) -> Graph:
            tracker, found = tracker_of(take.source), find(take)
            with naming(take.where):
                graph = tracker.update(found, take.frame, take.stamp_ns, take.T_fixed_optical)
            return graph if take.fixed_frame else take.in_result_frame(graph)

        def process(take: Take) -> None:
            tracker = tracker_of(take.source)
            if take.fixed_frame and take.frame.segmentation is not None:
                # A segmentation is not tracked, so the map needs the picture by itself too.
                plain = replace(take.frame, segmentation=None)
                track(replace(take, shot=replace(take.shot, frame=plain)))
            graph = track(take)
            latest[take.source] = tracker.map if take.fixed_frame else graph
            if arguments.json:
                say(take.json_line(graph_record(graph, take.stamp_ns)))
            sinks.write(take, tracker.in_view, graph)

        status = inputs.for_each_take(sources, process)
        if not arguments.json:
            for source, graph in latest.items():
                where = f"in {source.fixed_frame}" if source.fixed_frame else "in its last frame"
                say(f"{source.path}, {where}\n{table(graph)}\n")
        # A run that read no frame must not replace a good map.
        if latest and arguments.save_map:
            tracker_of(sources[0]).save(arguments.save_map)
        if latest and arguments.urdf:
            text = urdf(tracker_of(sources[0]).map, root_link=sources[0].fixed_frame)
            write_atomically(arguments.urdf, text.encode())
    return status


def _same_file(path: Path, other: Path | None) -> bool:
    return other is not None and path.resolve() == other.resolve()
