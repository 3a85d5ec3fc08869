"""The path on which a gripper opens or closes a part."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import ArticulationError
from articulation_perception.graph import Graph
from articulation_perception.joint import Doubt, Joint, JointType
from articulation_perception.part import Box, Handle, Part
from articulation_perception.planning.poses import handle_pose, joint_axes, motions
from articulation_perception.planning.tool import Tool

STEP_M = 0.01
STEP_RAD = math.radians(2)
MAX_POSITION = {JointType.REVOLUTE: math.pi, JointType.PRISMATIC: 2.0}
PROBE_SHARE, PROBE_RANGE_M = 0.35, (0.06, 0.2)
"""Of the face's mean side: that turns a door by about 20 degrees."""
_SETTLED_BY_MOTION = (Doubt.SIDE_UNCLEAR, Doubt.TYPE_UNCLEAR, Doubt.PART_UNCLEAR)
_SIDEWAYS = 0.5
"""A grip whose motion has a smaller share along the approach is neither pulled nor pushed."""
_PLAIN_TOOL = Tool()
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


class Effort(str, Enum):
    PULL = "pull"
    PUSH = "push"
    SLIDE = "slide"


class Reason(str, Enum):
    UNKNOWN_PART = "unknown_part"
    STALE = "stale"
    NOT_ACTIONABLE = "not_actionable"
    NO_HANDLE = "no_handle"
    SWING_UNKNOWN = "swing_unknown"
    BAD_REQUEST = "bad_request"


class Refusal(ArticulationError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Opening:
    """Poses are those of the tool's link, (4, 4), in the frame of the graph."""

    pregrasp: Floats
    waypoints: Floats
    """(n, 4, 4), from the grasp to the target, at most STEP_M and STEP_RAD apart."""
    retreat: Floats
    positions: Floats
    """The joint's position at each waypoint; for a probe, the metres pulled."""
    effort: Effort
    swept: Box
    """Holds the panel and its handle all the way, with the joint's error as a margin."""
    past_limit: bool
    """The target is beyond what is typical of such parts, so the part may stop before it."""
    may_be_latched: bool

    @property
    def grasp(self) -> Floats:
        return self.waypoints[0]


def plan_opening(
    graph: Graph,
    part_id: int,
    target: float | None = None,
    tool: Tool = _PLAIN_TOOL,
    *,
    flip: bool = False,
    swing: Effort | None = None,
) -> Opening:
    """Plans the way to the joint position `target`, by default the upper limit, or raises Refusal.

    `swing` says how a part opens whose swing is unknown.
    """
    part, joint = find_part(graph, part_id)
    handle = _handle_to_act_on(part, joint)
    joint = _with_known_swing(joint, handle_pose(handle, part.box), swing)
    target = joint.upper_limit if target is None else target
    _check_target(joint, target)
    return _along(part, handle, joint, target, tool, flip)


def plan_probe(
    graph: Graph,
    part_id: int,
    tool: Tool = _PLAIN_TOOL,
    *,
    flip: bool = False,
    swing: Effort | None = None,
) -> Opening:
    """A short pull straight out of the face, for a compliant arm, while the tracker watches.

    A drawer starts that way, and so does a door on any of its edges. So this needs neither the
    joint's type nor its side, and the motion then shows both.
    """
    part, joint = find_part(graph, part_id)
    handle = _handle_to_act_on(part, joint, _SETTLED_BY_MOTION)
    T_graph_handle = handle_pose(handle, part.box)
    if part.room_door and not joint.swing_known and swing is not Effort.PULL:
        problem = f"part {part_id} may open either way; a probe needs the swing pull"
        raise Refusal(Reason.SWING_UNKNOWN, problem)
    effort = _effort(_velocity(joint, handle.position_m), T_graph_handle)
    # Beside a hinge that was guessed on the wrong edge, a handle only seems to move sideways.
    edge_unclear = joint.type is JointType.REVOLUTE and Doubt.SIDE_UNCLEAR in joint.doubts
    slides = effort is Effort.SLIDE and not edge_unclear and Doubt.TYPE_UNCLEAR not in joint.doubts
    swing_sure = joint.swing_known and {*joint.doubts} <= {Doubt.PART_UNCLEAR}
    if slides or (effort is Effort.PUSH and swing_sure):
        raise Refusal(
            Reason.NOT_ACTIONABLE, f"part {part_id} opens by a {effort.value}, not a pull"
        )
    outward = -T_graph_handle[:3, 2]
    length_m = float(np.clip(PROBE_SHARE * math.sqrt(part.box.size_m[:2].prod()), *PROBE_RANGE_M))
    slide = replace(joint, type=JointType.PRISMATIC, axis=outward, position=0.0, upper_limit=np.inf)
    # With the handle in a door's middle, its free edge goes twice as far.
    swept = _along(part, handle, slide, 2 * length_m, tool, flip).swept
    probe = _along(part, handle, slide, length_m, tool, flip)
    return replace(probe, swept=swept, past_limit=joint.position >= joint.upper_limit)


def find_part(graph: Graph, part_id: int) -> tuple[Part, Joint]:
    for part, joint in zip(graph.parts, graph.joints, strict=True):
        if part.id == part_id:
            return part, joint
    raise Refusal(Reason.UNKNOWN_PART, f"none of the {len(graph.parts)} parts has the id {part_id}")


def _along(
    part: Part, handle: Handle, joint: Joint, target: float, tool: Tool, flip: bool
) -> Opening:
    T_graph_handle = handle_pose(handle, part.box)
    travel, velocity = target - joint.position, _velocity(joint, handle.position_m)
    steps = abs(travel) * (float(np.linalg.norm(velocity)) + _swing_of_link(joint, tool)) / STEP_M
    if joint.type is JointType.REVOLUTE:
        steps = max(steps, abs(travel) / STEP_RAD)
    travels = np.linspace(0, travel, math.ceil(steps) + 1)
    moved = motions(joint.type, joint.axis, joint.origin_m, travels)
    handles, apart = moved @ T_graph_handle, tool.on_handle(flip, tool.clearance_m)
    return Opening(
        pregrasp=handles[0] @ apart,
        waypoints=handles @ tool.on_handle(flip),
        retreat=handles[-1] @ apart,
        positions=joint.position + travels,
        effort=_effort(velocity if travel >= 0 else -velocity, T_graph_handle),
        swept=_swept(part.box, handle, joint, moved),
        past_limit=target > joint.upper_limit,
        may_be_latched=part.room_door,
    )


def _handle_to_act_on(part: Part, joint: Joint, tolerated: tuple[Doubt, ...] = ()) -> Handle:
    doubts = [doubt.value for doubt in joint.doubts if doubt not in tolerated]
    if doubts or joint.type is JointType.FIXED:
        why = ", ".join(doubts) or "its joint is fixed"
        raise Refusal(Reason.NOT_ACTIONABLE, f"part {part.id} is not actionable: {why}")
    if part.handle is None:
        raise Refusal(Reason.NO_HANDLE, f"no handle was seen on part {part.id}")
    return part.handle


def _with_known_swing(joint: Joint, T_graph_handle: Floats, swing: Effort | None) -> Joint:
    if joint.swing_known:
        return joint
    guess = _effort(_velocity(joint, T_graph_handle[:3, 3]), T_graph_handle)
    # Reversing the axis of a part that stands open would make nonsense of its position.
    closed = joint.position <= joint.position_error
    problem = f"part {joint.child} may open either way"
    if swing is None:
        raise Refusal(Reason.SWING_UNKNOWN, f"{problem}; give the swing, pull or push")
    if Effort.SLIDE in (guess, swing) or not (closed or swing is guess):
        problem += f", and a {swing.value} does not fit how it stands"
        raise Refusal(Reason.SWING_UNKNOWN, problem)
    return joint if swing is guess else replace(joint, axis=-joint.axis)


def _check_target(joint: Joint, target: float) -> None:
    most = max(MAX_POSITION[joint.type], joint.upper_limit)
    if not joint.lower_limit <= target <= most:
        unit = "radians" if joint.type is JointType.REVOLUTE else "metres"
        raise Refusal(
            Reason.BAD_REQUEST,
            f"the target must be from {joint.lower_limit:.3g} to {most:.3g} {unit}, not {target}",
        )


def _velocity(joint: Joint, point_m: Floats) -> Floats:
    """Of a point of the part, in metres for each unit of opening."""
    if joint.type is JointType.PRISMATIC:
        return joint.axis
    return np.cross(joint.axis, point_m - joint.origin_m)


def _swing_of_link(joint: Joint, tool: Tool) -> float:
    """The most by which the link's arc is wider than the grip's."""
    return tool.offset_m if joint.type is JointType.REVOLUTE else 0.0


def _effort(velocity: Floats, T_graph_handle: Floats) -> Effort:
    inward = velocity @ T_graph_handle[:3, 2]
    if abs(inward) < _SIDEWAYS * np.linalg.norm(velocity):
        return Effort.SLIDE
    return Effort.PUSH if inward > 0 else Effort.PULL


def _swept(panel: Box, handle: Handle, joint: Joint, moved: Floats) -> Box:
    corners_m = panel.center_m + (_CORNERS * panel.size_m) @ panel.rotation.T
    grip_m = handle.position_m + np.outer([-0.5, 0.5], handle.direction) * handle.length_m
    points_m = np.vstack([corners_m, grip_m]) @ moved[:, :3, :3].transpose(0, 2, 1)
    rotation = joint_axes(joint.axis, panel)
    points_m = (points_m + moved[:, None, :3, 3]).reshape(-1, 3) @ rotation
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    margin_m = STEP_M + joint.origin_error_m
    return Box(rotation @ (low_m + high_m) / 2, rotation, high_m - low_m + 2 * margin_m)
