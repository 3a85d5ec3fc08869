from itertools import product

import cv2
import numpy as np
import pytest

from articulation_perception.geometry.vectors import unit
from articulation_perception.pairs.contract import FLOW_TURN_RAD
from articulation_perception.pairs.flows import cross_planes, fit_rigid
from articulation_perception.pairs.forest import best_forest
from articulation_perception.pairs.modes import FIXED, PRISMATIC, REVOLUTE


def plate(rng):
    return rng.uniform(-1, 1, (40, 3)) * (0.6, 0.8, 0)


def turned(points, axis, origin):
    return (points - origin) @ cv2.Rodrigues(FLOW_TURN_RAD * axis)[0].T + origin - points


@pytest.mark.parametrize("seed", range(20))
def test_any_hinge_is_found_through_noise_and_a_fifth_of_outliers(seed):
    rng = np.random.default_rng(seed)
    points, axis, origin = plate(rng), unit(rng.normal(size=3)), rng.uniform(-1, 1, 3)
    flow = turned(points, axis, origin) + rng.normal(0, 0.003, points.shape)
    flow[:8] = rng.normal(0, 0.5, (8, 3))
    motion = fit_rigid(points, flow)
    assert motion.kind == REVOLUTE
    assert motion.axis @ axis > np.cos(0.02)
    assert np.linalg.norm(np.cross(motion.origin - origin, axis)) < 0.03


@pytest.mark.parametrize("fit", [fit_rigid, cross_planes])
def test_both_methods_tell_a_door_a_drawer_and_a_handle(fit):
    points, up = plate(np.random.default_rng(0)), np.array([0, 1.0, 0])
    door = fit(points, turned(points, up, (0.6, 0, 0)))
    assert door.kind == REVOLUTE
    np.testing.assert_allclose([door.axis, door.origin], [up, (0.6, 0, 0)], atol=1e-3)
    drawer = fit(points, np.tile([0, 0, 0.3], (40, 1)))
    assert drawer.kind == PRISMATIC
    np.testing.assert_allclose(drawer.axis * drawer.travel, (0, 0, 0.3), atol=1e-6)
    assert fit(points, np.zeros((40, 3))).kind == FIXED


@pytest.mark.parametrize("fit", [fit_rigid, cross_planes])
def test_parts_that_are_fitted_together_get_what_each_gets_alone(fit):
    rng = np.random.default_rng(0)
    points = np.array([plate(rng) for _ in range(3)])
    flows = rng.normal(0, 0.003, points.shape)
    flows[1] += turned(points[1], np.array([0, 1.0, 0]), (0.6, 0, 0))
    flows[2] += (0, 0, 0.3)
    together = fit(points, flows)
    assert together.kind.tolist() == [FIXED, REVOLUTE, PRISMATIC]
    for i in range(3):
        for column, alone in zip(together, fit(points[i], flows[i]), strict=True):
            np.testing.assert_allclose(column[i], alone, atol=1e-9)


def test_only_the_rigid_fit_finds_a_knob_that_turns_in_its_own_plane():
    points = plate(np.random.default_rng(0))
    flow = turned(points, np.array([0, 0, 1.0]), np.zeros(3))
    assert fit_rigid(points, flow).axis[2] == pytest.approx(1)
    assert fit_rigid(points, flow).kind == REVOLUTE
    assert cross_planes(points, flow).kind != REVOLUTE


@pytest.mark.parametrize("spread", [(0, 0, 0), (1, 0, 0)])
def test_a_point_or_a_line_that_slides_is_not_taken_to_turn(spread):
    points = plate(np.random.default_rng(0)) * spread
    motion = fit_rigid(points, np.tile([0, 0.3, 0], (40, 1)))
    assert motion.kind == PRISMATIC
    np.testing.assert_allclose(motion.axis, (0, 1, 0), atol=1e-6)


def is_forest(parents):
    reached = list(parents)
    for _ in parents:
        reached = [parents[node] if node >= 0 else -1 for node in reached]
    return max(reached) < 0


@pytest.mark.parametrize("seed", range(30))
def test_no_forest_is_likelier_than_the_one_found(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 6))
    log_odds = rng.normal(0, 1, (count, count))
    log_odds += log_odds.T * (seed % 2) + rng.normal()

    def total(parents):
        return sum(log_odds[child, parent] for child, parent in enumerate(parents) if parent >= 0)

    found = best_forest(log_odds).tolist()
    assert is_forest(found)
    forests = filter(is_forest, product(range(-1, count), repeat=count))
    assert total(found) == pytest.approx(max(map(total, forests)))


def test_the_most_parts_that_all_claim_each_other_make_one_tree():
    parents = best_forest(np.random.default_rng(0).uniform(1, 2, (64, 64))).tolist()
    assert is_forest(parents)
    assert parents.count(-1) == 1
