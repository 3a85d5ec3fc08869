"""TF from a bag, read only as far as it is needed."""

from bisect import bisect_left
from collections import deque
from collections.abc import Collection
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.bags.reader import Bag
from articulation_perception.bags.salvage import Record
from articulation_perception.errors import InputError
from articulation_perception.ros.messages import matrix_of
from articulation_perception.streams.framing import frame_id_of
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.tracking.tracker import JUMP_BACK_NS

# As tf2 has it.
_HISTORY_NS = 10_000_000_000
# How much later than a picture its transforms may have been recorded.
_LATE_NS = 2_000_000_000
_MAX_HISTORY = 20_000


class _Link(NamedTuple):
    time_ns: int
    parent: str
    transform: Any


class BagTransforms:
    def __init__(self, bag: Bag, topics: Collection[str]) -> None:
        self._bag = bag
        static = {name for name in topics if name.endswith("tf_static")}
        self._static_records, self._records = bag.records(static), bag.records({*topics} - static)
        self._static: dict[str, _Link] = {}
        self._changes: deque[tuple[int, str, _Link]] = deque()
        """Static transforms that are yet to replace others, with the times of their recording."""
        self._moving: dict[str, deque[_Link]] = {}
        self._read_to_ns = 0

    def look_up(self, recorded_ns: int, target: str, source: str, stamp: Any) -> Floats:
        """T_target_source at the stamp of a message that was recorded at `recorded_ns`."""
        self._read_to(recorded_ns)
        while True:
            try:
                return self._between(target.lstrip("/"), source, stamp_ns(stamp))
            except InputError as error:
                if self._read_to_ns > recorded_ns + _LATE_NS or not self._read_one():
                    raise InputError(f"no TF from {source!r} to {target!r}: {error}") from error

    def frames_above(self, frame: str, recorded_ns: int) -> list[str]:
        """The frame, its parent and so on, as the seconds after `recorded_ns` have them."""
        self._read_to(recorded_ns + _HISTORY_NS)
        return self._chain(frame)

    def _read_to(self, recorded_ns: int) -> None:
        self._read_static()
        while self._changes and self._changes[0][0] <= recorded_ns:
            _, child, link = self._changes.popleft()
            self._static[child] = link
        while self._read_to_ns < recorded_ns and self._read_one():
            pass

    def _read_static(self) -> None:
        """A frame's first holds from the start, however late it was recorded."""
        latest: dict[str, tuple[str, Any]] = {}
        for record in self._static_records:
            for child, link in self._links(record):
                self._static.setdefault(child, link)
                if latest.get(child) != (value := (link.parent, link.transform)):
                    latest[child] = value
                    self._changes.append((record.time_ns, child, link))

    def _read_one(self) -> bool:
        record = next(self._records, None)
        if record is None:
            return False
        self._read_to_ns = record.time_ns
        for child, link in self._links(record):
            history = self._moving.setdefault(child, deque())
            if history and link.time_ns < history[-1].time_ns - JUMP_BACK_NS:
                history.clear()
            history.insert(_place(history, link.time_ns), link)
            while (
                len(history) > _MAX_HISTORY
                or history[-1].time_ns - history[0].time_ns > _HISTORY_NS
            ):
                history.popleft()
        return True

    def _links(self, record: Record) -> list[tuple[str, _Link]]:
        try:
            transforms = self._bag.decode(record).transforms
        except InputError:
            return []
        return [
            (
                each.child_frame_id.lstrip("/"),
                _Link(stamp_ns(each.header.stamp), frame_id_of(each), each.transform),
            )
            for each in transforms
        ]

    def _chain(self, frame: str) -> list[str]:
        chain: list[str] = []
        while frame not in chain:
            chain.append(frame)
            if frame in self._moving:
                frame = self._moving[frame][-1].parent
            elif frame in self._static:
                frame = self._static[frame].parent
        return chain

    def _between(self, target: str, source: str, time_ns: int) -> Floats:
        chains = self._chain(target), self._chain(source)
        shared = next((frame for frame in chains[1] if frame in chains[0]), None)
        if shared is None:
            above = ", ".join(chains[1][1:]) or "none"
            raise InputError(f"the bag does not join them (frames above {source!r}: {above})")
        T_shared_target, T_shared_source = (
            reduce(
                np.matmul,
                [self._at(child, time_ns) for child in reversed(chain[: chain.index(shared)])],
                np.eye(4),
            )
            for chain in chains
        )
        return np.linalg.inv(T_shared_target) @ T_shared_source

    def _at(self, child: str, time_ns: int) -> Floats:
        """T_parent_child. It interpolates and, like tf2, never extrapolates."""
        if child not in self._moving:
            return _rigid(self._static[child])
        history = self._moving[child]
        if not history[0].time_ns <= time_ns <= history[-1].time_ns:
            side = "begins after" if time_ns < history[0].time_ns else "ends before"
            raise InputError(f"the TF of {child!r} {side} this picture's stamp")
        index = _place(history, time_ns)
        if history[index].time_ns == time_ns:
            return _rigid(history[index])
        before, after = history[index - 1], history[index]
        share = (time_ns - before.time_ns) / (after.time_ns - before.time_ns)
        pose, end = _rigid(before), _rigid(after)
        turn = cv2.Rodrigues(pose[:3, :3].T @ end[:3, :3])[0]
        pose[:3, :3] = pose[:3, :3] @ cv2.Rodrigues(share * turn)[0]
        pose[:3, 3] += share * (end[:3, 3] - pose[:3, 3])
        return pose


def _place(history: deque[_Link], time_ns: int) -> int:
    if not history or history[-1].time_ns < time_ns:
        return len(history)
    return bisect_left(history, time_ns, key=lambda link: link.time_ns)


def _rigid(link: _Link) -> Floats:
    with np.errstate(all="ignore"):
        pose = matrix_of(link.transform)
    if not np.isfinite(pose).all():
        raise InputError(f"a transform under {link.parent!r} is not a rotation and a translation")
    return pose
