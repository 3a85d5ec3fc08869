"""The node with a quick detector that measures a red square, so wrong units or intrinsics show."""

import threading
import time

import numpy as np

from articulation_perception.errors import InputError
from articulation_perception.frame import Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Box, Part, PartClass
from articulation_perception.ros.__main__ import main

SCORE = 0.9
CAMERA = Camera(160, 120, 150.0, 150.0, 79.5, 59.5)


def square_frame(depth_m=1.5, camera=CAMERA):
    """Its square's middle is at `square_m(depth_m)`."""
    rows, columns = np.indices((camera.height, camera.width))
    rays = camera.rays(np.stack([columns, rows], axis=-1))
    inside = np.abs(rays - square_m(1.0)).max(axis=-1) < 0.1
    color_rgb = np.where(inside[..., None], (255, 0, 0), (90, 90, 90)).astype(np.uint8)
    return Frame(color_rgb, np.where(inside, depth_m, 4.0).astype(np.float32), camera)


def square_m(depth_m=1.5):
    return np.array([0.2, -0.1, 1.0]) * depth_m


class SquareDetector:
    """Reports a drawer at the square, which slides towards `up_camera`."""

    backend = "stand-in"

    def __init__(self, model, threads, backend):
        self.backend_reason = f"{backend} was asked for"
        self.stage_times_s = {}
        self._in_use = threading.Lock()
        self._delay_s = 0.1 if model == "slow" else 0.0
        if model == "never_loads":
            time.sleep(3600)
        if model == "hangs":
            self._delay_s = 3600

    def detect(self, frame, min_score):
        if not self._in_use.acquire(blocking=False):
            raise RuntimeError("two threads at once")
        time.sleep(self._delay_s)
        self._in_use.release()
        if not frame.color_rgb.any():
            raise ZeroDivisionError("a bug that black pictures meet")
        red = (frame.color_rgb[..., 0] > 200) & (frame.color_rgb[..., 2] < 50)
        if not red.any() or min_score > SCORE:
            return Graph()
        if not frame.depth_m[red].any():
            raise InputError("no depth")
        pixel = np.argwhere(red).mean(axis=0)[::-1]
        center_m = frame.camera.rays(pixel) * np.median(frame.depth_m[red])
        box = Box(center_m, np.diag([1.0, -1.0, -1.0]), np.array([0.3, 0.3, 0.02]))
        outline_px = frame.camera.project(box.face_corners_m)
        part = Part(
            id=1,
            part_class=PartClass.DRAWER,
            score=SCORE,
            outline_px=outline_px,
            bounds_px=outline_px[[0, 2]].ravel(),
            mask_logits=red.astype(np.float32),
            box=box,
            cut_off=False,
            handle=None,
            room_door=False,
        )
        joint = Joint(
            parent=2,
            child=1,
            type=JointType.PRISMATIC,
            type_probabilities={JointType.PRISMATIC: 1.0},
            axis=np.array(frame.up_camera),
            origin_m=center_m,
            axis_error_rad=0.1,
            origin_error_m=0.1,
            side_probability=1.0,
            swing_known=True,
            position=0.0,
            position_error=0.1,
            lower_limit=0.0,
            upper_limit=0.4,
            doubts=(),
        )
        return Graph((part,), (joint,), (Body(2, box, True),))


if __name__ == "__main__":
    main(SquareDetector)
