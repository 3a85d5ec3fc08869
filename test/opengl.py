"""Skips tests that draw, where MuJoCo or a headless OpenGL is not installed."""

import pytest

from articulation_perception.errors import ArticulationError
from articulation_perception.scenes.gl import choose_gl


def require_opengl():
    try:
        choose_gl()
    except ArticulationError as error:
        pytest.skip(str(error))
