"""Hand-built frames and graphs: a cupboard that faces the camera from 1.5 m."""

import json
import sys
from dataclasses import asdict, replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from articulation_perception.errors import InputError
from articulation_perception.frame import Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Body, Box, Handle, Part, PartClass

CAMERA = Camera(320, 240, 260.0, 260.0, 159.5, 119.5)
FRONT_M = 1.5
FACING_CAMERA = np.diag([1.0, -1.0, -1.0])


@pytest.fixture(autouse=True)
def seeded():
    """New layers draw from torch's one generator, whose state the tests before would decide."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
        # A command that was tested before may have taken every core, where others are at work.
        torch.set_num_threads(1)


def _part(number, part_class, center_xy_m, size_m, handle_xy_m):
    box = Box(np.array([*center_xy_m, FRONT_M + 0.01]), FACING_CAMERA, np.array([*size_m, 0.02]))
    outline_px = CAMERA.project(box.face_corners_m)
    mask = np.full((60, 80), -4.0, np.float32)
    cv2.fillConvexPoly(mask, (outline_px / 4).astype(np.int32), 4.0)
    handle = Handle(np.array([*handle_xy_m, FRONT_M - 0.03]), np.array([0, 1.0, 0]), 0.1, 0.03)
    bounds_px = np.r_[outline_px.min(axis=0), outline_px.max(axis=0)]
    return Part(
        number, part_class, 1 - number / 10, outline_px, bounds_px, mask, box, False, handle
    )


@pytest.fixture
def graph():
    """A door hinged on its left, and a drawer to its right."""
    door = _part(1, PartClass.DOOR, (-0.3, 0.0), (0.4, 0.6), (-0.15, 0.0))
    drawer = _part(2, PartClass.DRAWER, (0.3, 0.1), (0.5, 0.2), (0.3, 0.1))
    hinge = Joint(
        parent=3,
        child=1,
        type=JointType.REVOLUTE,
        type_probabilities={JointType.REVOLUTE: 1.0, JointType.PRISMATIC: 0.0},
        axis=np.array([0.0, 1.0, 0.0]),
        origin_m=np.array([-0.5, 0.0, FRONT_M]),
        axis_error_rad=0.05,
        origin_error_m=0.02,
        side_probability=0.95,
        swing_known=True,
        position=0.0,
        position_error=0.03,
        lower_limit=0.0,
        upper_limit=np.pi / 2,
        doubts=(),
    )
    slide = replace(
        hinge,
        child=2,
        type=JointType.PRISMATIC,
        type_probabilities={JointType.REVOLUTE: 0.0, JointType.PRISMATIC: 1.0},
        axis=np.array([0.0, 0.0, -1.0]),
        origin_m=drawer.box.face_center_m,
        upper_limit=0.4,
    )
    carcass = Box(np.array([0.0, 0.0, FRONT_M + 0.3]), FACING_CAMERA, np.array([1.2, 0.7, 0.6]))
    return Graph((door, drawer), (hinge, slide), (Body(3, carcass, True),))


@pytest.fixture
def frame():
    size = (CAMERA.height, CAMERA.width)
    coarse = np.random.default_rng(0).integers(60, 200, (6, 8, 3), dtype=np.uint8)
    return Frame(cv2.resize(coarse, size[::-1]), np.full(size, FRONT_M, np.float32), CAMERA)


@pytest.fixture
def make_folder(tmp_path, frame):
    """Writes the frame to a new folder of the given name."""

    def make(name):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        cv2.imwrite(str(folder / "color.jpg"), frame.color_rgb[..., ::-1])
        cv2.imwrite(str(folder / "depth.png"), (frame.depth_m * 1000).astype(np.uint16))
        (folder / "camera.json").write_text(json.dumps(asdict(frame.camera)))
        return folder

    return make


@pytest.fixture
def folder(make_folder):
    return make_folder("Küche 1")


@pytest.fixture
def labels(graph):
    """The truth.json of which the graph is a perfect answer."""

    def label(part, joint):
        turns = joint.type is JointType.REVOLUTE
        return {
            "class": part.part_class.value,
            "opens": "left" if turns else "out",
            "quad": part.outline_px.tolist(),
            "box": part.bounds_px.tolist(),
            "open": False,
            "position": 0.0,
            "handle": CAMERA.project(part.handle.position_m).tolist(),
            "handle_depth": FRONT_M,
            "joint": {
                "type": joint.type.value,
                "axis": joint.axis.tolist(),
                "origin": joint.origin_m.tolist() if turns else None,
                "signed": True,
            },
        }

    return {"parts": list(map(label, graph.parts, graph.joints)), "ignore": [], "min_area": 300}


@pytest.fixture
def labelled(folder, labels):
    (folder / "truth.json").write_text(json.dumps(labels))
    return folder


@pytest.fixture
def stand_in(monkeypatch, graph):
    """Replaces the pipeline by one that finds the graph in every frame, and records its calls."""
    calls = SimpleNamespace(settings=[], frames=[])

    class Pipeline:
        backend = "stand-in"

        def __init__(self, **settings):
            calls.settings.append(settings)
            self.stage_times_s = {"network": 0.002, "geometry": 0.001}

        def detect(self, frame, min_score=0.5):
            calls.frames.append(frame)
            if not frame.depth_m.any():
                raise InputError("the depth is empty")
            kept = sum(part.score >= min_score for part in graph.parts)
            return Graph(graph.parts[:kept], graph.joints[:kept], graph.bodies)

    module = SimpleNamespace(Pipeline=Pipeline, DEFAULT_MIN_SCORE=0.5)
    monkeypatch.setitem(sys.modules, "articulation_perception.pipeline", module)
    return calls
