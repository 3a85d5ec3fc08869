from itertools import groupby
from types import SimpleNamespace

import pytest

from articulation_perception.evaluation import bench


def test_both_sides_take_turns_and_memory_is_read_before_the_peer_loads(monkeypatch, frame, graph):
    events, seconds = [], {"ours": 0.05, "peer": 0.2}

    def happen(name, result=None):
        return lambda *_: events.append(name) or result

    def clock():
        return sum(seconds.get(event, 0) for event in events)

    monkeypatch.setattr(bench, "time", SimpleNamespace(perf_counter=clock))
    monkeypatch.setattr(bench, "peak_memory_mb", happen("memory", 321))
    pipeline = SimpleNamespace(detect=happen("ours", graph), backend="", stage_times_s={"a": 0.03})
    figures = bench.benchmark(pipeline, frame, 25, load_peer=happen("load", happen("peer")))

    turns = [name for name, _ in groupby(events)]
    assert turns == ["ours", "memory", "load", *["peer", "ours"] * 3]
    names = ("frames", "median_ms", "peer_median_ms", "speedup", "peak_memory_mb")
    assert [figures[name] for name in names] == [25, 50, 200, 4, 321]
    assert figures["stage_median_ms"] == {"a": 30}


def test_the_peer_has_the_size_of_the_published_trunk():
    torch = pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from articulation_perception.evaluation.bench_peer import build_trunk

    with torch.device("meta"):
        trunk = build_trunk()
    assert sum(weights.numel() for weights in trunk.parameters()) == pytest.approx(44e6, rel=0.01)
