"""Full-sized models on each GPU back end, as far as that goes without a GPU."""

import contextlib
import functools
import sys
from types import SimpleNamespace

import pytest
from doubles.fixtures import machine, tiny  # noqa: F401

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.evaluation.frames import evaluate_frames
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.pipeline import Pipeline
from articulation_perception.runtime import parity, reference, tensorrt_build, tensorrt_library

# ruff: noqa: F811

GRAPHS = (model_folder.TRUNK, model_folder.HEADS, model_folder.FORMNET)


@pytest.fixture(scope="module")
def model():
    return model_folder.load("default")


@pytest.fixture(scope="module")
def prepared():
    """The stand-ins run the very graphs that TensorRT-RTX builds."""
    once = functools.cache(tensorrt_build.prepared)
    yield once
    once.cache_clear()


@pytest.fixture
def rtx(monkeypatch):
    trt = pytest.importorskip("tensorrt_rtx")
    # With no GPU to aim at, aim at an RTX 30.
    monkeypatch.setattr(
        trt, "ComputeCapability", SimpleNamespace(CURRENT=trt.ComputeCapability.SM86)
    )
    return tensorrt_library.load(tensorrt_library.RTX)


def assert_builds(rtx, graph, name):
    weights_bytes = sum(len(tensor.raw_data) for tensor in graph.graph.initializer)
    assert len(tensorrt_build.build_engine(rtx, graph, name)) > 0.9 * weights_bytes > 1e6


@pytest.mark.parametrize("name", GRAPHS)
def test_real_tensorrt_rtx_builds_each_graph(rtx, model, prepared, name):
    assert_builds(rtx, prepared(model.folder / name, "fp16"), name)


@pytest.mark.slow
def test_real_tensorrt_rtx_builds_the_published_networks(rtx, tmp_path):
    torch, _ = map(pytest.importorskip, ("torch", "transformers"))
    from articulation_perception.networks.export import export_published_formnet
    from articulation_perception.networks.weights import write_weights
    from articulation_perception.published import formnet
    from articulation_perception.published.design import Design
    from articulation_perception.published.opdformer import PublishedOpdFormer

    torch.manual_seed(0)
    PublishedOpdFormer(Design("opdformer-p", "resnet-50")).write_model(tmp_path)
    write_weights(formnet.PublishedFormNet(), tmp_path / formnet.WEIGHTS)
    export_published_formnet(tmp_path)
    for name in (model_folder.TRUNK, model_folder.HEADS, formnet.GRAPH):
        assert_builds(rtx, tensorrt_build.prepared(tmp_path / name, "fp16"), name)


def test_real_tensorrt_rtx_gives_its_reason_and_keeps_standard_output_clean(rtx, tiny, capfd):
    graph = tensorrt_build.prepared(tiny.folder / model_folder.TRUNK, "fp32")
    graph.graph.node[-1].op_type = "Unheard"
    with pytest.raises(ModelError, match=r"^cannot parse trunk.onnx \(.*Plugin not found"):
        tensorrt_build.build_engine(rtx, graph, model_folder.TRUNK)
    assert not capfd.readouterr().out


def test_the_pipeline_finds_the_samples_joints_through_tensorrt(
    machine, model, prepared, monkeypatch
):
    monkeypatch.setattr(tensorrt_build, "prepared", prepared)
    frame, pipeline = read_frame(SAMPLE_FOLDER), Pipeline()
    assert pipeline.backend == "tensorrt fp16"
    machine.driver.downloaded_bytes = 0
    graph = pipeline.detect(frame)
    assert machine.driver.downloaded_bytes < 1e6
    judged = evaluate_frames([SAMPLE_FOLDER], lambda _: graph)
    assert len(graph.joints) > 10 and judged.figures(0.5)["usable"] > 80


def test_torch_replays_the_networks_and_reproduces_the_reference(machine, model, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.delitem(sys.modules, "articulation_perception.runtime.torch_cuda")
    from doubles.torch_graphs import Graph

    from articulation_perception.networks.loading import load_modules
    from articulation_perception.runtime import torch_cuda

    monkeypatch.setattr(torch_cuda, "DEVICE", "cpu")
    monkeypatch.setattr(Graph, "replays", 0)
    for name, stand_in in {
        "CUDAGraph": Graph,
        "Stream": lambda device: SimpleNamespace(wait_stream=lambda other: None),
        "current_stream": lambda device: None,
        "stream": contextlib.nullcontext,
    }.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    backend = torch_cuda.TorchBackend(load_modules(model), "fp32", capture=True)
    assert parity.check(backend, reference.load(model)).share_of_tolerance < 0.05
    assert Graph.replays == 3
