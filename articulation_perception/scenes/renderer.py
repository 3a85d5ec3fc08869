"""Rasterise scenes with MuJoCo: one compiled model, whose geoms are reshaped for each scene."""

from pathlib import Path

import mujoco
import numpy as np

from articulation_perception.scenes.links import Primitive, Solids
from articulation_perception.scenes.materials import Finish, Texture
from articulation_perception.scenes.meshes import PROFILES, mesh_points
from articulation_perception.scenes.rasteriser import VISUAL_XML, Rasteriser, Render
from articulation_perception.scenes.scene import Scene
from articulation_perception.scenes.textures import SIDE_PX, TextureLibrary

MAX_GEOMS = 4000
TEXTURE_SLOTS = 24
HIDDEN_GROUP = 5
FINISHES = {
    Finish.MATTE: 'specular="0.03" shininess="0.1"',
    Finish.SATIN: 'specular="0.2" shininess="0.2"',
    Finish.GLOSS: 'specular="0.6" shininess="0.35"',
    Finish.GLOW: 'specular="0" emission="0.7"',
}
_GEOM = mujoco.mjtGeom
GEOM_TYPES = np.array(
    [int(t) for t in (_GEOM.mjGEOM_BOX, _GEOM.mjGEOM_CYLINDER, _GEOM.mjGEOM_ELLIPSOID)]
    + [int(_GEOM.mjGEOM_MESH)] * len(PROFILES)
)


def _model_xml() -> str:
    assets = [
        f'<texture name="t{slot}" type="2d" builtin="flat" width="{SIDE_PX}" height="{SIDE_PX}"/>'
        for slot in range(TEXTURE_SLOTS)
    ]
    for slot in range(-1, TEXTURE_SLOTS):
        texture = f'texture="t{slot}" texuniform="true"' if slot >= 0 else ""
        assets += [f'<material name="m{slot}_{f.name}" {texture} {FINISHES[f]}/>' for f in Finish]
    for primitive in PROFILES:
        points = " ".join(f"{value:.5f}" for value in mesh_points(primitive).ravel())
        assets.append(f'<mesh name="{primitive.name}" vertex="{points}"/>')
    meshes = "".join(f'<geom type="mesh" mesh="{primitive.name}"/>' for primitive in PROFILES)
    return f"""<mujoco>
      {VISUAL_XML}
      <default><geom contype="0" conaffinity="0" size="1"/></default>
      <asset>{"".join(assets)}</asset>
      <worldbody>
        <camera/>
        <light cutoff="80" exponent="1.5" attenuation="0.7 0 0.06"/>
        {'<light cutoff="180" castshadow="false" attenuation="0.6 0 0.1"/>' * 2}
        {meshes}{"<geom/>" * (MAX_GEOMS - len(PROFILES))}
      </worldbody>
    </mujoco>"""


class Renderer(Rasteriser):
    def __init__(self, textures: Path | None = None) -> None:
        self._library = TextureLibrary(textures)
        model = mujoco.MjModel.from_xml_string(_model_xml())
        super().__init__(model)
        # The compiler moves each mesh to its centre of mass and principal axes; these undo that.
        self._mesh_shifts = np.zeros((len(Primitive), 3))
        self._mesh_turns = np.tile(np.eye(3), (len(Primitive), 1, 1))
        for mesh, primitive in enumerate(PROFILES):
            self._mesh_shifts[primitive] = model.mesh_pos[mesh]
            mujoco.mju_quat2Mat(self._mesh_turns[primitive].reshape(9), model.mesh_quat[mesh])

    def render(self, scene: Scene, solids: Solids, with_color: bool = True) -> Render:
        """Without colour the picture is black, and drawing is several times quicker."""
        self._gl.make_current()
        self._place_geoms(solids, with_color)
        self._place_lights(scene)
        return self._rasterise(scene.camera, scene.T_world_camera, with_color)

    def _place_geoms(self, solids: Solids, with_color: bool) -> None:
        model, count, primitives = self._model, len(solids.materials), solids.primitives
        if count > MAX_GEOMS:
            raise ValueError(f"the scene has {count} shapes, and the renderer holds {MAX_GEOMS}")
        slots = self._upload_textures(solids) if with_color else {}
        looks = np.array(
            [
                (*m.rgb, m.opacity, slots.get(m.texture, 0) * len(Finish) + m.finish, m.tile_m)
                for m in solids.materials
            ]
        )
        # Scale goes into the geom's matrix. That gives elliptic cylinders and stretched meshes,
        # and sets the size of a texture, which repeats every two units of a geom's own size.
        sizes = solids.half_sizes / looks[:, 5:] * 2
        round_, mesh = primitives == Primitive.CYLINDER, primitives >= min(PROFILES)
        sizes[round_] = sizes[round_, :1]
        sizes[mesh] = 1
        matrices = solids.rotations * (solids.half_sizes / sizes)[:, None, :]
        shifts = np.einsum("nij,nj->ni", matrices, self._mesh_shifts[primitives])
        model.geom_group[:count], model.geom_group[count:] = 0, HIDDEN_GROUP
        model.geom_type[:count] = GEOM_TYPES[primitives]
        model.geom_dataid[:count] = np.where(mesh, primitives - min(PROFILES), -1)
        model.geom_size[:count] = sizes
        model.geom_rgba[:count] = looks[:, :4]
        model.geom_matid[:count] = looks[:, 4]
        self._data.geom_xpos[:count] = solids.centres + shifts
        self._data.geom_xmat[:count] = (matrices @ self._mesh_turns[primitives]).reshape(-1, 9)

    def _upload_textures(self, solids: Solids) -> dict[Texture | None, int]:
        """Give the slots, from 1, to the textures of the largest shapes. The rest stay plain."""
        slots: dict[Texture | None, int] = {}
        areas = solids.half_sizes[:, 0] * solids.half_sizes[:, 1]
        for row in np.argsort(-areas, kind="stable").tolist():
            texture = solids.materials[row].texture
            if texture and texture not in slots and len(slots) < TEXTURE_SLOTS:
                pixels, start = self._library.image(texture), self._model.tex_adr[len(slots)]
                self._model.tex_data[start : start + pixels.size] = pixels.ravel()
                mujoco.mjr_uploadTexture(self._model, self._smooth, len(slots))
                slots[texture] = len(slots) + 1
        return slots

    def _place_lights(self, scene: Scene) -> None:
        model, data, lighting = self._model, self._data, scene.lighting
        directions = lighting.aim - lighting.positions
        data.light_xpos[:] = lighting.positions
        data.light_xdir[:] = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        model.light_diffuse[:] = model.light_specular[:] = lighting.colours
        model.vis.headlight.ambient[:] = lighting.ambient
