"""Writes generated objects as URDF with meshes, in the layout that `evaluate opening` reads."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.obj import export_obj
from trimesh.visual.material import SimpleMaterial

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.scenes.links import Link, Primitive, Solids, flatten, pose, transform
from articulation_perception.scenes.materials import Dice, Material
from articulation_perception.scenes.meshes import mesh_points
from articulation_perception.scenes.objects.stage import CATEGORIES
from articulation_perception.scenes.textures import TextureLibrary
from articulation_perception.simulation.objects import INDEX_FILE

TURNS = ("cabinet", "fridge", "cabinet", "dishwasher", "cabinet", "table", "oven", "microwave")
URDF_FILE = "model.urdf"


def export_objects(folder: Path, count: int, seed: int = 0, textures: Path | None = None) -> None:
    """Object i depends only on `seed`, i and `textures`. Each has a part with a handle."""
    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError("is not empty; use a new folder")
    library, index = TextureLibrary(textures), []
    for number in range(count):
        category = TURNS[number % len(TURNS)]
        name = f"{category}/{number:06d}"
        solids = _build(Dice(f"{seed}/{number}"), category)
        joints = _write_object(folder / name, solids, library)
        index.append({"id": name, "file": URDF_FILE, "joints": joints})
    write_atomically(folder / INDEX_FILE, json.dumps(index).encode())


def _build(dice: Dice, category: str) -> Solids:
    while True:
        body = Link(pose(yaw=np.pi / 2), segment=True)  # So that it faces +x.
        CATEGORIES[category][1][0](body, dice)
        solids = flatten(body)
        if any(_is_handle(solids, segment) for segment in range(len(solids.segments))):
            return solids


def _is_handle(solids: Solids, segment: int) -> bool:
    own = solids.segments[segment]
    return own.parent >= 0 and not own.motion and solids.segments[own.parent].motion is not None


def _write_object(folder: Path, solids: Solids, library: TextureLibrary) -> list[dict[str, Any]]:
    """Links keep the object's axes, and lie at their joint's origin. Returns the moving joints."""
    robot, moving = Element("robot", name=folder.name), []
    origins_m = [
        transform(one.T_world_link, np.array(one.motion.origin if one.motion else (0.0, 0, 0)))
        * (one.parent >= 0)
        for one in solids.segments
    ]
    for number, segment in enumerate(solids.segments):
        name = f"link_{number}"
        link = SubElement(robot, "link", name=name)
        for look, mesh in enumerate(_meshes(solids, number, library)):
            kind = "handle" if _is_handle(solids, number) else "surface"
            geometry = SubElement(SubElement(link, "visual", name=f"{kind}-{look}"), "geometry")
            SubElement(geometry, "mesh", filename=f"{name}_{look}.obj")
            _write_mesh(folder, f"{name}_{look}", mesh.apply_translation(-origins_m[number]))
        if segment.parent < 0:
            continue
        motion = segment.motion
        attributes = {"name": f"joint_{number}", "type": motion.type if motion else "fixed"}
        joint = SubElement(robot, "joint", attributes)
        SubElement(joint, "parent", link=f"link_{segment.parent}")
        SubElement(joint, "child", link=name)
        SubElement(joint, "origin", xyz=_text(origins_m[number] - origins_m[segment.parent]))
        if motion:
            SubElement(joint, "axis", xyz=_text(segment.T_world_link[:3, :3] @ motion.axis))
            SubElement(joint, "limit", lower="0", upper=str(motion.limit), effort="0", velocity="0")
            moving.append(attributes)
    write_atomically(folder / URDF_FILE, ElementTree.tostring(robot))
    return moving


def _text(vector: Floats) -> str:
    return " ".join(f"{value:.6f}" for value in vector)


def _meshes(solids: Solids, segment: int, library: TextureLibrary) -> list[trimesh.Trimesh]:
    triangles_m: dict[Material, list[Floats]] = defaultdict(list)
    places_m: dict[Material, list[Floats]] = defaultdict(list)
    for row in np.flatnonzero(solids.segment_of_shape == segment):
        own_m = _unit_triangles(Primitive(solids.primitives[row])) * solids.half_sizes[row]
        material = solids.materials[row]
        triangles_m[material].append(own_m @ solids.rotations[row].T + solids.centres[row])
        places_m[material].append(own_m[..., :2])  # A texture is projected along a shape's own z.
    meshes: list[trimesh.Trimesh] = []
    for material, triangles in triangles_m.items():
        mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.vstack(triangles)), process=False)
        image = material.texture and Image.fromarray(library.image(material.texture))
        look = SimpleMaterial(image, diffuse=np.array([*material.rgb, 1.0]))
        look.name = f"look_{segment}_{len(meshes)}"  # It names the texture's file.
        uv = np.vstack(places_m[material]).reshape(-1, 2) / material.tile_m
        mesh.visual = trimesh.visual.TextureVisuals(uv, look)
        meshes.append(mesh)
    return meshes


@cache
def _unit_triangles(primitive: Primitive) -> Floats:
    if primitive is Primitive.BOX:
        return trimesh.creation.box((2, 2, 2)).triangles
    if primitive is Primitive.CYLINDER:
        return trimesh.creation.cylinder(1, 2, sections=16).triangles
    if primitive is Primitive.ELLIPSOID:
        return trimesh.creation.icosphere(2).triangles
    return trimesh.convex.convex_hull(mesh_points(primitive)).triangles


def _write_mesh(folder: Path, name: str, mesh: trimesh.Trimesh) -> None:
    text, files = export_obj(mesh, return_texture=True, mtl_name=f"{name}.mtl", digits=5)
    for file, content in (files | {f"{name}.obj": text.encode()}).items():
        write_atomically(folder / file, content)
