"""A machine with a GPU and TensorRT, all stand-ins, and a cache of its own."""

import functools
import gc
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest

from articulation_perception.runtime import child, cuda, reference, tensorrt_library

for needed in ("onnx", "onnxscript"):
    pytest.importorskip(needed)

from doubles import cuda_driver, tensorrt_api, tiny_model, true_half  # noqa: E402, F401

_references = functools.cache(reference.compute)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Jobs run in this process, where the stand-ins are. No test may misuse the GPU, or leak."""
    driver = cuda_driver.Driver()

    def install(name, version):
        module = tensorrt_api.module(driver, version, rtx=name == "tensorrt_rtx")
        monkeypatch.setitem(sys.modules, name, module)
        tensorrt_library.load.cache_clear()
        return module

    def call(module, function, **arguments):
        job = _references if function == "compute" else getattr(import_module(module), function)
        return dict(job(**arguments))

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cuda, "_library", lambda: driver)
    monkeypatch.setattr(child, "call", call)
    monkeypatch.setitem(sys.modules, "tensorrt_rtx", None)
    monkeypatch.setitem(sys.modules, "articulation_perception.runtime.torch_cuda", None)
    yield SimpleNamespace(driver=driver, trt=install("tensorrt", "10.3.0"), install=install)
    tensorrt_library.load.cache_clear()
    if driver.leaks():
        gc.collect()
    assert not driver.violations
    assert not driver.leaks()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return tiny_model.write(tmp_path_factory.mktemp("models") / "tiny")
