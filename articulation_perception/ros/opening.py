"""The service that plans how a gripper opens or closes a part."""

from dataclasses import dataclass

from geometry_msgs.msg import Pose
from rclpy.node import Node
from std_msgs.msg import Header

from articulation_perception.arrays import Floats
from articulation_perception.graph import Graph
from articulation_perception.planning.opening import (
    Effort,
    Opening,
    Reason,
    Refusal,
    find_part,
    plan_opening,
    plan_probe,
)
from articulation_perception.planning.tool import AXES, MAX_REACH_M, Tool
from articulation_perception.ros.messages import box_message, pose_message
from articulation_perception.ros.parameters import declare_settings
from articulation_perception.srv import PlanOpening
from articulation_perception.streams.pairing import stamp_ns
from articulation_perception.streams.settings import Checked, setting

_SWINGS = {"": None, Effort.PULL.value: Effort.PULL, Effort.PUSH.value: Effort.PUSH}


@dataclass(frozen=True)
class OpeningSettings(Checked):
    tool_axes: str = setting(
        "z y",
        "Two axes of the tool's link: from wrist to fingertips, and that the fingers close along.",
        choices=tuple(f"{a} {b}" for a in AXES for b in AXES if a[-1] != b[-1]),
    )
    tool_offset_m: float = setting(
        Tool.offset_m, "From the tool's link to between its fingers.", limits=(0, MAX_REACH_M)
    )
    tool_clearance_m: float = setting(
        Tool.clearance_m, "From the grasp back to the pre-grasp.", limits=(0, MAX_REACH_M)
    )
    plan_max_age_s: float = setting(
        10.0, "No path is planned for a part unseen for longer.", limits=(0, 1e9)
    )

    @property
    def tool(self) -> Tool:
        approach, closing = self.tool_axes.split()
        return Tool(approach, closing, self.tool_offset_m, self.tool_clearance_m)


@dataclass(frozen=True, eq=False)
class _Result:
    header: Header
    graph: Graph
    published_ns: int


class OpeningService:
    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        # Results with a segmentation and without have ids of their own.
        self._latest = dict.fromkeys((False, True), _Result(Header(), Graph(), 0))
        self._settings = declare_settings(node, self._change, OpeningSettings)
        node.create_service(PlanOpening, "~/plan_opening", self._serve)

    def update(self, header: Header, graph: Graph, segmented: bool = False) -> None:
        """Any thread may call it."""
        self._latest[segmented] = _Result(header, graph, self._clock.now().nanoseconds)

    def _change(self, settings: OpeningSettings) -> None:
        self._settings = settings

    def _serve(
        self, request: PlanOpening.Request, response: PlanOpening.Response
    ) -> PlanOpening.Response:
        latest, settings = self._latest[request.segmented], self._settings
        response.header = latest.header
        try:
            part, _ = find_part(latest.graph, request.part)
            response.may_be_latched = bool(part.room_door)
            if part.last_seen_ns == 0 and stamp_ns(latest.header.stamp):
                problem = f"part {part.id} was not seen since its map was loaded or time went back"
                raise Refusal(Reason.STALE, problem)
            age_s, most_s = self._age_s(latest, part.last_seen_ns), settings.plan_max_age_s
            if age_s > most_s:
                problem = f"part {part.id} was last seen {age_s:.1f} s ago, over {most_s:g} s"
                raise Refusal(Reason.STALE, problem)
            opening = _plan(latest.graph, request, settings.tool)
        except Refusal as refusal:
            response.reason, response.message = refusal.reason.value, str(refusal)
        else:
            _fill(response, opening)
        return response

    def _age_s(self, latest: _Result, last_seen_ns: int | None) -> float:
        """By the camera's clock up to the result and by ours since, as the two may differ."""
        unseen_ns = 0 if last_seen_ns is None else stamp_ns(latest.header.stamp) - last_seen_ns
        return (unseen_ns + abs(self._clock.now().nanoseconds - latest.published_ns)) / 1e9


def pose_of(matrix: Floats) -> Pose:
    return pose_message(matrix[:3, 3], matrix[:3, :3])


def _plan(graph: Graph, request: PlanOpening.Request, tool: Tool) -> Opening:
    if request.swing not in _SWINGS:
        problem = f"swing must be pull, push or empty, not {request.swing!r}"
        raise Refusal(Reason.BAD_REQUEST, problem)
    swing = _SWINGS[request.swing]
    if request.probe:
        return plan_probe(graph, request.part, tool, flip=request.flip, swing=swing)
    target = None if request.open_fully else request.target
    return plan_opening(graph, request.part, target, tool, flip=request.flip, swing=swing)


def _fill(response: PlanOpening.Response, opening: Opening) -> None:
    response.success = True
    response.pregrasp, response.retreat = pose_of(opening.pregrasp), pose_of(opening.retreat)
    response.waypoints = list(map(pose_of, opening.waypoints))
    response.grasp = pose_of(opening.grasp)
    response.positions = opening.positions.tolist()
    response.effort = opening.effort.value
    response.swept = box_message(opening.swept)
    response.past_limit = bool(opening.past_limit)
