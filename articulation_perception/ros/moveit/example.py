"""An example to copy: asks MoveIt for an arm's path that opens one part."""

from dataclasses import dataclass
from threading import Event

import numpy as np
from geometry_msgs.msg import Pose
from moveit_msgs.msg import AttachedCollisionObject, RobotState, RobotTrajectory
from moveit_msgs.srv import GetCartesianPath
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.planning.obstacles import neighbours, obstacles, part_name
from articulation_perception.planning.opening import STEP_M, find_part
from articulation_perception.planning.poses import rigid
from articulation_perception.ros.messages import graph_from_message, rotation_of, xyz
from articulation_perception.ros.moveit.client import Client, ClientSettings, MoveItError
from articulation_perception.ros.moveit.messages import collision_object
from articulation_perception.ros.moveit.motion import allowed_collisions, execute
from articulation_perception.ros.opening import pose_of
from articulation_perception.ros.parameters import declare_settings
from articulation_perception.srv import PlanOpening
from articulation_perception.streams.settings import setting

OCTOMAP = "<octomap>"
HELD = "articulation_held"
JUMP_THRESHOLD = 5.0


@dataclass(frozen=True)
class ExampleSettings(ClientSettings):
    group: str = setting("", "The arm's planning group.", fixed=True)
    link: str = setting("", "The tool's link, which follows the path.", fixed=True)
    touch_links: str = setting("", "Other links that may touch the part, by spaces.", fixed=True)
    part: int = setting(-1, "The part's id; -1 takes the first that can be opened.", fixed=True)
    target: float = setting(-1.0, "Radians or metres; -1 opens it fully.", fixed=True)
    swing: str = setting("", "How a room door opens.", choices=("", "pull", "push"), fixed=True)
    flip: bool = setting(False, "Roll the gripper by half a turn.", fixed=True)
    execute: bool = setting(False, "Move the robot.", fixed=True)
    speed: float = setting(0.1, "The share of the arm's full speed.", limits=(0.01, 1), fixed=True)


def main(stop: Event) -> None:
    node = Node("open_part")
    settings = declare_settings(node, lambda _: None, ExampleSettings)
    with Client(node, settings, stop) as client:
        if not (settings.group and settings.link):
            raise InputError("name the arm and its tool: --ros-args -p group:=... -p link:=...")
        if settings.execute and settings.part < 0:
            raise InputError("to execute, name the part: -p part:=...")
        frame = client.planning_frame()
        client.wait_for_tf(frame)
        part_id, plan = _ask_for_plan(client, settings)
        latched = ", which may be latched" if plan.may_be_latched else ""
        print(f"{plan.effort} part {part_id}{latched}", flush=True)
        reach, approach, move = _paths(client, settings, frame, part_id, plan)
        if not settings.execute:
            print("planned; nothing was moved")
            return
        client.service(Trigger, "close_gripper")  # Better to miss it now than at the handle.
        execute(client, reach, settings.speed)
        execute(client, approach, settings.speed)
        if not (closed := client.call(Trigger, "close_gripper")).success:
            raise MoveItError(f"the gripper did not close: {closed.message}")
        execute(client, move, settings.speed)
        print("done; the gripper still holds the handle")


def _ask_for_plan(client: Client, settings: ExampleSettings) -> tuple[int, PlanOpening.Response]:
    seen = [joint.child for joint in client.graph().joints]
    refusals = []
    for part_id in seen if settings.part < 0 else [settings.part]:
        plan = client.call(
            PlanOpening,
            f"{settings.perception}/plan_opening",
            part=part_id,
            segmented=settings.segmented,
            target=float(settings.target),
            open_fully=settings.target == -1,
            swing=settings.swing,
            flip=settings.flip,
        )
        if plan.success:
            return part_id, plan
        refusals.append(plan.message)
    raise MoveItError("; ".join(refusals) or "no part is in view")


def _paths(
    client: Client, settings: ExampleSettings, frame: str, part_id: int, plan: PlanOpening.Response
) -> tuple[RobotTrajectory, ...]:
    T_planning_plan = client.look_up(frame, plan.header)

    def in_planning_frame(pose: Pose) -> Floats:
        return T_planning_plan @ rigid(rotation_of(pose.orientation), xyz(pose.position))

    def path(name: str, start: RobotState, poses: list[Pose]) -> RobotTrajectory:
        answer = client.call(
            GetCartesianPath,
            "compute_cartesian_path",
            header=Header(frame_id=frame),
            start_state=start,
            group_name=settings.group,
            link_name=settings.link,
            waypoints=[pose_of(in_planning_frame(pose)) for pose in poses],
            max_step=STEP_M,
            jump_threshold=JUMP_THRESHOLD,
            avoid_collisions=True,
        )
        if (code := answer.error_code.val) != answer.error_code.SUCCESS:
            raise MoveItError(f"{name}: MoveIt failed with error code {code}")
        # MoveIt also calls a path that stops short a success.
        if answer.fraction < 1 - 1e-6:
            raise MoveItError(f"{name}: only {answer.fraction:.0%} is within reach and free")
        print(f"{name}: {len(answer.solution.joint_trajectory.points)} points", flush=True)
        return answer.solution

    message, name = client.graph(), part_name(part_id)
    graph, fingers = graph_from_message(message), [settings.link, *settings.touch_links.split()]
    _, joint = find_part(graph, part_id)
    T_link_planning: Floats = np.linalg.inv(in_planning_frame(plan.grasp))
    T_planning_graph = client.look_up(frame, message.header)
    held = obstacles(graph, T_link_planning @ T_planning_graph)[name]

    reach = path("reach", RobotState(is_diff=True), [plan.pregrasp])
    with allowed_collisions(client, name, fingers):
        approach = path("approach", _end_of(reach), [plan.grasp])
    # A copy of the part rides on the gripper, so that it is checked against arm and room as it
    # moves. The one in the scene, which stands still, is in nobody's way meanwhile.
    start, copy = _end_of(approach), collision_object(HELD, held, settings.link)
    start.attached_collision_objects = [
        AttachedCollisionObject(link_name=settings.link, object=copy, touch_links=fingers)
    ]
    with allowed_collisions(client, HELD, [OCTOMAP, *neighbours(graph, joint)], ghosts=[name]):
        return reach, approach, path(plan.effort, start, plan.waypoints)


def _end_of(trajectory: RobotTrajectory) -> RobotState:
    state = RobotState(is_diff=True)
    state.joint_state.name = trajectory.joint_trajectory.joint_names
    state.joint_state.position = trajectory.joint_trajectory.points[-1].positions
    return state
