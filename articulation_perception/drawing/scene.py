"""A frame's point cloud and its joints in 3D, through Open3D."""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d

from articulation_perception.arrays import Floats
from articulation_perception.drawing.colors import HANDLE_COLOR, Color, joint_color
from articulation_perception.drawing.motion import grip_segment_m, hinge_segment_m, opening_curve_m
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.geometry.plane import MAX_DEPTH_M
from articulation_perception.graph import Graph
from articulation_perception.io.files import staged
from articulation_perception.joint import Joint, JointType
from articulation_perception.part import Part

_LINE_M, _HEAD_M = 0.006, 0.05
_POINTS_A_SQUARE_METRE = 100_000
_MAX_POINTS = 2_000_000


class Scene:
    def __init__(self, frame: Frame, graph: Graph, T_shown_optical: Floats) -> None:
        """`graph` is in the optical frame."""
        self.cloud = _cloud(frame).transform(T_shown_optical)
        self.joints = o3d.geometry.TriangleMesh()
        for part, joint in zip(graph.parts, graph.joints, strict=True):
            for shape in _shapes(part, joint):
                self.joints += shape
        self.joints.transform(T_shown_optical)
        self._forward, self._up = T_shown_optical[:3, 2], T_shown_optical[:3, :3] @ frame.up_camera

    def save(self, path: Path) -> None:
        """As one cloud, with the joints as points too, since a file holds points or triangles."""
        cloud = self.cloud
        if count := round(self.joints.get_surface_area() * _POINTS_A_SQUARE_METRE):
            cloud = cloud + self.joints.sample_points_uniformly(min(count, _MAX_POINTS))
        with staged(path) as partial, _quiet():
            name: Any = str(partial)  # Open3D 0.18 takes no Path.
            if not o3d.io.write_point_cloud(name, cloud):
                raise InputError(f"{path}: Open3D cannot write it; is there depth, and disk space?")

    def show(self, title: str) -> None:
        """Returns when the user closes the window."""
        window = o3d.visualization.Visualizer()
        with _quiet():
            if not window.create_window(title, 1280, 960):
                raise InputError("no window opens here; --save cloud.ply writes a file instead")
            window.add_geometry(self.cloud)
            window.add_geometry(self.joints.compute_vertex_normals(), reset_bounding_box=False)
        style = window.get_render_option()
        style.background_color, style.point_size = (0.19, 0.19, 0.19), 3
        view = window.get_view_control()
        view.set_front(-self._forward)
        view.set_up(self._up)
        view.set_zoom(0.5)
        # Unlike `run`, this lets Ctrl-C through.
        while window.poll_events():
            time.sleep(0.01)
        window.destroy_window()


def _quiet() -> Any:
    """Open3D logs to standard output, where results go."""
    return o3d.utility.VerbosityContextManager(o3d.utility.VerbosityLevel.Error)


def _cloud(frame: Frame) -> Any:
    rows, columns = np.nonzero((frame.depth_m > 0) & (frame.depth_m < MAX_DEPTH_M))
    points_m = frame.camera.rays(np.c_[columns, rows]) * frame.depth_m[rows, columns, None]
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points_m))
    cloud.colors = o3d.utility.Vector3dVector(frame.color_rgb[rows, columns] / 255)
    return cloud


def _shapes(part: Part, joint: Joint) -> Iterator[Any]:
    mesh, color = o3d.geometry.TriangleMesh, joint_color(joint)
    curve_m = opening_curve_m(part, joint)
    lift_m = 2 * _LINE_M * part.box.rotation[:, 2]  # Out of the noise of the points.
    lines = [
        (part.box.face_corners_m[[0, 1, 2, 3, 0]] + lift_m, _LINE_M, color),
        (curve_m, _LINE_M, color),
        (grip_segment_m(part), 2 * _LINE_M, HANDLE_COLOR),
    ]
    if joint.type is JointType.REVOLUTE:
        lines.append((hinge_segment_m(part, joint), 3 * _LINE_M, color))
    for points_m, radius_m, shade in lines:
        for start_m, end_m in pairwise(points_m):
            if length_m := float(np.linalg.norm(end_m - start_m)):
                rod = mesh.create_cylinder(radius_m, length_m, resolution=10, split=1)
                yield _placed(rod, (start_m + end_m) / 2, end_m - start_m, shade)
    if (heading_m := curve_m[-1] - curve_m[-2]).any():
        yield _placed(mesh.create_cone(_HEAD_M / 2.5, _HEAD_M), curve_m[-1], heading_m, color)


def _placed(shape: Any, origin_m: Floats, direction: Floats, color: Color) -> Any:
    """Turns a shape's z along the direction."""
    x, y, z = direction
    angles = np.array([np.arctan2(y, x), np.arctan2(np.hypot(x, y), z), 0])
    shape.rotate(o3d.geometry.get_rotation_matrix_from_zyx(angles), np.zeros(3))
    return shape.translate(origin_m).paint_uniform_color(np.divide(color, 255))
