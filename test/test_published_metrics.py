import math
from dataclasses import replace

import numpy as np
import pytest
from tiny_published import part

from articulation_perception.joint import JointType
from articulation_perception.part import PartClass
from articulation_perception.published.design import CLASS_ORDER, TYPE_ORDER
from articulation_perception.published.metrics import (
    LEVELS,
    Guesses,
    Scored,
    opd_figures,
    precisions,
)
from articulation_perception.scenes.links import pose

LEFT, RIGHT = (0, 0, 40, 80), (50, 0, 40, 80)


def guesses(parts, scores=None):
    return Guesses(
        np.ones(len(parts)) if scores is None else np.array(scores),
        np.array([CLASS_ORDER.index(one.part_class) for one in parts]),
        np.array([TYPE_ORDER.index(one.type) for one in parts]),
        *(
            np.array([getattr(one, name) for one in parts])
            for name in ("box_px", "axis", "origin_m", "T_object_camera")
        ),
    )


def tilted(degrees):
    return (math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), 0)


@pytest.mark.parametrize("seed", range(20))
def test_pdet_equals_that_of_pycocotools(seed):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    rng = np.random.default_rng(seed)

    def some_parts(count):
        # A coarse grid gives equal overlaps, and overlaps of exactly a half.
        boxes = rng.integers((0, 0, 2, 2), (3, 3, 5, 5), (count, 4))
        return [part(box, CLASS_ORDER[rng.choice(3, p=[0.2, 0.7, 0.1])]) for box in boxes]

    def annotations(image, parts):
        return [
            {"image_id": image, "category_id": CLASS_ORDER.index(p.part_class), "bbox": [*p.box_px]}
            for p in parts
        ]

    frames, truths, results = [], [], []
    for image in range(25):
        true, found = some_parts(rng.integers(7)), some_parts(rng.choice([0, 3, 8, 8, 8, 180]))
        scores = rng.random(len(found)).round(2)
        frames.append(Scored(guesses(found, scores), true))
        truths += annotations(image, true)
        results += [
            a | {"score": s} for a, s in zip(annotations(image, found), scores, strict=True)
        ]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(25)],
        "categories": [{"id": index} for index in range(3)],
        "annotations": [a | {"id": i, "area": 1, "iscrowd": 0} for i, a in enumerate(truths, 1)],
    }
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.params.iouThrs, theirs.params.areaRng = np.array([0.5]), [[0, 1e9]]
    theirs.evaluate()
    theirs.accumulate()
    expected = theirs.eval["precision"][0, :, :, 0, -1].mean(0)
    ours = precisions(frames, [kind.value for kind in CLASS_ORDER])
    assert [ap[0] for ap in ours.values()] == pytest.approx(expected[expected >= 0], abs=1e-12)


@pytest.mark.parametrize(
    ("found", "reached"),
    [
        (part(LEFT, PartClass.LID), 0),
        (part(LEFT, type=JointType.PRISMATIC), 1),
        (part(LEFT, axis=tilted(10.1)), 2),
        (part(LEFT, axis=(0, 0, 0)), 2),
        (part(LEFT, origin_m=(0.51, 0, 1)), 3),
        (part(LEFT, origin_m=(np.nan, 0, 1)), 3),
        (part(LEFT, axis=tilted(189.9), origin_m=(0.49, 5, 1)), 4),
    ],
)
def test_each_level_asks_for_one_thing_more(found, reached):
    figures = opd_figures([Scored(guesses([found]), [part(LEFT, diagonal_m=2.0)])])
    assert [figures[level] for level in LEVELS] == [100] * reached + [0] * (4 - reached)


def test_a_drawer_s_origin_is_free_and_a_hinge_s_error_is_in_centimetres():
    true = [part(LEFT), part(RIGHT, PartClass.DRAWER)]
    found = [replace(one, origin_m=one.origin_m + np.array([0.3, 0, 0])) for one in true]
    figures = opd_figures([Scored(guesses(found), true)])
    assert {kind: ap["+MAO"] for kind, ap in figures["by_part"].items()} == {
        "drawer": 100,
        "door": 0,
    }
    assert (figures["hinge_cm_median"], figures["hinge_cm_allowed"]) == (30, 25)


def test_by_motion_type_the_class_does_not_matter():
    figures = opd_figures([Scored(guesses([part(LEFT, PartClass.LID)]), [part(LEFT)])])
    assert (figures["PDet"], figures["motion_averaged"]["+MAO"]) == (0, 100)


def test_frames_count_by_their_number_of_objects():
    one, two = [part(LEFT), part(RIGHT)], [part(LEFT), part(RIGHT, key="b")]
    empty = [Scored(guesses([part(LEFT)], [score]), []) for score in (0.79, 0.81, 0.9)]
    frames = [Scored(guesses(one), one), Scored(guesses([]), two), Scored(guesses([]), []), *empty]
    figures = opd_figures(frames)
    assert figures["empty_left_empty"] == 50
    assert (figures["one_object"]["PDet"], figures["several_objects"]["PDet"]) == (100, 0)


def test_consistency_is_between_sure_parts_of_one_object():
    true = [part((50 * i, 0, 40, 80), key="aaab"[i]) for i in range(4)]
    found = [
        replace(one, axis=np.array(tilted(a))) for one, a in zip(true, (0, 87, 45, 30), strict=True)
    ]
    figures = opd_figures([Scored(guesses(found, [1, 1, 0.5, 1]), true)])
    assert figures["consistency"] == {
        "axis_1deg": 0,
        "axis_5deg": 100,
        "axis_10deg": 100,
        "type": 100,
    }


def test_a_pose_s_errors_are_an_angle_and_a_share_of_the_diagonal():
    found = part(LEFT, T_object_camera=pose(0.3, yaw=math.radians(4)))
    figures = opd_figures([Scored(guesses([found]), [part(LEFT, diagonal_m=2.0)])])
    assert list(figures["pose"].values()) == [4, 100, 15, 0, 30]
