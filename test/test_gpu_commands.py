"""`doctor --gpu`, `build` and `bench`, on a tiny model."""

import json

import pytest
from doubles.fixtures import machine, tiny  # noqa: F401

from articulation_perception.cli import doctor_gpu
from articulation_perception.cli.main import main

# ruff: noqa: F811


@pytest.fixture
def command(machine, tiny, monkeypatch, capsys):
    monkeypatch.setattr(doctor_gpu, "FRAMES", 2)
    for module in ("doctor_gpu", "bench"):
        monkeypatch.setattr(
            f"articulation_perception.cli.{module}.load_peers", lambda *_, **__: None
        )
    return lambda *words: (main([*words, f"--model={tiny.folder}"]), capsys.readouterr().out)


def test_doctor_prints_a_column_for_each_back_end_that_works(machine, command):
    machine.install("tensorrt_rtx", "1.7.1")
    status, out = command("doctor", "--gpu")
    assert status == 0 and "Stand-in GPU, sm_87" in out and "absent  torch" in out
    assert ["tensorrt", "fp16", "tensorrt-rtx", "fp16"] in map(str.split, out.splitlines())
    (row,) = (line for line in out.splitlines() if line.startswith("frame to joints"))
    assert min(map(float, row.split()[-2:])) > 0


def test_doctor_fails_on_a_back_end_that_is_wrong_or_was_asked_for(machine, command):
    assert command("doctor", "--gpu", "--backend", "torch")[0] == 1
    machine.install("tensorrt_rtx", "1.7.1")
    machine.trt.faults.output = lambda name, result, half: -result
    status, out = command("doctor", "--gpu")
    assert status == 1 and "FAILED  tensorrt: it does not reproduce" in out
    assert "ok      tensorrt-rtx" in out


def test_build_fills_the_cache_and_can_overrule_a_rejection(machine, command):
    machine.trt.faults.output = lambda name, result, half: result * (2 if half else 1)
    assert "ready on tensorrt fp32" in command("build")[1]
    machine.trt.faults.output = None
    assert "ready on tensorrt fp32" in command("build")[1]
    assert "ready on tensorrt fp16" in command("build", "--again")[1]
    assert len(machine.trt.built) == 9


def test_the_command_line_and_a_bag_are_timed_from_outside(command):
    status, out = command(
        "bench", "--json", "--frames=3", "--backend=cpu", "--also", "command", "bag"
    )
    figures = json.loads(out)
    for row in (figures["command"], figures["bag"]):
        assert (status, row["frames"]) == (0, 3) and row["start_to_first_result_s"] > 0
