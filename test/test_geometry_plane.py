import numpy as np
import pytest

from articulation_perception.geometry.plane import Plane, fit_planes


def fit_plane(rays, depth_m):
    fit = fit_planes(rays[None], depth_m[None], np.ones((1, len(rays)), bool))
    return fit.plane[0], fit.on_plane[0]


def random_plane(rng):
    rays = np.column_stack(
        [rng.uniform(-0.15, 0.15, (500, 2)) + rng.uniform(-0.3, 0.3, 2), [1] * 500]
    )
    coefficients = np.append(rng.uniform(-0.7, 0.7, 2), 1) / rng.uniform(0.5, 3)
    return rays, Plane(coefficients, np.zeros((3, 3)))


def degrees_between(a, b):
    return np.degrees(np.arccos(min(1, a.normal @ b.normal)))


@pytest.mark.parametrize("seed", range(30))
def test_a_third_of_clutter_does_not_tilt_the_plane(seed):
    rng = np.random.default_rng(seed)
    rays, true = random_plane(rng)
    depth_m = 1 / (rays @ true.coefficients + rng.normal(0, 0.001, len(rays)))
    clutter = rays[:, 0] < np.quantile(rays[:, 0], 1 / 3)
    depth_m[clutter] *= rng.uniform(0.6, 0.9, clutter.sum())
    plane, on_plane = fit_plane(rays, depth_m)
    assert degrees_between(plane, true) < 1
    assert (on_plane == ~clutter).mean() > 0.98


def test_depth_in_steps_gives_the_slope_and_not_one_step():
    rays, _ = random_plane(np.random.default_rng(0))
    true = Plane(np.array([0.04, 0, 0.4]), np.zeros((3, 3)))
    step = 0.00285
    plane, _ = fit_plane(rays, 1 / (np.round(rays @ true.coefficients / step) * step))
    assert degrees_between(plane, true) < 1


def test_too_few_points_or_a_line_of_them_give_no_plane_and_leave_other_rows_alone():
    rays, true = random_plane(np.random.default_rng(0))
    line = rays * (1, 0, 1)
    valid = np.arange(len(rays)) < np.array([[0], [20], [500], [100]])
    rays = np.array([rays, rays, line, rays])
    fit = fit_planes(rays, np.where(valid, 1 / (rays @ true.coefficients), 1), valid)
    assert fit.found.tolist() == [False, False, False, True]
    assert (fit.on_plane == valid & fit.found[:, None]).all()
    assert fit.plane[3].coefficients == pytest.approx(true.coefficients)
    assert np.isfinite(fit.plane.normal).all()


@pytest.mark.parametrize("seed", range(10))
def test_loosening_adds_the_stated_tilt_and_offset_and_nothing_else(seed):
    rays, plane = random_plane(np.random.default_rng(seed))
    point_m = plane.lift(rays[:1])
    tilted, shifted = plane.loosened(rays[0], 0.1, 0), plane.loosened(rays[0], 0, 0.02)
    assert tilted.normal_sigma_rad == pytest.approx(0.1 * 2**0.5)
    assert tilted.depth_sigma_m(point_m) == pytest.approx(0, abs=1e-7)
    assert shifted.normal_sigma_rad == pytest.approx(0, abs=1e-7)
    facing = -point_m @ plane.normal / np.linalg.norm(point_m)
    assert shifted.depth_sigma_m(point_m) * facing == pytest.approx(0.02)


def test_fusing_leans_to_the_surer_plane_in_either_order():
    both = Plane(np.array([[0.0, 0, 1], [0.1, 0, 1]]), np.multiply.outer([1e-6, 9e-6], np.eye(3)))
    fused = both.fused(both, ~np.eye(2, dtype=bool))
    assert fused.coefficients == pytest.approx(np.array([[0.01, 0, 1]] * 2))
    assert (fused.normal_sigma_rad < both.normal_sigma_rad.min()).all()
