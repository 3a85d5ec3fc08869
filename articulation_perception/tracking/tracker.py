"""The tracker that the node, the command line and users' programs share."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.geometry.pose import made_rigid
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt
from articulation_perception.streams.axes import rotated
from articulation_perception.tracking.carrying import Carrier
from articulation_perception.tracking.ids import Ids, renamed
from articulation_perception.tracking.map_file import SavedMap, read_map, write_map
from articulation_perception.tracking.part_map import PartMap
from articulation_perception.tracking.tracks import Tracks, no_tracks
from articulation_perception.tracking.viewpoint import Viewpoint
from articulation_perception.tracking.views import views_of

JUMP_BACK_NS = 500_000_000

_UNMOVED = np.eye(3), np.zeros(3)


class Tracker:
    """Gives a pipeline's results ids that last. One instance serves one thread at a time.

    With a `fixed_frame`, it fuses them into a map of parts in that frame and follows their motion.
    """

    _carrier: Carrier
    _map: PartMap
    _time_ns: int | None

    def __init__(self, fixed_frame: str = "") -> None:
        self.fixed_frame = fixed_frame
        self._ids = Ids()
        self._found, self._names = Graph(), dict[int, int]()
        self._start(no_tracks())

    @property
    def map(self) -> Graph:
        """Every part that is known in the fixed frame."""
        return self._map.graph()

    @property
    def in_view(self) -> Graph:
        """Of the last frame's own parts, those in its result, with their ids there. For drawing."""
        return renamed(self._found, self._names, self._time_ns) if self._names else self._found

    def update(
        self, found: Graph, frame: Frame, time_ns: int, T_fixed_camera: Floats | None = None
    ) -> Graph:
        """`found` is the pipeline's result for the frame, and the pose is its optical frame's.

        Gives the whole map, or without a fixed frame this frame's parts. A frame with a
        segmentation is not tracked: it keeps its own ids, and is only put into the fixed frame.
        """
        pose = self._pose(T_fixed_camera)
        if frame.segmentation is not None:
            self._found, self._names = self._ids.avoided(found), {}
            self._carrier.forget(list(self._ids.given))
            self._map.give_way(list(self._ids.given))
            return rotated(self._found, *pose)
        if self._time_ns is not None and time_ns < self._time_ns - JUMP_BACK_NS:
            # The room is the same after a loop or a clock's step, but no part's age is known.
            self._start(self._map.tracks)
            self._map.start_at(0)
        elif self._time_ns is None:
            self._map.start_at(time_ns)
        self._time_ns = time_ns
        if not self.fixed_frame:
            names = self._carrier.update(found, frame.camera)
            self._found, self._names = renamed(found, names, time_ns), {}
            return self._found
        # A guess from colour is too rough to say where in the room a part is.
        measured = [i for i, joint in enumerate(found.joints) if Doubt.NO_DEPTH not in joint.doubts]
        parts = tuple(found.parts[i] for i in measured)
        joints = tuple(found.joints[i] for i in measured)
        viewpoint = Viewpoint(frame, *pose)
        views = views_of(replace(found, parts=parts, joints=joints), viewpoint)
        self._names = self._map.update(views, viewpoint, time_ns)
        self._found = found if self._names else Graph()
        return self.map

    def clear(self) -> None:
        """Forgets every part. Their ids are not used again."""
        self._start(no_tracks())

    def save(self, path: Path | str) -> None:
        """Writes the whole map, or leaves the file as it was."""
        if not self.fixed_frame:
            raise InputError("there is no map without a fixed frame")
        tracks = self._map.tracks
        named = tracks[tracks.presence.id > 0]
        write_map(Path(path), SavedMap(self.fixed_frame, self._ids.last, named))

    def load(self, path: Path | str) -> None:
        """Takes a saved map in place of its own. A bad file changes nothing."""
        saved = read_map(Path(path))
        if saved.fixed_frame != self.fixed_frame:
            raise InputError(
                f"{path}: the map is in the frame {saved.fixed_frame!r:.80}, "
                f"not in {self.fixed_frame!r}"
            )
        self._ids.last = max(self._ids.last, saved.last_id)
        self._start(saved.tracks)

    def _start(self, tracks: Tracks) -> None:
        self._time_ns = None
        self._carrier = Carrier(self._ids)
        self._map = PartMap(self._ids, tracks)

    def _pose(self, T_fixed_camera: Floats | None) -> tuple[Floats, Floats]:
        if T_fixed_camera is None:
            if self.fixed_frame:
                raise InputError(f"the camera's pose in {self.fixed_frame!r} is needed")
            return _UNMOVED
        if not self.fixed_frame:
            raise InputError("a pose was given, but the tracker has no fixed frame")
        pose = made_rigid(T_fixed_camera)
        return pose[:3, :3], pose[:3, 3]
