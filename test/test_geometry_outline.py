import cv2
import numpy as np
import pytest

from articulation_perception.geometry import outline

WIDTH, HEIGHT = 200, 150
SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


def random_outline(seed):
    rng = np.random.default_rng(seed)
    shape = (SQUARE + rng.uniform(-0.3, 0.3, (4, 2))) * rng.uniform(30, 160, 2)
    return shape + rng.uniform(0, (WIDTH, HEIGHT))


def filled(outline_px):
    picture = np.zeros((HEIGHT * 4, WIDTH * 4), np.uint8)
    return cv2.fillPoly(picture, [np.rint(outline_px * 4).astype(np.int32)], 1)


@pytest.mark.parametrize("seed", range(60))
def test_cutting_keeps_all_that_shows_and_adds_nothing(seed):
    whole = random_outline(seed)
    cut = outline.cut_to_picture(whole, WIDTH, HEIGHT)
    assert (filled(cut) != filled(whole)).sum() < 0.02 * filled(whole).sum()
    assert 0 < outline.area_px(cut) <= outline.area_px(whole) * (1 + 1e-5)
    in_view = ((whole > 0) & (whole < (WIDTH, HEIGHT))).all(1)
    assert cut[in_view] == pytest.approx(whole[in_view], abs=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_bounds_are_those_of_the_visible_pixels(seed):
    whole = random_outline(seed)
    x, y, width, height = np.array(cv2.boundingRect(filled(whole))) / 4
    expected = [x, y, x + width, y + height]
    assert outline.bounds_px(whole, WIDTH, HEIGHT) == pytest.approx(expected, abs=2)


def test_cutting_changes_no_bounds():
    """A cut edge lies on the border but for rounding, on either side of it."""
    for seed in range(2000):
        whole = random_outline(seed)
        cut = outline.cut_to_picture(whole, WIDTH, HEIGHT)
        before, after = (outline.bounds_px(one, WIDTH, HEIGHT) for one in (whole, cut))
        assert after == pytest.approx(before, abs=0.05), seed


@pytest.mark.parametrize("seed", range(30))
def test_what_two_outlines_share_is_what_both_fill(seed):
    first, second = random_outline(seed), random_outline(seed + 100)[::-1]
    shared, both = outline.within(first, second), filled(first) & filled(second)
    found = filled(shared) if len(shared) else np.zeros_like(both)
    assert (found != both).sum() <= 0.02 * filled(first).sum()


def test_an_outline_beside_the_picture_has_no_bounds():
    assert not outline.bounds_px(SQUARE * 10 - 50, WIDTH, HEIGHT).any()


def test_only_the_edge_beyond_the_border_is_unseen():
    cut = outline.cut_to_picture(SQUARE * 40 + (10, 70), WIDTH, HEIGHT)
    assert outline.edges_out_of_view(cut, WIDTH, HEIGHT, 2).tolist() == [False, False, False, True]


def test_a_twin_is_told_by_its_intersection_over_union_with_those_kept():
    row = np.array([SQUARE + np.array([shift, 0]) for shift in (0, 1, 2, 9)])
    assert outline.without_twins(row, 0.34) == [0, 1, 2, 3]
    assert outline.without_twins(row, 0.33) == [0, 2, 3]
    assert outline.without_twins(row[:0], 0.3) == []
