"""Notices depth in a wrong unit from the sizes that it gives to doors and drawers.

Depth alone cannot tell: a room that is ten times too near looks like a close-up.
"""

from dataclasses import replace
from statistics import median

from articulation_perception.frame import Frame
from articulation_perception.geometry.neighbours import TRUSTED_SCORE
from articulation_perception.geometry.plane import MAX_DEPTH_M
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt
from articulation_perception.part import Part, PartClass

# The greatest are a freezer's drawer and a wardrobe's sliding door. Lids have no usual size.
_AREAS_M2 = {PartClass.DRAWER: (0.008, 0.6), PartClass.DOOR: (0.012, 2.4)}
_ROOM_DOOR_AREAS_M2 = (0.05, 3.5)


def odd_size(graph: Graph) -> str:
    """`large` or `small` if no furniture has the detector's typical door or drawer; else empty."""
    parts = [
        part
        for part, joint in zip(graph.parts, graph.joints, strict=True)
        if part.part_class in _AREAS_M2
        and part.score >= TRUSTED_SCORE
        and part.label is None
        and Doubt.NO_DEPTH not in joint.doubts
    ]
    if not parts:
        return ""
    of_least, of_greatest = map(median, zip(*map(_area_ratios, parts), strict=True))
    if of_greatest > 1:
        return "large"
    # Parts that the picture cuts off may be as small as they like.
    return "small" if of_least < 1 and not all(part.cut_off for part in parts) else ""


def doubted_if_odd(graph: Graph) -> Graph:
    """One wrong unit spoils every joint of the frame."""
    if not odd_size(graph):
        return graph
    return replace(graph, joints=tuple(joint.doubted(Doubt.IMPRECISE) for joint in graph.joints))


def unit_cautions(frame: Frame, found: Graph, remedy: str) -> list[str]:
    """For the user, if anything hints at a wrong unit."""
    sparse_m = frame.depth_m[::16, ::16]
    if size := odd_size(found):
        sign = f"doors and drawers measure far too {size}"
    elif 2 * (sparse_m > MAX_DEPTH_M).sum() > (sparse_m > 0).sum():
        sign = f"most of the depth is beyond {MAX_DEPTH_M:.0f} m"
    else:
        return []
    return [f"{sign}; if depth is in another unit, {remedy}"]


def _area_ratios(part: Part) -> tuple[float, float]:
    """The face's area over the least and over the greatest of its kind."""
    assert part.part_class
    least_m2, greatest_m2 = _ROOM_DOOR_AREAS_M2 if part.room_door else _AREAS_M2[part.part_class]
    width_m, height_m, _ = part.box.size_m.tolist()
    return width_m * height_m / least_m2, width_m * height_m / greatest_m2
