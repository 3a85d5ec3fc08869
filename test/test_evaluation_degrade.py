from dataclasses import replace

import cv2
import numpy as np
import pytest

from articulation_perception.evaluation.degrade import DEGRADATIONS, degraded
from articulation_perception.evaluation.truth import read_truth
from articulation_perception.evaluation.views import cropped, moved_truth


@pytest.fixture
def truth(labelled):
    return read_truth(labelled / "truth.json")


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_a_degradation_changes_a_copy_and_repeats_with_its_seed(frame, truth, kind):
    def content(frame):
        return frame.color_rgb.tobytes() + frame.depth_m.tobytes()

    before = content(frame)
    first, second = (content(degraded(frame, truth, kind, "seed")[0]) for _ in range(2))
    assert first == second != before == content(frame)


@pytest.mark.parametrize(("kind", "width", "zoom"), [("close-up", 320, 2), ("wide", 1280, 4)])
@pytest.mark.parametrize("seed", "abcd")
def test_pixels_camera_and_labels_move_together(frame, truth, kind, width, zoom, seed):
    v, u = np.indices(frame.depth_m.shape)
    x_over_z = frame.camera.rays(np.dstack([u, v]).astype(float))[..., 0]
    view, moved = degraded(replace(frame, depth_m=2 + x_over_z), truth, kind, seed)
    assert (view.camera.width, view.camera.fx) == (width, zoom * frame.camera.fx)
    seen = view.camera.rays(np.array([[u, 0.0] for u in range(width)]))[:, 0]
    assert np.abs(view.depth_m[0] - 2 - seen).max() < 0.5 / frame.camera.fx
    assert moved.parts and len(moved.parts) + len(moved.ignore_px) == 2
    for part in moved.parts:
        old = next(true for true in truth.parts if true.part_class is part.part_class)
        for name in ("outline_px", "handle_px"):
            rays = view.camera.rays(getattr(part, name)), frame.camera.rays(getattr(old, name))
            np.testing.assert_allclose(*rays, atol=1e-9)


def test_a_crop_forgets_the_hinge_that_it_cuts_off_and_ignores_what_mostly_leaves(frame, truth):
    view = cropped(frame, np.array([146.0, 120.0]), share=0.4)
    moved = moved_truth(truth, frame.camera, view.camera)
    (door,) = moved.parts
    assert door.origin_m is None and door.axis is not None and door.handle_px is not None
    assert door.bounds_px[0] == pytest.approx(-0.5)
    assert len(moved.ignore_px) == 1


@pytest.mark.parametrize("center_px", [(0, 0), (319, 239), (0, 239)])
def test_a_crop_in_a_corner_keeps_its_size(frame, center_px):
    assert cropped(frame, np.array(center_px, float), share=0.5).depth_m.shape == (120, 160)


def test_dim_halves_the_brightness_and_adds_noise(frame, truth):
    noise = degraded(frame, truth, "dim", "seed")[0].color_rgb - frame.color_rgb / 2
    assert abs(noise.mean()) < 0.1 and 3 < noise.std() < 7


def test_holes_take_a_third_of_the_depth_in_blobs(frame, truth):
    missing = degraded(frame, truth, "holes", "seed")[0].depth_m == 0
    assert missing.mean() == pytest.approx(1 / 3, abs=0.01)
    assert 5 < cv2.connectedComponents(missing.astype(np.uint8))[0] < 100
