import json
import math
from dataclasses import replace

import numpy as np
import pytest

from articulation_perception.errors import InputError
from articulation_perception.evaluation.frames import evaluate_frames, labelled_folders
from articulation_perception.evaluation.gallery import write_gallery
from articulation_perception.evaluation.summaries import average_precision, calibration_error
from articulation_perception.graph import Graph
from articulation_perception.io.frames import read_color
from articulation_perception.joint import Doubt, JointType
from articulation_perception.part import PartClass

LEANING = np.array([math.sin(0.3), math.cos(0.3), 0])


def with_door(graph, part=None, **joint):
    door, hinge = replace(graph.parts[0], **(part or {})), replace(graph.joints[0], **joint)
    return Graph((door, graph.parts[1]), (hinge, graph.joints[1]))


@pytest.fixture
def figures(labelled, labels):
    """Of a graph against the labels as they are at the time of the call."""

    def evaluate(graph, min_score=0.5):
        (labelled / "truth.json").write_text(json.dumps(labels))
        return evaluate_frames([labelled], lambda frame: graph).figures(min_score)

    return evaluate


def test_a_perfect_answer_scores_perfectly(figures, graph):
    result = figures(graph)
    full = ["precision", "recall", "usable", "handle_within_3cm", "axis_covered", "origin_covered"]
    none = ["wrong", "axis_deg_median", "hinge_cm_median", "position_deg_median"]
    assert {result[name] for name in full} == {100} and {result[name] for name in none} == {0}
    assert result["failures"] == {}


@pytest.mark.parametrize(
    ("change", "kind", "wrong"),
    [
        ({"type": JointType.PRISMATIC}, "wrong_type", 100),
        ({"origin_m": np.array([-0.1, 0, 1.5])}, "wrong_hinge_edge", 100),
        ({"origin_m": np.array([-0.3, 0.3, 1.5])}, "wrong_hinge_edge", 100),
        ({"axis": np.array([0, -1.0, 0])}, "wrong_direction", 100),
        ({"axis": LEANING}, "axis", 100),
        ({"origin_m": np.array([-0.57, 0, 1.5])}, "hinge_offset", 0),
        ({"origin_m": np.array([-0.9, 0, 1.5])}, "hinge_offset", 100),
        ({"axis": LEANING, "doubts": (Doubt.NO_DEPTH,)}, "abstained_no_depth", None),
    ],
)
def test_each_spoiled_joint_is_one_failure_of_its_kind(figures, graph, change, kind, wrong):
    result = figures(with_door(graph, **change))
    assert result["failures"] == {kind: 1}
    assert (result["usable_door"], result["wrong_door"], result["usable"]) == (0, wrong, 50)


def test_an_origin_elsewhere_on_the_hinge_is_no_error(figures, graph):
    result = figures(with_door(graph, origin_m=np.array([-0.5, 0.5, 1.5])))
    assert (result["hinge_cm_median"], result["failures"]) == (0, {})


def test_what_the_labels_do_not_know_is_not_judged(figures, graph, labels):
    labels["parts"][0]["joint"]["signed"] = False
    assert figures(with_door(graph, axis=np.array([0, -1.0, 0])))["usable_door"] == 100
    labels["parts"][0]["joint"] |= {"axis": None, "origin": None}
    result = figures(with_door(graph, axis=LEANING))
    assert (result["usable_door"], result["usable"], result["failures"]) == (None, 100, {})


@pytest.mark.parametrize("offset_m", [(0.04, 0, 0), (0.015, 0, -0.14), (-0.01, 0, 0.1)])
def test_a_handle_beside_before_or_behind_its_place_is_wrong(figures, graph, offset_m):
    handle = graph.parts[0].handle
    moved = replace(handle, position_m=handle.position_m + offset_m)
    result = figures(with_door(graph, {"handle": moved}))
    assert (result["handle_within_3cm"], result["failures"]) == (0, {"handle": 1})


def test_a_second_find_of_one_part_is_false_unless_ignored_or_small(figures, graph, labels):
    twice = Graph(graph.parts + graph.parts[:1], graph.joints + graph.joints[:1])
    assert figures(twice)["precision"] == 66.7
    labels["ignore"] = [labels["parts"][0]["box"]]
    assert figures(twice)["precision"] == 100
    labels |= {"ignore": [], "min_area": 10_000}
    assert figures(twice)["precision"] == 100


def test_a_false_find_counts_against_actionable_joints_unless_it_is_doubted(figures, graph):
    hinge = graph.joints[0]
    for extra, share in ((hinge, 33.3), (hinge.doubted(Doubt.PART_UNCLEAR), 0)):
        twice = Graph(graph.parts + graph.parts[:1], (*graph.joints, extra))
        assert figures(twice)["false_actionable"] == share


def test_the_wrong_class_is_both_missed_and_false(figures, graph):
    result = figures(with_door(graph, {"part_class": PartClass.LID}))
    assert result["failures"] == {"missed": 1, "false": 1}


def test_the_threshold_moves_recall_but_not_average_precision(make_folder, labels, graph):
    folders = [make_folder(f"frame {number}") for number in range(10)]
    for folder in folders:
        (folder / "truth.json").write_text(json.dumps(labels))
    evaluation = evaluate_frames(folders, lambda frame: with_door(graph, axis=LEANING))
    result = evaluation.figures(min_score=0.85)
    assert [result[name] for name in ("recall", "PDet", "+M", "+MA")] == [50, 100, 100, 50]
    assert [hit.errors.axis_rad for hit in evaluation.hits] == pytest.approx([0.3, 0] * 10)


def test_a_frame_without_parts_should_be_left_empty(figures, graph, labels):
    labels["parts"] = []
    assert [figures(graph, score)["empty_left_empty"] for score in (0.5, 0.95)] == [0, 100]


def test_positions_and_their_bounds_are_compared_in_the_unit_of_the_joint(figures, graph, labels):
    labels["parts"][0] |= {"position": math.radians(40), "open": True}
    labels["parts"][1] |= {"position": 0.02}
    result = figures(with_door(graph, position=math.radians(35)))
    assert (result["position_deg_median"], result["position_deg_median_open"]) == (5, 5)
    assert (result["position_cm_median"], result["position_cm_median_open"]) == (2, None)
    assert (result["position_covered"], result["side_ece"], result["score_ece"]) == (50, 5, 15)


def test_average_precision_agrees_with_its_definition():
    rng = np.random.default_rng(0)
    for length in range(30):
        right = rng.random(length) < 0.6
        total = right.sum() + rng.integers(1, 4)
        curve = [(right[:n].sum() / total, right[:n].mean()) for n in range(1, length + 1)]
        best = [max((p for r, p in curve if r >= step / 100), default=0) for step in range(101)]
        assert average_precision(right.tolist(), total) == pytest.approx(np.mean(best))


def test_calibration_error_is_small_only_for_honest_probabilities():
    stated, luck = np.random.default_rng(0).random((2, 20_000))
    assert calibration_error(list(zip(stated, luck < stated, strict=True))) < 2
    assert calibration_error(list(zip(stated, luck < 0.5, strict=True))) > 20
    assert calibration_error([]) is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"class": "window"}, "'window' is not"),
        ({"box": [1, 2, 3]}, "box must be"),
        ({"position": math.nan}, "position must be"),
        ({"joint": {"type": "revolute"}}, "lacks the key 'signed'"),
        ({"joint": {"axis": [0, 2, 0]}}, "unit vector"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(figures, graph, labels, change, cause):
    labels["parts"][0] |= change
    with pytest.raises(InputError, match=rf"truth\.json: .*{cause}"):
        figures(graph)


def test_a_frame_named_twice_counts_once_and_a_folder_needs_labels(labelled, make_folder):
    assert labelled_folders([labelled, labelled.parent]) == [labelled]
    with pytest.raises(InputError, match=r"bare: no truth\.json or label\.json"):
        labelled_folders([make_folder("bare")])


def test_the_gallery_shows_the_failures_of_the_last_run_only(labelled, graph, tmp_path):
    gallery = tmp_path / "gallery"
    gallery.mkdir()
    (gallery / "notes.txt").touch()
    for answer, kind in ((Graph(), "missed"), (with_door(graph, axis=LEANING), "axis")):
        write_gallery(gallery, evaluate_frames([labelled], lambda _, g=answer: g), min_score=0.5)
        assert {path.name for path in gallery.iterdir()} == {f"failures-{kind}.jpg", "notes.txt"}
        red, green, blue = read_color(gallery / f"failures-{kind}.jpg").transpose(2, 0, 1)
        assert ((red > 230) & (green < 100) & (blue > 190)).sum() > 100
