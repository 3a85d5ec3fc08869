"""Folding, FP16, and the process that builds."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from doubles.fixtures import tiny_model, true_half

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.runtime import child, half
from articulation_perception.runtime.folding import folded

PICTURE = {"color_rgb": np.full((1, 384, 512, 3), 200, np.uint8)}


def run(graph, inputs):
    return true_half.session(graph).run(None, inputs)[0]


def in_half(graph):
    return [node.op_type for node in graph.graph.node if node.output[0].endswith(".half")]


def test_fp16_rounds_but_keeps_the_graphs_edges_in_fp32(tmp_path):
    graph = folded(tiny_model.write(tmp_path / "tiny").folder / model_folder.TRUNK)
    halved = half.halved(graph, [PICTURE])
    assert in_half(halved) == ["Cast", "Conv", "Relu", "Conv", "Tanh"]
    exact, rounded = run(graph, PICTURE), run(halved, PICTURE)
    assert rounded.dtype == np.float32 and np.array_equal(rounded, rounded.astype(np.float16))
    assert 0 < np.abs(rounded - exact).max() < 0.005


def test_layers_that_would_overflow_stay_in_fp32(tmp_path, monkeypatch):
    graph = folded(tiny_model.write(tmp_path / "tiny", gain=6e4).folder / model_folder.TRUNK)
    exact = run(graph, PICTURE)
    assert np.allclose(run(half.halved(graph, [PICTURE]), PICTURE), exact, atol=0.005)
    monkeypatch.setattr(half, "SAFE_MAGNITUDE", np.inf)
    assert not np.allclose(run(half.halved(graph, [PICTURE]), PICTURE), exact, atol=0.1)


JOBS = """
import os, sys, time
import numpy as np
from articulation_perception.errors import ModelError

def answer(text):
    print("chatter")
    return {"text": np.array(text)}

def refuse():
    raise ModelError("no such layer")

def crash():
    os.kill(os.getpid(), 9)

def build_for_ever():
    print("building", file=sys.stderr, flush=True)
    time.sleep(600)
"""


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_child_gives_its_answer_its_error_or_its_death(jobs, capfd):
    assert str(child.call("jobs", "answer", text="Küche")["text"]) == "Küche"
    assert capfd.readouterr() == ("", "chatter\n")
    with pytest.raises(ModelError, match=r"^no such layer$"):
        child.call("jobs", "refuse")
    with pytest.raises(ModelError, match="signal 9"):
        child.call("jobs", "crash")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_build_ends_with_the_node(jobs, number):
    program = (
        "from articulation_perception.ros import process\n"
        "from articulation_perception.runtime import child\n"
        "process.run(lambda stop: child.call('jobs', 'build_for_ever'))"
    )
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=child.environment()) as node:
        assert node.stderr.readline() == b"building\n"
        os.kill(node.pid, number)
        # The pipe ends only when the child, which shares it, has gone too.
        assert node.communicate(timeout=300)[1] == b""
