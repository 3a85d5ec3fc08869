"""Keeps the detector's ids clear of the user's, in frames that have no segmentation too."""

from dataclasses import replace

from articulation_perception.graph import Graph
from articulation_perception.pairs.indexing import MAX_IDS, unused_ids


class GivenIds:
    def __init__(self) -> None:
        self._recent: dict[int, None] = {}

    def avoided(self, graph: Graph) -> Graph:
        """Notes the graph's given ids, and moves its others off all those noted lately."""
        nodes = [(part.id, part.label) for part in graph.parts]
        nodes += [(body.id, body.label) for body in graph.bodies]
        given = [number for number, label in nodes if label is not None]
        given += [label for one in graph.left_out for label in one.labels]
        newest_first = list(dict.fromkeys([*given, *self._recent]))
        self._recent = dict.fromkeys(newest_first[: 2 * MAX_IDS])
        free = unused_ids({*self._recent, *(number for number, _ in nodes)})
        new = {
            number: next(free) if label is None and number in self._recent else number
            for number, label in nodes
        }
        return replace(
            graph,
            parts=tuple(replace(part, id=new[part.id]) for part in graph.parts),
            joints=tuple(
                replace(j, parent=new[j.parent], child=new[j.child]) for j in graph.joints
            ),
            bodies=tuple(replace(body, id=new[body.id]) for body in graph.bodies),
        )
