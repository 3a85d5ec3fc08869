"""A simulated wall of doors and drawers with its detections, cheap enough for many frames.

The fronts lie in the plane z = 0 and face +z; x is to the right and y is up.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.contract import Opens
from articulation_perception.frame import Camera, Frame
from articulation_perception.geometry.face import THICKNESS_M, motion_in_face
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import NO_MASK, Body, Box, Handle, Part, PartClass

CAMERA = Camera(160, 120, 130.0, 130.0, 79.5, 59.5)
EDGE_SIGMA_M, TURN_SIGMA_RAD = 0.005, 0.008

_COLOR_RGB = np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)
_RAYS = CAMERA.rays(np.indices((CAMERA.width, CAMERA.height), float).T).astype(np.float32)


@dataclass(eq=False)
class Front:
    center_m: tuple[float, float]
    size_m: tuple[float, float]
    opens: Opens
    position: float = 0.0
    looks: Opens | None = None
    """How the detector takes it to open, if it errs."""
    detected: bool = True
    body: int = 0

    def box(self) -> Box:
        size_m = np.array([*self.size_m, THICKNESS_M])
        closed = Box(np.array([*self.center_m, -THICKNESS_M / 2]), np.eye(3), size_m)
        if not self.position:
            return closed
        axis, origin_m = motion_in_face(self.opens, size_m, True)
        if self.opens >= Opens.OUT:
            return Box(closed.center_m + self.position * axis, closed.rotation, size_m)
        turn, hinge_m = cv2.Rodrigues(self.position * axis)[0], closed.face_center_m + origin_m
        return Box(hinge_m + turn @ (closed.center_m - hinge_m), turn.astype(float), size_m)


@dataclass(eq=False)
class Wall:
    fronts: list[Front]
    obstacles: list[Box] = field(default_factory=list)
    """Only their front faces are drawn."""
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def look(self, T_world_camera: Floats) -> tuple[Graph, Frame]:
        """Fronts are detected when they are wholly in the picture. All look closed."""
        R, eye_m = T_world_camera[:3, :3], T_world_camera[:3, 3]
        centers_m = np.array([(*front.center_m, 0) for front in self.fronts]).reshape(-1, 3)
        near = np.abs(centers_m - eye_m)[:, :2].max(1) < eye_m[2]
        fronts = [front for front, is_near in zip(self.fronts, near, strict=True) if is_near]
        parts, joints, bodies = list[Part](), list[Joint](), dict[int, Body]()
        for front in fronts:
            true = front.box()
            noise = self.rng.normal(size=(3, 3)) * (1, 1, 0.3) * EDGE_SIGMA_M
            turn = cv2.Rodrigues(noise[2] * TURN_SIGMA_RAD / EDGE_SIGMA_M)[0]
            center_m, size_m = true.center_m + noise[0] - eye_m, true.size_m + noise[1] * (1, 1, 0)
            box = Box(center_m @ R, R.T @ true.rotation @ turn, size_m)
            corners_m = box.face_corners_m
            outline_px = CAMERA.project(corners_m)
            inside = (outline_px > 2) & (outline_px < (CAMERA.width - 2, CAMERA.height - 2))
            if front.detected and inside.all() and corners_m[:, 2].min() > 0:
                body = bodies.setdefault(front.body, Body(1000 + len(bodies), box, True))
                part, joint = _detection(len(parts) + 1, body.id, front, box, outline_px)
                parts.append(part)
                joints.append(joint)
        frame = Frame(_COLOR_RGB, self._depth_m(R, eye_m, fronts), CAMERA)
        return Graph(tuple(parts), tuple(joints), tuple(bodies.values())), frame

    def _depth_m(self, R: Floats, eye_m: Floats, fronts: list[Front]) -> Floats:
        rays = _RAYS @ R.T.astype(np.float32)

        def hits_m(box: Box) -> Floats:
            """Infinite where rays miss its front."""
            start_m, steps = (eye_m - box.face_center_m) @ box.rotation, rays @ box.rotation
            depth_m = -start_m[2] / (steps[..., 2] + 1e-9)
            on_plane_m = np.abs(start_m + steps * depth_m[..., None])[..., :2]
            return np.where(
                (on_plane_m < box.size_m[:2] / 2).all(2) & (depth_m > 0), depth_m, np.inf
            )

        depth_m = np.maximum(-eye_m[2] / (rays[..., 2] + 1e-9), 0)
        moved = [front for front in fronts if front.position]
        for front in moved:
            hole = Front(front.center_m, front.size_m, front.opens).box()
            depth_m[np.isfinite(hits_m(hole))] += 0.4
        for box in (*(front.box() for front in moved), *self.obstacles):
            depth_m = np.minimum(depth_m, hits_m(box))
        return depth_m


def facing(x_m: float, y_m: float, distance_m: float, yaw_rad: float = 0.0) -> Floats:
    """The pose of a camera that looks at the wall, or turned away from it."""
    pose = np.diag([1.0, -1.0, -1.0, 1.0])
    pose[:3, :3] = cv2.Rodrigues(np.array([0, yaw_rad, 0.0]))[0] @ pose[:3, :3]
    pose[:3, 3] = x_m, y_m, distance_m
    return pose


def cabinets(count: int) -> list[Front]:
    """Units 0.5 m apart, each a door under three drawers, and four to a body."""
    unit = [((0.0, -0.3), (0.46, 0.56), Opens.LEFT)]
    unit += [((0.0, y_m), (0.46, 0.14), Opens.OUT) for y_m in (0.08, 0.24, 0.4)]
    return [
        Front((i // 4 * 0.5, unit[i % 4][0][1]), *unit[i % 4][1:], body=i // 16)
        for i in range(count)
    ]


def _detection(
    number: int, body: int, front: Front, box: Box, outline_px: Floats
) -> tuple[Part, Joint]:
    opens = front.opens if front.looks is None else front.looks
    kind = JointType.REVOLUTE if opens < Opens.OUT else JointType.PRISMATIC
    axis, origin_m = motion_in_face(opens, box.size_m, True)
    handle_m = box.face_center_m + box.rotation @ (-0.8 * origin_m + (0, 0, 0.03))
    part = Part(
        id=number,
        part_class=PartClass.DRAWER if opens is Opens.OUT else PartClass.DOOR,
        score=0.9,
        outline_px=outline_px,
        bounds_px=np.concatenate([outline_px.min(0), outline_px.max(0)]),
        mask_logits=NO_MASK,
        box=box,
        cut_off=False,
        handle=Handle(handle_m, box.rotation[:, 0], 0.1, 0.03),
    )
    return part, Joint(
        parent=body,
        child=number,
        type=kind,
        type_probabilities={kind: 0.99},
        axis=box.rotation @ axis,
        origin_m=box.face_center_m + box.rotation @ origin_m,
        axis_error_rad=3 * TURN_SIGMA_RAD,
        origin_error_m=2.5 * EDGE_SIGMA_M,
        side_probability=0.99,
        swing_known=True,
        position=0.0,
        position_error=0.05 if kind is JointType.REVOLUTE else 0.01,
        lower_limit=0.0,
        upper_limit=1.5,
        doubts=(),
    )
