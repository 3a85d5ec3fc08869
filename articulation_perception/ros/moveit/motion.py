"""Changes to MoveIt's scene and robot that are undone or stopped if anything goes wrong."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from moveit_msgs.action import ExecuteTrajectory
from moveit_msgs.msg import PlanningScene, PlanningSceneComponents, RobotTrajectory
from rclpy.duration import Duration

from articulation_perception.ros.moveit.client import Client, MoveItError
from articulation_perception.ros.moveit.messages import allowing


@contextmanager
def allowed_collisions(
    client: Client, name: str, others: Iterable[str], ghosts: Iterable[str] = ()
) -> Iterator[None]:
    """Within the block, `name` may touch `others`, and `ghosts` may touch anything."""
    before = client.scene(PlanningSceneComponents.ALLOWED_COLLISION_MATRIX).allowed_collision_matrix
    try:
        client.apply(PlanningScene(allowed_collision_matrix=allowing(before, name, others, ghosts)))
        yield
    finally:
        with client.despite_stop():
            restored = before if before.entry_names else allowing(before, name, ())
            client.apply(PlanningScene(allowed_collision_matrix=restored))


def execute(client: Client, trajectory: RobotTrajectory, speed: float) -> None:
    """Slows the trajectory in place, as Humble cannot plan a Cartesian path below full speed."""
    points = trajectory.joint_trajectory.points
    for point in points:
        time_ns = Duration.from_msg(point.time_from_start).nanoseconds
        point.time_from_start = Duration(nanoseconds=round(time_ns / speed)).to_msg()
        point.velocities = [value * speed for value in point.velocities]
        point.accelerations = [value * speed**2 for value in point.accelerations]
    action = client.action(ExecuteTrajectory, "execute_trajectory")
    try:
        sent = action.send_goal_async(ExecuteTrajectory.Goal(trajectory=trajectory))
        goal = client.result(sent, "MoveIt to accept a trajectory")
        if not goal.accepted:
            raise MoveItError("MoveIt rejected a trajectory")
        slow_s = 2 * points[-1].time_from_start.sec
        code = client.result(goal.get_result_async(), "the arm", slow_s).result.error_code
    except MoveItError:
        client.stop_arm()
        raise
    if code.val != code.SUCCESS:
        raise MoveItError(f"the arm stopped with MoveIt's error code {code.val}")
