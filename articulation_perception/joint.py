"""How a part moves against its parent. Vectors are in the frame of the graph that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

from articulation_perception.arrays import Floats


class JointType(str, Enum):
    FIXED = "fixed"
    REVOLUTE = "revolute"
    PRISMATIC = "prismatic"


class Doubt(str, Enum):
    """Why an arm should not act on a joint."""

    NO_DEPTH = "no_depth"
    HINGE_OUT_OF_VIEW = "hinge_out_of_view"
    SIDE_UNCLEAR = "side_unclear"
    TYPE_UNCLEAR = "type_unclear"
    IMPRECISE = "imprecise"
    PARENT_UNCLEAR = "parent_unclear"
    PART_UNCLEAR = "part_unclear"


@dataclass(frozen=True, eq=False)
class Joint:
    """A joint, signed so that positive motion opens the child. Every number is finite.

    Positions are radians for a revolute joint and metres for a prismatic one; 0 is closed.
    Each `*_error_*` is a bound that the true error stays under nine times in ten.
    """

    parent: int
    child: int
    type: JointType
    type_probabilities: Mapping[JointType, float]
    axis: Floats
    """Unit vector: the direction of travel, or the hinge line by the right-hand rule."""
    origin_m: Floats
    """The middle of the hinge edge; for a prismatic joint, the middle of the face as it stands."""
    axis_error_rad: float
    origin_error_m: float
    side_probability: float
    """That the hinge is on this edge and no other, or that a sliding door opens this way."""
    swing_known: bool
    """False where the part may as well open the other way, as a closed room door may."""
    position: float
    position_error: float
    lower_limit: float
    upper_limit: float
    """Limits are typical of such parts, not measured."""
    doubts: tuple[Doubt, ...]
    parent_probability: float | None = None
    """That the child hangs on this parent; None where that was not estimated."""
    motion_seen: bool = False
    """The child was seen to move, so type and axis rest on its motion and not only on its looks."""

    @property
    def sureness(self) -> float:
        """That both type and side are right."""
        return self.type_probabilities[self.type] * self.side_probability

    @property
    def actionable(self) -> bool:
        return not self.doubts

    def doubted(self, *doubts: Doubt) -> "Joint":
        return replace(self, doubts=tuple(dict.fromkeys((*self.doubts, *doubts))))
