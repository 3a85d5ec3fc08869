"""An object before a wall, as an RGB-D camera sees it."""

from collections import defaultdict
from typing import Any

import cv2
import mujoco
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.planning.poses import motions
from articulation_perception.scenes.materials import Texture
from articulation_perception.scenes.rasteriser import VISUAL_XML, Rasteriser
from articulation_perception.scenes.scene import centred_camera
from articulation_perception.scenes.sensor import develop, measure_depth
from articulation_perception.scenes.textures import TextureLibrary
from articulation_perception.simulation.objects import Model, TruePart
from articulation_perception.streams.axes import xyzw_from_rotation

CAMERA = centred_camera(69)
BRIGHTNESS = 0.55
EXPOSURE = 1.35
GLASS_DROPOUT = 0.7
MAX_TEXTURE_PX = 512

_ROOM_XML = """<mujoco>
  {visual}
  <default><geom contype="0" conaffinity="0"/><material specular="0.15" shininess="0.2"/></default>
  <asset><material name="floor" texuniform="true" texrepeat="1.5 1.5"/></asset>
  <worldbody>
    <camera/>
    <light pos="-1.2 -2.2 3.2" dir="1.2 2.2 -2.7" cutoff="60" exponent="0" diffuse=".45 .44 .42"/>
    <light directional="true" dir="-2 2 -1" castshadow="false" diffuse=".2 .2 .21"/>
    <geom type="plane" size="8 8 1" material="floor"/>
    <geom type="plane" size="8 8 1" pos="0 {wall_m} 0" zaxis="0 -1 0" rgba=".78 .77 .72 1"/>
  </worldbody>
</mujoco>"""


class Stage(Rasteriser):
    def __init__(self, model: Model) -> None:
        wall_m = model.bounds_m[1, 1] + 0.05
        spec = mujoco.MjSpec.from_string(_ROOM_XML.format(visual=VISUAL_XML, wall_m=wall_m))
        spec.visual.headlight.ambient = [0.3] * 3
        floor_rgb = TextureLibrary(None).image(Texture("floor", 4))
        _add_texture(spec, spec.material("floor"), floor_rgb)
        _add_model(spec, model)
        try:
            super().__init__(spec.compile())
        except ValueError as error:
            raise InputError(f"MuJoCo cannot draw it: {error}") from error
        mujoco.mj_forward(self._model, self._data)
        self._dropout = np.float32(GLASS_DROPOUT) * (self._model.geom_rgba[:, 3] < 1)

    def move(self, part: TruePart, position: float) -> None:
        moved = motions(part.type, part.axis, part.origin_m, np.array([position]))[0]
        index = self._model.body(part.name).mocapid[0]
        self._data.mocap_pos[index] = moved[:3, 3]
        self._data.mocap_quat[index] = np.roll(xyzw_from_rotation(moved[:3, :3]), 1)
        mujoco.mj_kinematics(self._model, self._data)

    def picture(self, T_world_camera: Floats) -> Array:
        """With no noise and a fixed exposure, for animations."""
        return cv2.convertScaleAbs(
            self._rasterise(CAMERA, T_world_camera).color_rgb, alpha=EXPOSURE
        )

    def look(self, T_world_camera: Floats, rng: np.random.Generator) -> Frame:
        """With the exposure, noise and holes of a stereo camera."""
        render = self._rasterise(CAMERA, T_world_camera)
        matte = np.zeros_like(render.depth_m)
        color_rgb = develop(rng, render.color_rgb, render.depth_m, matte, BRIGHTNESS)
        dropout = self._dropout[render.shapes]
        depth_mm = measure_depth(rng, render.depth_m, dropout, CAMERA, stereo=True)
        return Frame(color_rgb, depth_mm * np.float32(0.001), CAMERA)


def _add_model(spec: mujoco.MjSpec, model: Model) -> None:
    """One geom for each look of each part: an object may have hundreds of meshes."""
    bodies = {
        part.name: spec.worldbody.add_body(name=part.name, mocap=True) for part in model.parts
    }
    groups, images = defaultdict(list), {}
    for piece in model.pieces:
        rgba, image = _look_of(piece.mesh.visual)
        key = image and hash(image.tobytes())
        images[key] = image
        groups[piece.part, rgba, key].append(piece.mesh)
    materials = {key: spec.add_material(name=f"look {key}") for key in images}
    for key, image in images.items():
        if image:
            image = image.convert("RGB").resize(np.clip(image.size, 4, MAX_TEXTURE_PX).tolist())
            _add_texture(spec, materials[key], np.asarray(image))
    for number, ((part, rgba, key), meshes) in enumerate(groups.items()):
        _add_mesh(spec, f"mesh {number}", meshes, textured=key is not None)
        (bodies[part] if part else spec.worldbody).add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=f"mesh {number}",
            material=materials[key].name,
            rgba=rgba,
        )


def _look_of(visual: Any) -> tuple[tuple[float, ...], Any]:
    """Its colour, and its texture as a PIL image or None."""
    material = getattr(visual, "material", None)
    if material is None:
        return tuple(visual.main_color / 255), None
    if hasattr(material, "to_simple"):
        material = material.to_simple()
    opacity = float(material.kwargs.get("d", [1])[0])
    image = material.image if visual.uv is not None else None
    return (*material.diffuse[:3] / 255, opacity), image


def _add_texture(spec: mujoco.MjSpec, material: Any, rgb: Array) -> None:
    height, width = rgb.shape[:2]
    texture = spec.add_texture(
        name=material.name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height
    )
    texture.data = rgb.tobytes()
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = texture.name


def _add_mesh(spec: mujoco.MjSpec, name: str, meshes: list[Any], textured: bool) -> None:
    """Faces share no vertex, so that edges stay sharp."""
    corners_m = np.concatenate([mesh.triangles for mesh in meshes]).reshape(-1, 3)
    # MuJoCo refuses a mesh of under four vertices, so a lone triangle comes twice.
    order = np.resize(np.arange(len(corners_m)), max(len(corners_m), 6))
    mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    mesh.uservert, mesh.userface = corners_m[order].ravel(), np.arange(len(order))
    if textured:
        uv = np.concatenate([one.visual.uv[one.faces] for one in meshes]).reshape(-1, 2)
        # OBJ counts rows from the bottom, and MuJoCo from the top.
        mesh.usertexcoord = (uv[order] * (1, -1) + (0, 1)).ravel()
