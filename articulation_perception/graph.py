"""The pipeline's result."""

from dataclasses import dataclass

from articulation_perception.joint import Joint
from articulation_perception.part import Body, Part


@dataclass(frozen=True, eq=False)
class Graph:
    """A forest, in the camera's optical frame: each part hangs on a body by one joint.

    Parts come best score first, and `joints[i]` moves `parts[i]`. Parts and bodies share one
    series of ids, which starts at 1 in every frame.
    """

    parts: tuple[Part, ...] = ()
    joints: tuple[Joint, ...] = ()
    bodies: tuple[Body, ...] = ()
