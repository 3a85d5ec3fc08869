"""Notices depth in a wrong unit from the sizes that it gives to doors and drawers.

Depth alone cannot tell: a room that is ten times too near looks like a close-up.
"""

from dataclasses import replace

import numpy as np

from articulation_perception.geometry.neighbours import TRUSTED_SCORE
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt
from articulation_perception.part import PartClass

# Of the median long side in a frame. Lids have no usual size.
PLAUSIBLE_SIDE_M = (0.15, 2.5)


def odd_size_m(graph: Graph) -> float | None:
    """The typical length of the detector's doors and drawers, if no furniture has such."""
    parts = [
        part
        for part, joint in zip(graph.parts, graph.joints, strict=True)
        if part.part_class in (PartClass.DOOR, PartClass.DRAWER)
        and part.score >= TRUSTED_SCORE
        and part.label is None
        and Doubt.NO_DEPTH not in joint.doubts
    ]
    if not parts:
        return None
    side_m = float(np.median([part.box.size_m.max() for part in parts]))
    # Parts that the picture cuts off may be as small as they like.
    small = side_m < PLAUSIBLE_SIDE_M[0] and not all(part.cut_off for part in parts)
    return side_m if small or side_m > PLAUSIBLE_SIDE_M[1] else None


def doubted_if_odd(graph: Graph) -> Graph:
    """One wrong unit spoils every joint of the frame."""
    if odd_size_m(graph) is None:
        return graph
    joints = (
        replace(joint, doubts=tuple(dict.fromkeys((*joint.doubts, Doubt.IMPRECISE))))
        for joint in graph.joints
    )
    return replace(graph, joints=tuple(joints))
