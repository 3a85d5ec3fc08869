"""Ids for tracked parts and bodies: never used twice, and clear of those in the user's masks."""

from collections.abc import Mapping
from typing import Any, TypeVar

from articulation_perception.graph import Graph
from articulation_perception.pairs.indexing import MAX_IDS, unused_ids

_Record = TypeVar("_Record")


class Ids:
    def __init__(self) -> None:
        self.last = 0
        self.given: dict[int, None] = {}
        """Those seen lately in segmentations, newest first."""

    def take(self) -> int:
        self.last += 1
        while self.last in self.given:
            self.last += 1
        return self.last

    def avoided(self, graph: Graph) -> Graph:
        """Notes the graph's given ids, and moves its others off all those noted lately."""
        nodes = [(part.id, part.label) for part in graph.parts]
        nodes += [(body.id, body.label) for body in graph.bodies]
        given = [number for number, label in nodes if label is not None]
        given += [label for one in graph.left_out for label in one.labels]
        self.given = dict.fromkeys(list(dict.fromkeys([*given, *self.given]))[: 2 * MAX_IDS])
        free = unused_ids({*self.given, *(number for number, _ in nodes)})
        new = {
            number: next(free) if label is None and number in self.given else number
            for number, label in nodes
        }
        return renamed(graph, new, None)


def renamed(graph: Graph, new: Mapping[int, int], last_seen_ns: int | None) -> Graph:
    """The parts and bodies that have new ids. Bodies that get the same become one."""
    bodies = {new[body.id]: body for body in graph.bodies if body.id in new}
    return changed(
        graph,
        parts=tuple(
            changed(part, id=new[part.id], last_seen_ns=last_seen_ns)
            for part in graph.parts
            if part.id in new
        ),
        joints=tuple(
            changed(joint, parent=new[joint.parent], child=new[joint.child])
            for joint in graph.joints
            if joint.child in new
        ),
        bodies=tuple(changed(body, id=i, last_seen_ns=last_seen_ns) for i, body in bodies.items()),
    )


def changed(record: _Record, **changes: Any) -> _Record:
    """As `dataclasses.replace`, in a fifth of its time."""
    copy = object.__new__(type(record))
    vars(copy).update(vars(record), **changes)
    return copy
