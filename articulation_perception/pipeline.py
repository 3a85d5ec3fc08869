"""The one path from a frame to its joints."""

import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from articulation_perception import model_folder
from articulation_perception.arrays import Floats
from articulation_perception.calibration import Calibration
from articulation_perception.contract import Detections
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.geometry.bodies import hang_on_bodies
from articulation_perception.geometry.face import face_box
from articulation_perception.geometry.handle import without_misplaced_handle
from articulation_perception.geometry.joints import MIN_PART_SCORE, measure_joints
from articulation_perception.geometry.mask_only import from_mask_alone
from articulation_perception.geometry.neighbours import steadied
from articulation_perception.geometry.parts import measure_parts
from articulation_perception.geometry.scale import doubted_if_odd
from articulation_perception.geometry.surface import find_surfaces
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt
from articulation_perception.pairs.contract import PairMotions, PartPoints
from articulation_perception.pairs.given import given_graph
from articulation_perception.pairs.indexing import Indexed, index_parts
from articulation_perception.pairs.joints import PairSettings
from articulation_perception.pairs.merging import merged
from articulation_perception.pairs.second_opinion import second_opinion
from articulation_perception.published.design import takes_depth
from articulation_perception.runtime.backends import open_backend
from articulation_perception.sighting import sightings
from articulation_perception.view import NetworkView

DEFAULT_MIN_SCORE = 0.5
PLAUSIBLE_DEPTH_M = (0.02, 40.0)
"""A frame's median depth beyond these is in another unit."""


class Pipeline:
    """Finds parts and their joints. One instance serves one thread at a time."""

    def __init__(
        self,
        model: str | Path = "default",
        threads: int = 0,
        second_opinion: bool = True,
        backend: str = "auto",
    ) -> None:
        """`model` is a shipped model's name or a folder; 0 `threads` takes every core.

        With `second_opinion`, FormNet checks the detector's joints in frames with no segmentation.
        """
        if threads < 0:
            raise InputError(f"threads must be 0 or more, not {threads}")
        loaded = model_folder.load(model)
        self.calibration = loaded.calibration
        self.second_opinion = second_opinion
        self.pair_settings = PairSettings()
        self._has_formnet = loaded.has_formnet
        self._takes_depth = takes_depth(loaded.folder)
        self.stage_times_s: dict[str, float] = {}
        """Of the last frame."""
        self._pair_network_s = 0.0
        self._network, self.backend_reason = open_backend(backend, loaded, threads)

    @property
    def backend(self) -> str:
        return self._network.name

    def detect(self, frame: Frame, min_score: float = DEFAULT_MIN_SCORE) -> Graph:
        if not 0 <= min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {min_score}")
        started = time.perf_counter()
        _check_depth_unit(frame.depth_m)
        view, indexed = NetworkView(frame), self._indexed(frame)
        color_rgb = view.color_rgb()
        depth_m = view.depth_m() if self._takes_depth else None
        prepared = time.perf_counter()
        found = self._network(color_rgb, view.intrinsics, depth_m)
        inferred = time.perf_counter()
        graph = measure(frame, view, found, self.calibration, min_score)
        measured = time.perf_counter()
        self._pair_network_s = 0.0
        if indexed:
            given = given_graph(frame, view, indexed, self._pairs, self.pair_settings)
            graph = merged(frame, given, graph, indexed, self.pair_settings.fuse)
        else:
            graph = doubted_if_odd(graph)
            if self.second_opinion and self._has_formnet:
                graph = second_opinion(
                    frame, graph, self._pairs, self.calibration.second_opinion_below
                )
        self.stage_times_s = {
            "prepare": prepared - started,
            "network": inferred - prepared,
            "geometry": measured - inferred,
            "formnet": time.perf_counter() - measured - self._pair_network_s,
            "pair_network": self._pair_network_s,
        }
        return _doubted_where_faint(graph)

    def _pairs(self, parts: PartPoints) -> PairMotions:
        started = time.perf_counter()
        motions = self._network.pairs(parts)
        self._pair_network_s += time.perf_counter() - started
        return motions

    def _indexed(self, frame: Frame) -> Indexed | None:
        if frame.segmentation and not self._has_formnet:
            raise InputError(
                "this model has no FormNet, which a segmentation needs; add one with train-formnet"
            )
        return index_parts(frame.segmentation, frame) if frame.segmentation else None


def measure(
    frame: Frame, view: NetworkView, found: Detections, calibration: Calibration, min_score: float
) -> Graph:
    """All that follows the network."""
    seen = sightings(found, view, frame.camera, calibration, min_score)
    if seen is None:
        return Graph()
    surfaces = steadied(find_surfaces(frame, seen), seen, frame.camera)
    planes = surfaces.planes
    corners_m = planes.lift(frame.camera.rays(seen.outline_px))
    boxes = face_box(corners_m, planes.normal, seen.unseen_edges)
    parts = measure_parts(frame, seen, planes, boxes)
    joints = measure_joints(frame, seen, surfaces, boxes, parts, calibration)
    for i in np.flatnonzero(seen.mask_only):
        joints[i] = from_mask_alone(joints[i], parts[i], seen.normal[i])
    parts = list(map(without_misplaced_handle, parts, joints))
    return hang_on_bodies(frame, parts, joints, count(len(parts) + 1))


def _doubted_where_faint(graph: Graph) -> Graph:
    """This comes last, since a given part vouches for the detection that coincides with it."""
    joints = (
        joint.doubted(Doubt.PART_UNCLEAR) if part.score < MIN_PART_SCORE else joint
        for part, joint in zip(graph.parts, graph.joints, strict=True)
    )
    return replace(graph, joints=tuple(joints))


def _check_depth_unit(depth_m: Floats) -> None:
    sparse_m = depth_m[:: max(1, depth_m.shape[0] // 48), :: max(1, depth_m.shape[1] // 64)]
    sparse_m = sparse_m[np.isfinite(sparse_m) & (sparse_m > 0)]
    if sparse_m.size and not PLAUSIBLE_DEPTH_M[0] < np.median(sparse_m) < PLAUSIBLE_DEPTH_M[1]:
        raise InputError(
            f"the median depth is {np.median(sparse_m):.4g} m, so depth is in another unit: "
            "floats must be metres, and 16-bit integers millimetres; "
            "--depth-scale, or the node's depth_unit_m, sets another"
        )
