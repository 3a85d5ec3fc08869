"""Obstacles and allowed collisions as MoveIt's messages."""

from collections.abc import Iterable

from moveit_msgs.msg import AllowedCollisionEntry, AllowedCollisionMatrix, CollisionObject
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from articulation_perception.planning.obstacles import Obstacle
from articulation_perception.ros.opening import pose_of


def collision_object(name: str, obstacle: Obstacle, frame: str) -> CollisionObject:
    """Always whole, with ADD: MOVE would leave the hinge's subframe and the sizes as they were."""
    return CollisionObject(
        header=Header(frame_id=frame),
        id=name,
        operation=CollisionObject.ADD,
        pose=pose_of(obstacle.pose),
        primitives=[
            SolidPrimitive(type=SolidPrimitive.BOX, dimensions=list(map(float, size_m)))
            for _, size_m in obstacle.boxes
        ],
        primitive_poses=[pose_of(pose) for pose, _ in obstacle.boxes],
        subframe_names=list(obstacle.subframes),
        subframe_poses=list(map(pose_of, obstacle.subframes.values())),
    )


def allowing(
    matrix: AllowedCollisionMatrix, name: str, others: Iterable[str], ghosts: Iterable[str] = ()
) -> AllowedCollisionMatrix:
    """A copy in which `name` may touch `others`, and `ghosts` may touch anything.

    MoveIt replaces its whole matrix by the one in a diff, and ignores one that has no names.
    """
    others, ghosts = set(others), set(ghosts)
    defaults = dict(zip(matrix.default_entry_names, matrix.default_entry_values, strict=True))
    defaults |= dict.fromkeys(ghosts, True)
    rows = {
        one: dict(zip(matrix.entry_names, row.enabled, strict=True))
        for one, row in zip(matrix.entry_names, matrix.entry_values, strict=True)
    }

    def allowed(a: str, b: str) -> bool:
        if ghosts & {a, b} or (name in (a, b) and others & {a, b}):
            return True
        stated = [defaults[one] for one in (a, b) if one in defaults]
        return rows.get(a, {}).get(b, bool(stated) and all(stated))

    names = sorted({name, *rows, *others, *ghosts})
    return AllowedCollisionMatrix(
        entry_names=names,
        entry_values=[AllowedCollisionEntry(enabled=[allowed(a, b) for b in names]) for a in names],
        default_entry_names=list(defaults),
        default_entry_values=list(defaults.values()),
    )
