"""The choice of a back end, and the engine cache."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from doubles.fixtures import cuda_driver, machine, tiny  # noqa: F401

from articulation_perception import model_folder
from articulation_perception.errors import InputError, ModelError
from articulation_perception.runtime import cache, cuda, tensorrt_library
from articulation_perception.runtime.backends import open_backend, open_on_gpu
from articulation_perception.runtime.cache import Entry

# ruff: noqa: F811


def stored(kind="engines"):
    return sorted(model_folder.cache_folder().glob(f"compiled/{kind}-*.npz"))


def test_without_a_driver_auto_takes_the_cpu_and_a_named_back_end_fails(machine, tiny, monkeypatch):
    monkeypatch.setattr(cuda, "_library", lambda: cuda.ctypes.CDLL("libnot_there.so.1"))
    backend, reason = open_backend("auto", tiny, 1)
    assert backend.name.startswith("openvino") and "no NVIDIA driver" in reason
    for name in ("tensorrt", "tensorrt-rtx", "torch"):
        with pytest.raises(ModelError, match=f"^back end {name}: there is no NVIDIA driver"):
            open_backend(name, tiny, 1)
    with pytest.raises(InputError, match="one of auto, tensorrt"):
        open_backend("trt", tiny, 1)


def test_auto_takes_the_first_that_works_and_says_why(machine, tiny, monkeypatch):
    assert open_backend("auto", tiny, 1)[0].name == "tensorrt fp16"

    machine.install("tensorrt", "8.6.2")
    machine.install("tensorrt_rtx", "1.7.1")
    backend, reason = open_backend("auto", tiny, 1)
    assert backend.name == "tensorrt-rtx fp16"
    assert "not tensorrt: version 8.6.2 is installed, but 10.3 is the oldest" in reason

    machine.install("tensorrt", "10.13.2").faults.build = True
    monkeypatch.setitem(sys.modules, "tensorrt_rtx", None)
    backend, reason = open_backend("auto", tiny, 1)
    assert backend.name.startswith("openvino")
    assert "cannot build trunk.onnx (Could not find any implementation for node)" in reason
    assert "not tensorrt-rtx: cannot import it" in reason and "not torch: cannot import" in reason


def test_a_library_that_breaks_in_its_own_way_does_not_stop_auto(machine, tiny):
    del machine.trt.TensorIOMode
    backend, reason = open_backend("auto", tiny, 1)
    assert backend.name.startswith("openvino") and "not tensorrt: AttributeError" in reason


def test_engines_are_built_once_for_each_model_version_and_gpu(machine, tiny):
    def builds(model=tiny):
        trt = tensorrt_library.load("tensorrt").trt
        trt.built.clear()
        open_backend("tensorrt", model, 1)
        return len(trt.built)

    assert (builds(), builds()) == (3, 0)
    assert builds(replace(tiny, sha256=tiny.sha256 | {model_folder.WEIGHTS: "retrained"})) == 3
    machine.driver.name = b"Another GPU"
    assert (builds(), builds()) == (3, 0)
    machine.install("tensorrt", "11.1.0")
    assert (builds(), builds()) == (3, 0)
    assert len(stored()) == 4


def test_tensorrt_rtx_keeps_the_kernels_that_it_compiled(machine, tiny):
    trt = machine.install("tensorrt_rtx", "1.7.1")
    for _ in range(2):
        open_backend("tensorrt-rtx", tiny, 1)
        assert trt.compilations == 3


@pytest.mark.parametrize("kind", ["engines", "reference"])
def test_a_damaged_entry_is_made_again(machine, tiny, kind):
    open_backend("tensorrt", tiny, 1)
    (path,) = stored(kind)
    path.write_bytes(whole := path.read_bytes()[:-4000])
    assert open_backend("tensorrt", tiny, 1)[0].name == "tensorrt fp16"
    assert path.stat().st_size > len(whole)


def test_no_damage_to_an_entry_goes_unnoticed(machine, tiny):
    entry, arrays = Entry("trial", tiny), {"engine": np.arange(300, dtype=np.uint8)}
    entry.write(arrays)
    whole = entry.path.read_bytes()
    flipped = (whole[:i] + bytes([whole[i] ^ 0x41]) + whole[i + 1 :] for i in range(len(whole)))
    for content in (b"", whole[:500], *flipped):
        entry.path.write_bytes(content)
        read = entry.read()
        assert read is None or np.array_equal(read["engine"], arrays["engine"])

    Entry("trial", tiny, gpu="another").path.write_bytes(whole)
    assert Entry("trial", tiny, gpu="another").read() is None


def test_engines_that_no_longer_load_are_rebuilt(machine, tiny, capsys):
    open_backend("tensorrt", tiny, 1)
    machine.trt.faults.load = 1
    assert open_backend("tensorrt", tiny, 1)[0].name == "tensorrt fp16"
    assert len(machine.trt.built) == 6
    assert "stale: cannot load an engine (The engine plan" in capsys.readouterr().err


def test_a_full_gpu_or_a_failed_build_costs_no_entry(machine, tiny):
    open_backend("tensorrt", tiny, 1)
    before = stored()[0].read_bytes()
    machine.driver.failing["cuMemHostAlloc"] = cuda_driver.OUT_OF_MEMORY
    with pytest.raises(ModelError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        open_backend("tensorrt", tiny, 1)
    assert len(machine.trt.built) == 3
    machine.trt.faults.build = True
    with pytest.raises(ModelError, match="cannot build"):
        open_on_gpu("tensorrt", cuda.Gpu(), tiny, rebuild=True)
    assert [path.read_bytes() for path in stored()] == [before]


def test_two_nodes_that_start_at_once_build_once(machine, tiny, monkeypatch):
    waiting, write = threading.Event(), Entry.write

    def write_once_the_other_waits(entry, arrays):
        assert "engines" not in entry.path.name or waiting.wait(300)
        write(entry, arrays)

    monkeypatch.setattr(cache, "announce", lambda text: "engines" in text and waiting.set())
    monkeypatch.setattr(Entry, "write", write_once_the_other_waits)
    tensorrt_library.load("tensorrt")
    with ThreadPoolExecutor(2) as pool:
        names = list(pool.map(lambda _: open_backend("tensorrt", tiny, 1)[0].name, range(2)))
    assert names == ["tensorrt fp16"] * 2 and len(machine.trt.built) == 3


def test_a_cache_that_cannot_be_written_is_named(machine, tiny, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(ModelError, match=r"back end tensorrt: .*/cache/.*Not a directory"):
        open_backend("tensorrt", tiny, 1)
