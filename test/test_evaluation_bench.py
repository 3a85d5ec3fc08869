from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest

from articulation_perception.evaluation import bench, bench_sweeps
from articulation_perception.graph import Graph
from articulation_perception.pairs.tiles import with_given_parts


def test_both_sides_take_turns_and_each_stage_is_reported(monkeypatch, frame, graph):
    events, seconds = [], {"ours": 0.05, "peer": 0.2}

    def happen(name, result=None):
        return lambda *_: events.append(name) or result

    def clock():
        return sum(seconds[event] for event in events)

    monkeypatch.setattr(bench, "time", SimpleNamespace(perf_counter=clock))
    stages_s = {"network": 0.03, "geometry": 0.01, "pair_network": 0.005}
    pipeline = SimpleNamespace(detect=happen("ours", graph), stage_times_s=stages_s)
    figures = bench.benchmark(pipeline, frame, 25, {"rival": happen("peer")})

    assert [name for name, _ in groupby(events)] == ["peer", "ours"] * 3
    assert (figures["frames"], figures["median_ms"], figures["p99_ms"]) == (25, 50, 50)
    assert figures["peers"] == {"rival": {"median_ms": 200, "p99_ms": 200, "speedup": 4}}
    stages_ms = {"network": 30, "geometry": 10, "pair_network": 5, "outside_networks": 15}
    assert figures["stage_median_ms"] == figures["stage_p99_ms"] == stages_ms


def test_any_number_of_parts_can_be_given(frame):
    for count in range(65):
        labels = with_given_parts(frame, count).segmentation.labels
        assert np.unique(labels[labels > 0]).tolist() == list(range(1, count + 1))


def test_each_row_finds_as_many_parts_as_it_says(frame):
    def detect(shown, min_score=0.5):
        scores = np.linspace(0.9, 0.3, 12 if shown.color_rgb is frame.color_rgb else 48)
        parts = tuple(SimpleNamespace(score=score) for score in scores if score >= min_score)
        return Graph(parts, parts)

    pipeline = SimpleNamespace(detect=detect, stage_times_s={})
    rows = bench_sweeps.by_found_parts(pipeline, frame, 1)
    assert {name: row["joints"] for name, row in rows.items()} == {
        str(count): count for count in bench_sweeps.PART_COUNTS
    }


def test_the_peer_has_the_size_of_the_published_trunk():
    torch = pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from articulation_perception.evaluation.bench_peer import Mask2Former

    with torch.device("meta"):
        trunk = Mask2Former()
    assert sum(weights.numel() for weights in trunk.parameters()) == pytest.approx(44e6, rel=0.01)
