import numpy as np
import pytest

from articulation_perception.scenes.scene import centred_camera
from articulation_perception.scenes.sensor import develop, measure_depth

CAMERA = centred_camera(60)


def _flat(value):
    return np.full((CAMERA.height, CAMERA.width), value, np.float32)


def _measure(depth_m, stereo, dropout=0.0, seed=0):
    return measure_depth(np.random.default_rng(seed), depth_m, _flat(dropout), CAMERA, stereo)


@pytest.mark.parametrize("stereo", [False, True])
def test_noise_is_unbiased_and_grows_with_the_square_of_depth(stereo):
    near, far = (mm[mm > 0] for mm in (_measure(_flat(z), stereo) for z in (1.0, 3.0)))
    assert (near.mean(), far.mean()) == pytest.approx((1000, 3000), rel=0.001)
    assert far.std() / near.std() == pytest.approx(9, rel=0.25)


def test_a_near_object_casts_a_shadow_to_one_side():
    depth_m = _flat(3.0)
    depth_m[:, 300:340] = 1.0
    missing = (_measure(depth_m, stereo=False) == 0).mean(axis=0)
    assert sorted([missing[294:298].mean(), missing[342:346].mean()]) == pytest.approx(
        [0, 1], abs=0.05
    )


def test_glass_loses_depth_and_paint_keeps_it():
    glass, paint = (
        np.mean([_measure(_flat(2), True, dropout, seed) == 0 for seed in range(6)])
        for dropout in (0.7, 0.0)
    )
    assert glass > 0.2 and paint < 0.01


def test_the_foot_of_a_step_is_shaded():
    depth_m = _flat(2.0)
    depth_m[:, 320:] = 1.7
    grey = np.full((CAMERA.height, CAMERA.width, 3), 120, np.uint8)
    row = develop(np.random.default_rng(0), grey, depth_m, _flat(0), 0.5)[240, :, 0]
    assert row[316] < 0.9 * row[324]
