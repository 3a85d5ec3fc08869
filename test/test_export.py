import os
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

from articulation_perception import model_folder
from articulation_perception.cli.main import main
from articulation_perception.contract import Detections
from articulation_perception.io.frames import read_frame
from articulation_perception.networks.encoder import Encoder
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.runtime.openvino_cpu import OpenVinoBackend
from articulation_perception.runtime.openvino_library import openvino
from articulation_perception.view import NetworkView

SAMPLE = model_folder.Path(model_folder.__file__).parent / "sample"


@pytest.fixture(scope="module")
def view():
    return NetworkView(read_frame(SAMPLE))


@pytest.fixture(scope="module")
def in_torch(view):
    folder = model_folder.load("default").folder
    network = OpdFormer.load(folder / model_folder.WEIGHTS, folder / model_folder.ENCODER)
    with torch.no_grad():
        color_rgb = torch.from_numpy(view.color_rgb())[None]
        found = network(color_rgb, torch.tensor(view.intrinsics[None]).float())
    return confident(Detections(*(column[0].numpy() for column in found)))


@pytest.fixture(scope="module", params=["shipped", "exported now"])
def model(request, tmp_path_factory):
    if request.param == "shipped":
        return model_folder.load("default")
    folder = shutil.copytree(model_folder.SHIPPED / "default", tmp_path_factory.mktemp("a") / "b")
    for name in (model_folder.TRUNK, model_folder.HEADS):
        (folder / name).unlink()
    # Tracing FormNet would double the time, and test_formnet.py runs a new graph of it.
    with patch("articulation_perception.networks.export.export_formnet") as export_formnet:
        assert main(["export", str(folder)]) == 0
    export_formnet.assert_called_once_with(folder)
    assert model_folder.find(folder).calibration == model_folder.find("default").calibration
    model_folder.prepare(folder, folder.with_name("whole"))
    return model_folder.load(folder.with_name("whole"))


def confident(found):
    """Queries come in no fixed order."""
    rows = np.flatnonzero(found.class_logits[:, :-1].max(1) > found.class_logits[:, -1] + 1)
    assert len(rows) >= 4
    return Detections(*(column[rows] for column in found))


def nearest(found, to):
    apart = np.abs(to.outline_px[:, None] - found.outline_px).sum((2, 3))
    apart += 1e3 * (found.class_logits.argmax(1) == 3)
    return Detections(*(column[apart.argmin(1)] for column in found))


def test_the_graphs_are_valid_onnx_at_opset_18(model):
    for name in (model_folder.TRUNK, model_folder.HEADS):
        onnx.checker.check_model(model.folder / name)
        graph = onnx.load(model.folder / name, load_external_data=False)
        assert [(entry.domain, entry.version) for entry in graph.opset_import] == [("", 18)]


def test_in_full_precision_every_output_equals_torch(model, view, in_torch, monkeypatch):
    asked = openvino.Core.get_property
    monkeypatch.setattr(
        openvino.Core,
        "get_property",
        lambda *names: [] if "OPTIMIZATION_CAPABILITIES" in names else asked(*names),
    )
    backend = OpenVinoBackend(model)
    assert backend.name == "openvino f32"
    found = nearest(backend(view.color_rgb(), view.intrinsics), in_torch)
    for name, ours, theirs in zip(Detections._fields, found, in_torch, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.02, err_msg=name)


def test_in_the_cpus_quickest_precision_outlines_stay_within_a_pixel(view, in_torch):
    """Rounding differs between processors, and can move a single unsure corner further."""
    backend = OpenVinoBackend(model_folder.load("default"))
    if "ONEDNN_MAX_CPU_ISA" not in os.environ:
        assert ("int8" in backend.name) == ("vnni" in Path("/proc/cpuinfo").read_text())
    found = nearest(backend(view.color_rgb(), view.intrinsics), in_torch)
    errors_px = np.abs(found.outline_px - in_torch.outline_px)
    assert np.percentile(errors_px, 90) < 1 and errors_px.max() < 10
    sure = np.diff(np.sort(in_torch.opens_logits))[:, -1] > 2
    assert sure.mean() > 0.5
    assert (found.opens_logits.argmax(1) == in_torch.opens_logits.argmax(1))[sure].all()


@pytest.mark.parametrize("cause", ["not this network's weights", "header"])
def test_foreign_or_damaged_weights_are_named(tmp_path, capsys, cause):
    other = (model_folder.SHIPPED / "default" / model_folder.FORMNET_WEIGHTS).read_bytes()
    (tmp_path / model_folder.WEIGHTS).write_bytes(other[:100] if cause == "header" else other)
    assert main(["export", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert model_folder.WEIGHTS in line and cause in line


def test_the_untrained_encoder_equals_the_published_one():
    transformers = pytest.importorskip("transformers")
    from safetensors.torch import load_file

    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    weights = load_file(model_folder.encoder_file())
    published = transformers.Dinov2Model.from_pretrained(None, config=config, state_dict=weights)
    ours = Encoder(12).eval()
    ours.load_published(model_folder.encoder_file())
    pictures = torch.randn(1, 3, 84, 112, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        expected = published(pictures).last_hidden_state[:, 1:]
        torch.testing.assert_close(
            published.layernorm(ours(pictures)[-1]), expected, atol=2e-3, rtol=0
        )
