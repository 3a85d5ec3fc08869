"""A stand-in for move_group that treats messages as MoveIt 2.12's sources do.

Its robot is a link with a finger, a point that floats anywhere. It checks that point, and the
middle of whatever is attached, against the scene's boxes.
"""

import numpy as np
from geometry_msgs.msg import TransformStamped
from moveit_msgs.action import ExecuteTrajectory
from moveit_msgs.msg import AllowedCollisionEntry, AllowedCollisionMatrix, CollisionObject
from moveit_msgs.srv import ApplyPlanningScene, GetCartesianPath, GetPlanningScene
from rclpy.action import ActionServer
from std_msgs.msg import String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectoryPoint

from articulation_perception.planning.poses import rigid
from articulation_perception.ros.messages import rotation_of, xyz

FRAME, GROUP, LINK, FINGER = "base", "arm", "tool", "finger"


def matrix(pose):
    return rigid(rotation_of(pose.orientation), xyz(pose.position))


class MoveGroup:
    def __init__(self, node):
        self.objects, self.attached, self.diffs, self.events = {}, [], [], []
        self.allowed = AllowedCollisionMatrix(
            entry_names=[FINGER, LINK],
            entry_values=[AllowedCollisionEntry(enabled=[row == 1, row == 0]) for row in (0, 1)],
        )
        self.arrives = True
        node.create_service(GetPlanningScene, "get_planning_scene", self._get)
        node.create_service(ApplyPlanningScene, "apply_planning_scene", self._apply)
        node.create_service(GetCartesianPath, "compute_cartesian_path", self._path)
        node.create_service(Trigger, "close_gripper", self._close)
        node.create_subscription(
            String, "trajectory_execution_event", lambda event: self.events.append(event.data), 1
        )
        self._server = ActionServer(
            node,
            ExecuteTrajectory,
            "execute_trajectory",
            self._execute,
            handle_accepted_callback=self._accept,
        )

    def _get(self, request, response):
        wanted, scene = request.components, response.scene
        if wanted.components & wanted.TRANSFORMS:
            scene.fixed_frame_transforms = [TransformStamped(child_frame_id=FRAME)]
        if wanted.components & wanted.WORLD_OBJECT_NAMES:
            scene.world.collision_objects = [CollisionObject(id=name) for name in self.objects]
        if wanted.components & wanted.ROBOT_STATE_ATTACHED_OBJECTS:
            scene.robot_state.attached_collision_objects = self.attached
        if wanted.components & wanted.ALLOWED_COLLISION_MATRIX:
            scene.allowed_collision_matrix = self.allowed
        return response

    def _apply(self, request, response):
        scene, response.success = request.scene, True
        assert scene.is_diff and scene.robot_state.is_diff
        self.diffs.append(scene)
        if scene.allowed_collision_matrix.entry_names:
            self.allowed = scene.allowed_collision_matrix
        for one in scene.world.collision_objects:
            if one.operation == one.REMOVE:
                assert self.objects.pop(one.id)
            else:
                assert one.header.frame_id == FRAME and one.operation == one.ADD
                self.objects[one.id] = one
        return response

    def _path(self, request, response):
        assert request.avoid_collisions and request.max_step > 0 and request.start_state.is_diff
        assert (request.header.frame_id, request.link_name) == (FRAME, LINK)
        if request.group_name != GROUP:
            response.error_code.val = response.error_code.INVALID_GROUP_NAME
            return response
        probes = {FINGER: np.eye(4)}
        if request.start_state.joint_state.name:  # MoveIt attaches nothing to an empty state.
            for held in request.start_state.attached_collision_objects:
                assert held.object.header.frame_id == held.link_name == LINK
                probes[held.object.id] = matrix(held.object.pose)
        path = response.solution.joint_trajectory
        path.joint_names = list("xyz")
        for pose in map(matrix, request.waypoints):
            if any(self._hits(name, pose @ at) for name, at in probes.items()):
                break
            path.points.append(JointTrajectoryPoint(positions=pose[:3, 3].tolist()))
            path.points[-1].velocities, path.points[-1].time_from_start.sec = [1.0] * 3, 1
        response.fraction = len(path.points) / len(request.waypoints)
        response.error_code.val = response.error_code.SUCCESS
        return response

    def _hits(self, name, pose):
        for one in self.objects.values():
            for box, at in zip(one.primitives, one.primitive_poses, strict=True):
                inside_m = (np.linalg.inv(matrix(one.pose) @ matrix(at)) @ pose)[:3, 3]
                if (2 * np.abs(inside_m) < box.dimensions).all() and not self._may(name, one.id):
                    return True
        return False

    def _may(self, a, b):
        allowed, names = self.allowed, self.allowed.entry_names
        if a in names and b in names:
            return allowed.entry_values[names.index(a)].enabled[names.index(b)]
        defaults = zip(allowed.default_entry_names, allowed.default_entry_values, strict=True)
        return {value for name, value in defaults if name in (a, b)} == {True}

    def _close(self, request, response):
        self.events.append("close")
        response.success = True
        return response

    def _accept(self, goal):
        self.events.append(goal.request.trajectory.joint_trajectory.points[-1])
        if self.arrives:
            goal.execute()

    def _execute(self, goal):
        goal.succeed()
        result = ExecuteTrajectory.Result()
        result.error_code.val = result.error_code.SUCCESS
        return result
