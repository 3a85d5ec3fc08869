"""Draws a MuJoCo model without a display: colour, exact depth, and the geom at each pixel."""

import atexit
import math
from dataclasses import dataclass

import mujoco
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera
from articulation_perception.scenes.scene import HEIGHT, WIDTH

NEAR_M, FAR_M = 0.05, 20.0
VISUAL_XML = f"""
  <statistic extent="1"/>
  <visual>
    <global offwidth="{WIDTH}" offheight="{HEIGHT}"/>
    <quality shadowsize="4096" offsamples="4" numslices="32" numstacks="8" numquads="3"/>
    <map znear="{NEAR_M}" zfar="{FAR_M}" shadowscale="0.7"/>
    <headlight diffuse="0.08 0.08 0.08" specular="0.1 0.1 0.1"/>
  </visual>
"""


@dataclass(frozen=True, eq=False)
class Render:
    color_rgb: Array
    depth_m: Array
    """float32, exact at each pixel's centre."""
    shapes: Array
    """Each pixel's geom, which is its row in the `Solids`, or -1."""


class Rasteriser:
    def __init__(self, model: mujoco.MjModel) -> None:
        """The model has VISUAL_XML's settings, and a camera."""
        self._model, self._data = model, mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, model.ngeom + 10)
        self._camera, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._viewport = mujoco.MjrRect(0, 0, WIDTH, HEIGHT)
        self._gl = mujoco.GLContext(WIDTH, HEIGHT)
        self._gl.make_current()
        self._smooth = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        # Multisampling would blend ids at edges and take depth off the pixel's centre.
        model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
        self._exact = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        atexit.register(self.close)

    def close(self) -> None:
        atexit.unregister(self.close)
        self._gl.make_current()
        self._smooth.free()
        self._exact.free()
        del self._gl  # It frees itself, which it could no longer do as Python exits.

    def _rasterise(self, camera: Camera, T_world_camera: Floats, with_color: bool = True) -> Render:
        self._gl.make_current()
        model, data = self._model, self._data
        model.cam_fovy[0] = math.degrees(2 * math.atan(HEIGHT / 2 / camera.fy))
        data.cam_xpos[0] = T_world_camera[:3, 3]
        # MuJoCo's cameras look along -z, with y up.
        data.cam_xmat[0] = (T_world_camera[:3, :3] * (1, -1, -1)).ravel()
        color, ids = np.zeros((2, HEIGHT, WIDTH, 3), np.uint8)
        buffer = np.empty((HEIGHT, WIDTH), np.float32)
        if with_color:
            self._draw(self._smooth, color, None)
        opacities = model.geom_rgba[:, 3].copy()
        model.geom_rgba[:, 3] = 1  # Glass, too, has an id and a depth.
        self._draw(self._exact, ids, buffer)
        model.geom_rgba[:, 3] = opacities
        shapes = ids[::-1, :, 0] + (ids[::-1, :, 1].astype(np.int32) << 8) - 1
        depth_m = NEAR_M / (1 - buffer[::-1] * np.float32(1 - NEAR_M / FAR_M))
        return Render(np.ascontiguousarray(color[::-1]), depth_m, shapes)

    def _draw(self, context: mujoco.MjrContext, rgb: Array, depth: Array | None) -> None:
        everything, flag = mujoco.mjtCatBit.mjCAT_ALL, mujoco.mjtRndFlag
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._scene
        )
        self._scene.flags[flag.mjRND_SEGMENT] = context is self._exact
        self._scene.flags[flag.mjRND_IDCOLOR] = context is self._exact
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(self._viewport, self._scene, context)
        mujoco.mjr_readPixels(rgb, depth, self._viewport, context)
