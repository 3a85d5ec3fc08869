"""A ray-cast cupboard on a floor with a door that stands ajar, and a flawless FormNet for it."""

import cv2
import numpy as np

from articulation_perception.frame import Camera, Frame
from articulation_perception.io.segmented import Segmented, TrueJoint
from articulation_perception.joint import JointType
from articulation_perception.pairs.contract import MODES, TOKENS, Detail, PairMotions
from articulation_perception.pairs.given import entry
from articulation_perception.scenes.links import pose, transform
from articulation_perception.scenes.scene import look_at
from articulation_perception.training.pair_examples import true_motion

CAMERA = Camera(640, 480, 520.0, 520.0, 319.5, 239.5)
BODY, DOOR, HANDLE, DRAWER, CRATE = 7, 3, 200, 12, 1
AJAR_RAD, DEPTH_M = 0.5, 0.44
T_CAMERA_WORLD = np.linalg.inv(look_at(np.array([-0.4, -1.6, 1.4]), np.array([0.3, 0, 0.45]), 0.05))

_SWUNG = pose(yaw=-AJAR_RAD)
_BOXES = (
    (0, pose(), (-9, -9, -1), (9, 9, 0)),
    (BODY, pose(), (-0.02, 0, 0), (0.62, DEPTH_M, 0.92)),
    (DOOR, _SWUNG, (0, -0.02, 0.05), (0.6, 0, 0.68)),
    (HANDLE, _SWUNG, (0.53, -0.05, 0.4), (0.55, -0.02, 0.55)),
    (DRAWER, pose(), (0, -0.02, 0.7), (0.6, 0, 0.9)),
    (CRATE, pose(0.95, -0.2, yaw=0.4), (0, 0, 0), (0.25, 0.25, 0.2)),
)


def in_camera(vector, is_point=False):
    vector = np.array(vector, float)
    return transform(T_CAMERA_WORLD, vector) if is_point else T_CAMERA_WORLD[:3, :3] @ vector


def cupboard():
    rays = CAMERA.rays(np.indices((480, 640))[::-1].transpose(1, 2, 0))
    depth_m, labels = np.full((480, 640), np.inf), np.zeros((480, 640), np.uint8)
    for label, T_world_box, low, high in _BOXES:
        T_box_camera = np.linalg.inv(T_CAMERA_WORLD @ T_world_box)
        steps = rays @ T_box_camera[:3, :3].T
        ends = np.array([(side - T_box_camera[:3, 3]) / steps for side in (low, high)])
        enter, leave = ends.min(0).max(-1), ends.max(0).min(-1)
        hit = (enter > 0) & (enter < leave) & (enter < depth_m)
        depth_m[hit], labels[hit] = enter[hit], label
    color_rgb = cv2.cvtColor(labels * np.uint8(37) + np.uint8(90), cv2.COLOR_GRAY2RGB)
    hinge = in_camera((0, 0, -1)), in_camera((0, 0, 0.365), is_point=True)
    joints = [
        TrueJoint(BODY, DOOR, JointType.REVOLUTE, *hinge, True, AJAR_RAD, 1.5),
        TrueJoint(DOOR, HANDLE, JointType.FIXED, None, None, True, None, None),
        TrueJoint(BODY, DRAWER, JointType.PRISMATIC, in_camera((0, -1, 0)), None, True, 0.0, 0.35),
    ]
    return Segmented(Frame(color_rgb, depth_m.astype("f4"), CAMERA), labels, joints, "cabinet")


def flawless(joints, ids):
    """The network whose answers are the training targets."""

    def network(points):
        shapes = ((), (len(MODES),), (TOKENS, 3), (len(Detail),))
        answers = PairMotions(*(np.zeros((len(ids), len(ids), *shape)) for shape in shapes))
        answers.connected_logits[:] = -9
        for joint in joints:
            pair = ids.index(joint.child), ids.index(joint.parent)
            true = true_motion(joint, ids, entry(points, pair[0]))
            answers.connected_logits[pair], answers.mode_logits[pair] = 9, 9 * true.modes
            answers.flow[pair] = true.flow
            answers.details[pair] = np.nan_to_num([-5, 18 * true.opens - 9, true.position, -4])
        return answers

    return network
