"""How a robot's gripper is mounted on the link that follows a path."""

from dataclasses import dataclass

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.planning.poses import rigid

AXES = {
    f"{sign}{name}": factor * axis
    for name, axis in zip("xyz", np.eye(3), strict=True)
    for sign, factor in (("", 1.0), ("-", -1.0))
}
MAX_REACH_M = 1.0


@dataclass(frozen=True)
class Tool:
    approach_axis: str = "z"
    """The link's axis that points from the wrist to the fingertips."""
    closing_axis: str = "y"
    """The link's axis along which the fingers close."""
    offset_m: float = 0.0
    """From the link's origin, along the approach axis, to the point between the fingers."""
    clearance_m: float = 0.1
    """How far the gripper stands back before it grasps and after it lets go."""

    def __post_init__(self) -> None:
        for name in ("approach_axis", "closing_axis"):
            if (axis := getattr(self, name)) not in AXES:
                raise InputError(f"{name} must be one of {', '.join(AXES)}, not {axis!r}")
        if AXES[self.approach_axis] @ AXES[self.closing_axis]:
            raise InputError(
                f"approach_axis and closing_axis both lie along {self.approach_axis[-1]}"
            )
        for name in ("offset_m", "clearance_m"):
            if not 0 <= (length_m := getattr(self, name)) <= MAX_REACH_M:
                raise InputError(f"{name} must be from 0 to {MAX_REACH_M:g} m, not {length_m}")

    def on_handle(self, flip: bool, back_m: float = 0.0) -> Floats:
        """T_handle_link, with the fingers across the grip. `flip` rolls it by half a turn."""
        approach = AXES[self.approach_axis]
        closing = AXES[self.closing_axis] * (-1 if flip else 1)
        R_handle_link = np.array([np.cross(closing, approach), closing, approach])
        return rigid(R_handle_link, np.array([0, 0, -self.offset_m - back_m]))
