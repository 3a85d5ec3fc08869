"""Parts and bodies as a planner's obstacles, and what has changed among them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import GRIP_THICKNESS_M, Part, PartClass
from articulation_perception.planning.poses import handle_pose, joint_axes, rigid

PREFIX = "articulation_"
TOLERANCE_M = 0.002
"""A planner rebuilds its collision world for each change, so smaller ones are not worth sending."""


@dataclass(frozen=True, eq=False)
class Obstacle:
    pose: Floats
    """(4, 4), of the part's or body's box. Boxes and subframes are relative to it."""
    boxes: list[tuple[Floats, Floats]]
    """Each box's pose and size."""
    subframes: dict[str, Floats] = field(default_factory=dict)

    def resembles(self, other: "Obstacle") -> bool:
        if len(self.boxes) != len(other.boxes) or self.subframes.keys() != other.subframes.keys():
            return False
        return bool(np.abs(self._numbers() - other._numbers()).max() <= TOLERANCE_M)

    def _numbers(self) -> Floats:
        """A rotation's entries count as the metres by which it moves a point 1 m away."""
        arrays = [self.pose, *self.subframes.values(), *(a for box in self.boxes for a in box)]
        return np.concatenate([array.ravel() for array in arrays])


def part_name(part_id: int) -> str:
    return f"{PREFIX}part_{part_id}"


def body_name(body_id: int) -> str:
    return f"{PREFIX}body_{body_id}"


def is_ours(name: str) -> bool:
    return name.rstrip("-0123456789") in (part_name(0)[:-1], body_name(0)[:-1])


def obstacles(graph: Graph, T_world_graph: Floats) -> dict[str, Obstacle]:
    pairs = list(zip(graph.parts, graph.joints, strict=True))
    # A room door's body fills the doorway, through which the door and the robot must pass.
    doorways = {joint.parent for part, joint in pairs if part.room_door}
    doorways -= {joint.parent for part, joint in pairs if not part.room_door}
    found = {
        body_name(body.id): Obstacle(
            T_world_graph @ rigid(body.box.rotation, body.box.center_m),
            [(np.eye(4), body.box.size_m)],
        )
        for body in graph.bodies
        if body.id not in doorways
    }
    for part, joint in pairs:
        found[part_name(part.id)] = _of_part(part, joint, T_world_graph)
    return found


def changes(
    wanted: Mapping[str, Obstacle], sent: Mapping[str, Obstacle], present: set[str]
) -> tuple[dict[str, Obstacle], list[str]]:
    """What to add or replace, and what to remove, in a scene that holds the objects `present`."""
    added = {
        name: obstacle
        for name, obstacle in wanted.items()
        if name not in present or name not in sent or not obstacle.resembles(sent[name])
    }
    return added, sorted(filter(is_ours, present - wanted.keys()))


def neighbours(graph: Graph, joint: Joint) -> list[str]:
    """What a part may touch as it moves: its parent, its siblings and its own children."""
    family = [one.child for one in graph.joints if one.parent in (joint.parent, joint.child)]
    on_body = any(body.id == joint.parent for body in graph.bodies)
    return [(body_name if on_body else part_name)(joint.parent), *map(part_name, family)]


def _of_part(part: Part, joint: Joint, T_world_graph: Floats) -> Obstacle:
    size_m, T_graph_part = part.box.size_m, rigid(part.box.rotation, part.box.center_m)
    T_part_graph = np.linalg.inv(T_graph_part)
    boxes: list[tuple[Floats, Floats]] = [(np.eye(4), size_m)]
    subframes = {}
    if handle := part.handle:
        subframes["handle"] = T_part_graph @ handle_pose(handle, part.box)
        # From the front of the grip back to the face, to take in its posts.
        reach_m = handle.standoff_m + GRIP_THICKNESS_M / 2
        T_handle_box = rigid(np.eye(3), np.array([0, 0, handle.standoff_m - reach_m / 2]))
        grip_m = np.array([handle.length_m, GRIP_THICKNESS_M, reach_m])
        boxes.append((subframes["handle"] @ T_handle_box, grip_m))
    if joint.actionable and joint.type is not JointType.FIXED:
        subframes["hinge"] = T_part_graph @ rigid(joint_axes(joint.axis, part.box), joint.origin_m)
    drawer = part.part_class is PartClass.DRAWER and joint.type is JointType.PRISMATIC
    if drawer and joint.position > size_m[2]:
        behind_m = np.array([0, 0, -(size_m[2] + joint.position) / 2])
        boxes.append((rigid(np.eye(3), behind_m), np.r_[size_m[:2], joint.position]))
    return Obstacle(T_world_graph @ T_graph_part, boxes, subframes)
