"""Reads a folder of articulated objects: index.json, and a URDF with its meshes for each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import trimesh
from trimesh.transformations import compose_matrix

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming
from articulation_perception.joint import JointType
from articulation_perception.planning.poses import motions
from articulation_perception.scenes.links import pose, transform

INDEX_FILE = "index.json"
PARTNET_PREFIX = "pm_"
PARTNET_SIZES_M = {
    "door": 2.0,
    "fridge": 1.7,
    "window": 1.2,
    "cabinet": 1.1,
    "table": 1.1,
    "dishwasher": 0.85,
    "washingmachine": 0.85,
    "oven": 0.8,
    "toilet": 0.75,
    "trashcan": 0.6,
    "microwave": 0.55,
    "safe": 0.5,
    "box": 0.4,
    "laptop": 0.36,
    "faucet": 0.3,
}
"""PartNet-Mobility's objects have no unit. These are their longest sides when closed."""
_TYPES = {"revolute": JointType.REVOLUTE, "prismatic": JointType.PRISMATIC}
_ZERO = 1e-3


@dataclass(frozen=True)
class Entry:
    id: str
    """Its folder: category/name."""
    path: Path
    joints: tuple[str, ...]

    @property
    def category(self) -> str:
        return self.id.split("/")[0]


@dataclass(frozen=True, eq=False)
class Piece:
    mesh: trimesh.Trimesh
    part: str | None
    """The name of the part that carries it."""
    is_handle: bool


@dataclass(frozen=True, eq=False)
class TruePart:
    """A link with a handle, closed. Positive motion opens it, as far as `travel`."""

    name: str
    type: JointType
    axis: Floats
    origin_m: Floats
    travel: float


@dataclass(frozen=True, eq=False)
class Model:
    """Closed, in metres, facing -y, and standing on the middle of the floor z = 0."""

    pieces: list[Piece]
    parts: list[TruePart]

    def triangles_m(self, part: TruePart, of_handle: bool) -> Floats:
        own = [one for one in self.pieces if (one.part, one.is_handle) == (part.name, of_handle)]
        return np.concatenate([one.mesh.triangles for one in own])

    @property
    def bounds_m(self) -> Floats:
        return bounds_of(np.concatenate([piece.mesh.bounds for piece in self.pieces]))


def bounds_of(points: Floats) -> Floats:
    points = points.reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


def read_index(folder: Path) -> list[Entry]:
    with naming(folder / INDEX_FILE):
        try:
            return [
                Entry(
                    one["id"],
                    folder / one["id"] / one["file"],
                    tuple(joint["name"] for joint in one["joints"]),
                )
                for one in json.loads((folder / INDEX_FILE).read_bytes())
            ]
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"not a list of objects with id, file and joints: {error}") from error


class Urdf:
    """An object's description. Its meshes are read only by `load`."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._visuals: list[tuple[Element, Floats, str | None]] = []
        self.parts: list[TruePart] = []
        with naming(entry.path):
            try:
                self._read(ElementTree.parse(entry.path).getroot())
            except (SyntaxError, ValueError, KeyError, RecursionError) as error:
                raise InputError(f"not a URDF tree: {error}") from error

    def load(self) -> Model:
        with naming(self._entry.path):
            pieces = [
                Piece(mesh.apply_transform(T_root_visual), part, _is_handle(visual))
                for visual, T_root_visual, part in self._visuals
                for mesh in self._meshes(visual)
            ]
            drawn = {(piece.part, piece.is_handle) for piece in pieces}
            for part in self.parts:
                if not {(part.name, True), (part.name, False)} <= drawn:
                    raise InputError(f"the panel or the handle of {part.name} has no faces")
            return self._at_real_size(Model(pieces, self.parts))

    def _read(self, robot: Element) -> None:
        self._links = {link.attrib["name"]: link for link in robot.findall("link")}
        self._joints = robot.findall("joint")
        children = [_attribute(joint, "child", "link") for joint in self._joints]
        roots = set(self._links) - set(children)
        if len(roots) != 1 or len(set(children)) != len(children):
            raise ValueError("each link but one must hang on exactly one joint")
        self._walk(roots.pop(), np.eye(4), None)

    def _walk(self, link: str, T_root_link: Floats, part: str | None) -> None:
        for visual in self._links[link].findall("visual"):
            self._visuals.append((visual, T_root_link @ _origin(visual), part))
        for joint, child in self._below(link):
            T_root_child, carrier = T_root_link @ _origin(joint), part
            if kind := _TYPES.get(joint.attrib["type"]):
                axis = _numbers(_attribute(joint, "axis", "xyz", "1 0 0"))
                if not axis.any():
                    raise ValueError(f"the axis of {joint.attrib['name']} is zero")
                axis /= np.linalg.norm(axis)
                closed, opened = _closed_and_open(joint)
                T_root_child = T_root_child @ motions(kind, axis, np.zeros(3), np.r_[closed])[0]
                # A lever turns too, but it is all handle: it belongs to the door that carries it.
                if part is None and self._kinds_of_visual(child) == {True, False}:
                    carrier = joint.attrib["name"]
                    axis = T_root_child[:3, :3] @ axis * (1 if opened >= closed else -1)
                    travel = abs(opened - closed)
                    self.parts.append(TruePart(carrier, kind, axis, T_root_child[:3, 3], travel))
            self._walk(child, T_root_child, carrier)

    def _below(self, link: str) -> Iterator[tuple[Element, str]]:
        for joint in self._joints:
            if _attribute(joint, "parent", "link") == link:
                yield joint, _attribute(joint, "child", "link")

    def _kinds_of_visual(self, link: str) -> set[bool]:
        own = set(map(_is_handle, self._links[link].findall("visual")))
        return own.union(*(self._kinds_of_visual(child) for _, child in self._below(link)))

    def _meshes(self, visual: Element) -> list[trimesh.Trimesh]:
        """One for each material."""
        name = _attribute(visual, "geometry/mesh", "filename")
        try:
            if not name:
                return [_primitive(visual)]
            path = self._entry.path.parent / name
            # Textures lie beside the meshes' folder, which trimesh would not leave by itself.
            resolver = trimesh.resolvers.FilePathResolver(str(path), allow_anywhere=True)
            meshes = trimesh.load_scene(path, resolver=resolver, process=False).dump()
            scale = _numbers(_attribute(visual, "geometry/mesh", "scale", "1 1 1"))
        except Exception as error:  # Each of trimesh's formats fails with errors of its own.
            raise InputError(f"cannot read {name or 'a shape'}: {error}") from error
        solid = [mesh for mesh in meshes if isinstance(mesh, trimesh.Trimesh) and mesh.area > 0]
        return [mesh.apply_scale(scale) for mesh in solid]

    def _at_real_size(self, model: Model) -> Model:
        scale, yaw, category = 1.0, -np.pi / 2, self._entry.category
        if self._entry.path.parent.name.startswith(PARTNET_PREFIX):
            if category not in PARTNET_SIZES_M:
                raise InputError(f"no real size is known for the category {category!r}")
            longest = float(np.ptp(model.bounds_m, axis=0).max())
            scale, yaw = PARTNET_SIZES_M[category] / longest, np.pi / 2
        T_world_root = pose(yaw=yaw) @ np.diag([scale, scale, scale, 1])
        low_m, high_m = bounds_of(transform(T_world_root, model.bounds_m))
        T_world_root[:3, 3] = -np.r_[(low_m + high_m)[:2] / 2, low_m[2]]
        for piece in model.pieces:
            piece.mesh.apply_transform(T_world_root)
        parts = [
            replace(
                part,
                axis=T_world_root[:3, :3] @ part.axis / scale,
                origin_m=transform(T_world_root, part.origin_m),
                travel=part.travel * (scale if part.type is JointType.PRISMATIC else 1),
            )
            for part in model.parts
        ]
        return Model(model.pieces, parts)


def _primitive(visual: Element) -> trimesh.Trimesh:
    shape = visual.findall("geometry/*")[0]
    if shape.tag == "box":
        mesh = trimesh.creation.box(_numbers(shape.attrib["size"]))
    elif shape.tag == "cylinder":
        mesh = trimesh.creation.cylinder(
            float(shape.attrib["radius"]), float(shape.attrib["length"])
        )
    else:
        mesh = trimesh.creation.icosphere(radius=float(shape.attrib["radius"]))
    rgba = _attribute(visual, "material/color", "rgba", "0.7 0.7 0.7 1")
    mesh.visual.face_colors = np.array(rgba.split(), float)
    return mesh


def _is_handle(visual: Element) -> bool:
    return visual.get("name", "").startswith("handle")


def _attribute(element: Element, path: str, name: str, default: str = "") -> str:
    found = element.find(path)
    return default if found is None else found.get(name, default)


def _numbers(text: str) -> Floats:
    return np.array(text.split(), float).reshape(3)


def _origin(element: Element) -> Floats:
    xyz, rpy = (_numbers(_attribute(element, "origin", name, "0 0 0")) for name in ("xyz", "rpy"))
    return compose_matrix(angles=rpy, translate=xyz)


def _closed_and_open(joint: Element) -> tuple[float, float]:
    """A part is closed at its lower limit, unless its upper one is zero."""
    lower, upper = (float(_attribute(joint, "limit", name, "0")) for name in ("lower", "upper"))
    return (upper, lower) if abs(upper) < _ZERO else (lower, upper)
