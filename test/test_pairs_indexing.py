from dataclasses import replace

import cv2
import numpy as np
import pytest

from articulation_perception.errors import InputError
from articulation_perception.io.frames import read_frame
from articulation_perception.pairs.indexing import index_parts
from articulation_perception.pairs.points import sample_parts
from articulation_perception.segmentation import MAX_GIVEN_PARTS, LeftOut, Omission, Segmentation
from articulation_perception.view import NetworkView


def two_parts(large, small, dtype):
    labels = np.zeros((240, 320), dtype)
    labels[20:200, 20:140], labels[40:80, 200:300] = large, small
    return labels


@pytest.mark.parametrize(
    ("ids", "dtype"), [((7, 255), "u1"), ((60000, 1), ">u2"), ((2**31 - 1, 9), "i4")]
)
@pytest.mark.parametrize("step", [(1, 1), (2, 4)])
def test_ids_come_out_unchanged_from_any_type_and_size(frame, ids, dtype, step):
    indexed = index_parts(Segmentation(two_parts(*ids, dtype)[:: step[0], :: step[1]]), frame)
    assert indexed.ids == indexed.labels == list(ids)
    assert (indexed.index == two_parts(1, 2, "u1")).all()
    assert not indexed.left_out


def test_a_colour_is_an_id_and_negative_values_are_none(frame):
    colors = np.dstack([two_parts(*pair, "u1") for pair in ((1, 0), (2, 0), (3, 3))])
    assert index_parts(Segmentation(colors), frame).ids == [0x010203, 3]
    assert index_parts(Segmentation(two_parts(-1, 4, "i4")), frame).ids == [4]


def test_classes_are_split_only_when_they_are_said_to_be_classes(frame):
    labels = two_parts(2, 2, "u1")
    labels[220:230, 20:40], labels[0, 0] = 1, 2
    assert index_parts(Segmentation(labels), frame).ids == [2, 1]
    pieces = index_parts(Segmentation(labels, semantic=True), frame)
    assert (pieces.ids, pieces.labels) == ([2, 3, 1], [2, 2, 1])
    assert pieces.left_out == (LeftOut(Omission.TOO_SMALL, (2,)),)


@pytest.mark.parametrize("semantic", [False, True])
def test_what_is_left_out_is_named_with_its_reason(frame, semantic):
    labels = two_parts(5, 6, "u1")
    labels[0, 0] = 9
    frame = replace(frame, depth_m=np.where(labels == 6, np.nan, frame.depth_m))
    indexed = index_parts(Segmentation(labels, semantic), frame)
    assert indexed.ids == [5]
    assert indexed.left_out == (LeftOut(Omission.TOO_SMALL, (9,)), LeftOut(Omission.NO_DEPTH, (6,)))
    assert indexed.taken_ids == {5, 6, 9}
    empty = index_parts(Segmentation(labels * 0, semantic), frame)
    assert (empty.ids, empty.left_out) == ([], (LeftOut(Omission.EMPTY, ()),))


def test_past_the_limit_the_smallest_parts_are_left_out(frame):
    labels = np.zeros((240, 320), np.uint16)
    for column in range(300):
        labels[: 20 + column * 2 // 3, column] = 1000 + column
    indexed = index_parts(Segmentation(labels), frame)
    (omitted,) = indexed.left_out
    assert omitted.reason is Omission.TOO_MANY
    assert len(indexed.ids) == MAX_GIVEN_PARTS
    assert sorted([*indexed.ids, *omitted.labels]) == list(range(1000, 1300))
    assert min(indexed.ids) >= max(omitted.labels) - 1


def test_what_is_no_label_image_is_refused(frame):
    with pytest.raises(InputError, match="integers"):
        Segmentation(frame.depth_m)
    with pytest.raises(InputError, match="at most 2147483647"):
        Segmentation(two_parts(2**31, 1, "u4"))
    with pytest.raises(InputError, match="compressed with loss"):
        index_parts(Segmentation(frame.color_rgb), frame)


def test_a_folder_s_parts_png_is_its_segmentation(folder):
    assert read_frame(folder).segmentation is None
    labels = two_parts(300, 2, "u2")
    cv2.imwrite(str(folder / "parts.png"), labels)
    assert (read_frame(folder).segmentation.ids() == labels).all()
    (folder / "parts.png").write_bytes(cv2.imencode(".jpg", labels.astype("u1"))[1])
    with pytest.raises(InputError, match=r"parts\.png: .* must be a PNG"):
        read_frame(folder)


@pytest.mark.parametrize("seed", range(25))
def test_scribbles_on_broken_depth_give_finite_points_and_proper_boxes(frame, seed):
    rng = np.random.default_rng(seed)
    labels = np.zeros((240, 320), np.uint8)
    for number in range(1, 9):
        start, end = rng.integers(-20, 330, (2, 2)).tolist()
        end[0] = start[0] if number == 8 else end[0]
        cv2.line(labels, start, end, number, int(rng.choice([1, 1, 2, 40])))
    labels[rng.random(labels.shape) < 0.001] = 9
    depth_m = frame.depth_m + rng.choice([0, 0.01, 1]) * rng.random(labels.shape)
    depth_m[rng.random(labels.shape) < rng.choice([0, 0.8])] = rng.choice([0, np.nan, np.inf, -1])
    frame = replace(frame, depth_m=depth_m)
    indexed = index_parts(Segmentation(labels), frame)
    parts = sample_parts(frame, NetworkView(frame), indexed.index, len(indexed.ids))
    assert all(np.isfinite(array).all() for array in parts)
    np.testing.assert_allclose(np.linalg.det(parts.rotation), 1, atol=1e-4)
