"""The pipeline's result."""

from dataclasses import dataclass

from articulation_perception.joint import Joint
from articulation_perception.part import Body, Part
from articulation_perception.segmentation import LeftOut


@dataclass(frozen=True, eq=False)
class Graph:
    """A forest, in the camera's optical frame: each part hangs by one joint on a body or a part.

    Parts come best score first, and `joints[i]` moves `parts[i]`. Parts and bodies share one
    series of ids: those of the segmentation, and then the lowest that are free in this frame.
    """

    parts: tuple[Part, ...] = ()
    joints: tuple[Joint, ...] = ()
    bodies: tuple[Body, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
