import numpy as np
import pytest

from articulation_perception.geometry.vectors import distance_to_line, lines_angle_rad, unit


def test_a_line_is_as_far_as_its_nearest_point():
    rng = np.random.default_rng(0)
    points, origin, axis = rng.normal(size=(9, 3)), rng.normal(size=3), unit(rng.normal(size=3))
    line = origin + np.outer(np.linspace(-9, 9, 20_000), axis)
    nearest = np.linalg.norm(points[:, None] - line, axis=-1).min(1)
    assert distance_to_line(points, origin, axis) == pytest.approx(nearest, abs=1e-4)


@pytest.mark.parametrize("angle_rad", [0, 0.3, np.pi / 2])
def test_lines_have_no_direction(angle_rad):
    a, b = np.array([1 + 1e-9, 0, 0]), np.array([np.cos(angle_rad), np.sin(angle_rad), 0])
    assert lines_angle_rad(a, b) == lines_angle_rad(b, -a) == pytest.approx(angle_rad)
