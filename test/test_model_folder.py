import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import huggingface_hub
import pytest

from articulation_perception import model_folder
from articulation_perception.errors import ModelError
from articulation_perception.io.report import graph_record
from articulation_perception.pipeline import Pipeline
from articulation_perception.runtime.openvino_library import openvino


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "Modell für Küche"
    model_folder.prepare("default", folder)
    return folder


@pytest.fixture
def copy(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "copy")


def test_shipped_models_are_small_and_hold_no_pickle():
    files = [path for path in model_folder.SHIPPED.rglob("*") if path.is_file()]
    assert 1e6 < sum(path.lstat().st_size for path in files) < 25e6
    assert {path.suffix for path in files} <= {".json", ".md", ".onnx", ".safetensors", ".tsv"}


def test_a_prepared_folder_runs_with_no_network_and_no_cache(
    prepared, offline, frame, tmp_path, monkeypatch
):
    (tmp_path / "no folder").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "no folder"))
    assert Pipeline(prepared, backend="cpu").detect(frame, min_score=0).parts


def test_a_second_start_compiles_nothing_and_answers_the_same(frame, monkeypatch):
    first = Pipeline(backend="cpu").detect(frame, min_score=0)
    monkeypatch.setattr(openvino.Core, "compile_model", None)
    assert graph_record(Pipeline(backend="cpu").detect(frame, min_score=0)) == graph_record(first)


def test_a_failed_download_names_the_encoder_and_the_way_out(offline, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(ModelError, match=r"facebook/dinov2-small.*prepare"):
        model_folder.load("default")


def test_the_hub_is_asked_also_if_its_timeout_is_set_to_years(tmp_path):
    asked = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        Thread(target=hub.serve_forever).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_ETAG_TIMEOUT": str(10**9),
        }
        command = [sys.executable, "-m", "articulation_perception", "prepare", tmp_path / "model"]
        subprocess.run(command, env=os.environ | settings | {"XDG_CACHE_HOME": str(tmp_path)})
        hub.shutdown()
    assert any(model_folder.ENCODER_REPOSITORY in path for path in asked)


def test_a_damaged_cache_is_filled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    weights = model_folder.load("default").folder / model_folder.WEIGHTS
    whole = weights.read_bytes()
    weights.write_bytes(whole[:1000])
    model_folder.load("default")
    assert weights.read_bytes() == whole


@pytest.mark.parametrize("name", [model_folder.TRUNK, model_folder.WEIGHTS, model_folder.ENCODER])
def test_a_truncated_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-1])
    with pytest.raises(ModelError, match=f"{name}: truncated"):
        model_folder.load(copy)


@pytest.mark.parametrize("name", [model_folder.HEADS, model_folder.MANIFEST])
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(ModelError, match=f"{name}: No such file"):
        model_folder.load(copy)


def test_a_damaged_folder_is_refused_though_the_cache_has_its_model(tmp_path):
    folder = shutil.copytree(model_folder.SHIPPED / "default", tmp_path / "model")
    model_folder.load(folder)
    (folder / model_folder.WEIGHTS).write_bytes(b"cut")
    with pytest.raises(ModelError, match="truncated"):
        model_folder.load(folder)


def test_a_newer_format_is_refused(copy):
    path = copy / model_folder.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(ModelError, match="format 99"):
        model_folder.load(copy)


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(ModelError, match=r"defualt: .*\(default"):
        model_folder.load("defualt")


def test_prepare_never_overwrites(copy):
    with pytest.raises(ModelError, match="exists already"):
        model_folder.prepare("default", copy)


def test_a_manifest_that_is_written_again_lists_the_same_files(copy):
    model = model_folder.find(copy)
    model_folder.write_manifest(copy, model.calibration)
    assert model_folder.find(copy) == model and model_folder.ENCODER in model.sha256
