"""Choose how MuJoCo reaches OpenGL. It reads MUJOCO_GL once, when it is first imported."""

import importlib.util
import os
import subprocess
import sys

from articulation_perception.errors import ArticulationError

PROBE = "import mujoco; c = mujoco.GLContext(8, 8); c.make_current(); c.free()"


def choose_gl() -> None:
    """Set MUJOCO_GL, unless it is set, to the first back end that works without a display."""
    if importlib.util.find_spec("mujoco") is None:
        raise ArticulationError("drawing scenes needs MuJoCo: pip install mujoco")
    if os.environ.get("MUJOCO_GL"):
        return
    for backend in ("egl", "osmesa"):
        # In a process of its own, because a failed import cannot be undone.
        environment = os.environ | {"MUJOCO_GL": backend}
        probe = subprocess.run([sys.executable, "-c", PROBE], env=environment, capture_output=True)
        if probe.returncode == 0:
            os.environ["MUJOCO_GL"] = backend
            return
    raise ArticulationError("MuJoCo found neither EGL nor OSMesa: sudo apt install libosmesa6")
