"""The network, its training and export, and the shipped weights on scenes they never saw."""

# ruff: noqa: E402
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from cupboard import BODY, DOOR, DRAWER, HANDLE, cupboard
from opengl import require_opengl

from articulation_perception import model_folder
from articulation_perception.cli.main import main
from articulation_perception.errors import InputError
from articulation_perception.io.report import graph_record
from articulation_perception.io.segmented import read_segmented
from articulation_perception.joint import JointType
from articulation_perception.networks.formnet import FormNet, sample_colors
from articulation_perception.pairs.contract import PartPoints
from articulation_perception.pipeline import Pipeline
from articulation_perception.scenes.generate import generate
from articulation_perception.scenes.links import flatten
from articulation_perception.scenes.materials import Dice
from articulation_perception.scenes.objects.stage import CATEGORIES, ROOM, compose_segmented
from articulation_perception.segmentation import Omission, Segmentation
from articulation_perception.training.loop import Schedule
from articulation_perception.training.pair_examples import random_example
from articulation_perception.training.pair_trainer import PairTrainer


@pytest.fixture(scope="module")
def scene():
    return cupboard()


@pytest.fixture(scope="module")
def batch(scene):
    examples = (random_example(scene, np.random.default_rng(seed)) for seed in range(4))
    return torch.utils.data.default_collate(list(filter(None, examples)))


@pytest.fixture(scope="module")
def shipped():
    return model_folder.load("default").folder


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    require_opengl()
    folder = tmp_path_factory.mktemp("segmented")
    generate(folder, 16, seed=900, views="segmented", workers=1)
    return folder


def coarse_noise(count):
    return torch.randn(count, 192, 24, 32, generator=torch.Generator().manual_seed(0))


def some_parts(batch, count):
    return PartPoints(*(column[:1, :count] for column in batch.parts))


def test_every_category_is_built_with_something_that_moves():
    seen, deepest = set(), 0
    for seed in range(250):
        made, category = compose_segmented(Dice(seed))
        segments = flatten(made.root).segments
        assert any(segment.motion for segment in segments)
        seen.add(category)
        deepest += any(s.motion and s.parent >= 0 and segments[s.parent].motion for s in segments)
    assert seen == {*CATEGORIES, ROOM}
    assert deepest


def test_drawn_joints_join_parts_that_show(drawn):
    for folder in drawn.iterdir():
        sample = read_segmented(folder)
        count = json.loads((folder / "truth.json").read_text())["parts"]
        assert set(sample.labels[sample.labels > 0]) == set(range(1, count + 1))
        children = [joint.child for joint in sample.joints]
        assert len(set(children)) == len(children)
        assert all(1 <= part <= count for j in sample.joints for part in (j.parent, j.child))


@torch.no_grad()
def test_padding_changes_no_answer(batch, shipped):
    network = FormNet.load(shipped / model_folder.FORMNET_WEIGHTS)
    count = int(batch.parts.present[0].sum())
    alone, padded = (network(coarse_noise(1), some_parts(batch, n)) for n in (count, 12))
    for ours, theirs in zip(alone, padded, strict=True):
        torch.testing.assert_close(ours, theirs[:, :count, :count], atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("count", [2, 9])
def test_the_shipped_graph_answers_as_torch_does(batch, shipped, count):
    from articulation_perception.runtime.openvino_library import openvino

    exact = {"INFERENCE_PRECISION_HINT": "f32"}
    graph = openvino.Core().compile_model(shipped / model_folder.FORMNET, "CPU", exact)
    parts, coarse = some_parts(batch, count), coarse_noise(1)
    with torch.no_grad():
        expected = FormNet.load(shipped / model_folder.FORMNET_WEIGHTS)(coarse, parts)
    inputs = {"coarse": coarse, **parts._asdict()}
    outputs = graph({name: tensor.contiguous().numpy() for name, tensor in inputs.items()})
    for name, tensor in expected._asdict().items():
        np.testing.assert_allclose(outputs[name], tensor, atol=0.02)


def test_every_term_of_the_loss_falls(batch):
    colors = sample_colors(coarse_noise(2), batch.parts.picture_xy[:2])
    few = type(batch)(colors, *(type(g)(*(c[:2] for c in g)) for g in (batch.parts, batch.motions)))
    trainer = PairTrainer(
        FormNet(), Schedule(40, 2, 1e-3), torch.device("cpu"), torch.nn.Identity()
    )
    first, *_, last = (trainer.learn(few) for _ in range(40))
    assert [name for name in first if not last[name] < first[name]] == []


@pytest.mark.slow
def test_the_paper_s_experiments_train_a_model_that_runs(drawn, tmp_path, capsys):
    category = next(c for f in sorted(drawn.iterdir()) if (c := read_segmented(f).category) != ROOM)
    command = ["train-formnet", str(tmp_path / "run"), "--frames", str(drawn), "--steps", "2"]
    command += ["--batch-size", "2", "--classes-only", "--leave-out"]
    assert main([*command, "spaceship"]) == 1
    assert category in capsys.readouterr().err
    assert main([*command, category]) == 0
    model = capsys.readouterr().out.strip()
    assert main(["evaluate", "pairs", str(drawn / "000000"), "--model", model, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["frames"] == 1


def test_a_model_without_formnet_detects_and_refuses_a_segmentation(scene, tmp_path):
    model = model_folder.load("default")
    model_folder.copy_detector(model, tmp_path)
    shutil.copy(model.folder / model_folder.ENCODER, tmp_path)
    model_folder.write_manifest(tmp_path, model.calibration)
    pipeline = Pipeline(tmp_path)
    assert not pipeline.detect(scene.frame).left_out
    with pytest.raises(InputError, match="train-formnet"):
        pipeline.detect(replace(scene.frame, segmentation=Segmentation(scene.labels)))


def test_the_shipped_model_finds_the_cupboard_s_joints(scene, pipeline):
    graph = pipeline.detect(replace(scene.frame, segmentation=Segmentation(scene.labels)))
    found = {joint.child: joint for joint in graph.joints}
    assert {child: (joint.parent, joint.type) for child, joint in found.items()} == {
        DOOR: (BODY, JointType.REVOLUTE),
        HANDLE: (DOOR, JointType.FIXED),
        DRAWER: (BODY, JointType.PRISMATIC),
    }
    hinge = scene.joints[0]
    assert found[DOOR].axis @ hinge.axis > np.cos(np.radians(3))
    assert np.linalg.norm(found[DOOR].origin_m - hinge.origin_m) < 0.04


def test_the_shipped_model_is_mostly_right_on_new_scenes(drawn, capsys):
    assert main(["evaluate", "pairs", str(drawn), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["balanced"] > 85
    assert figures["joint_right"] > 60


@pytest.mark.parametrize(("rows", "columns", "kept"), [(1, 1, 1), (5, 8, 40), (10, 10, 64)])
def test_any_number_of_parts_gives_a_finite_forest(scene, pipeline, tmp_path, rows, columns, kept):
    tiles = 1 + np.arange(rows * columns).reshape(rows, columns)
    frame = replace(scene.frame, depth_m=scene.frame.depth_m.clip(0, 5))
    graph = pipeline.detect(replace(frame, segmentation=Segmentation(tiles)))
    assert sum(node.label is not None for node in (*graph.parts, *graph.bodies)) == kept
    omitted = [(one.reason, len(one.labels)) for one in graph.left_out]
    assert omitted == [(Omission.TOO_MANY, tiles.size - kept)] * (kept < tiles.size)
    assert len(json.loads(json.dumps(graph_record(graph), allow_nan=False))["joints"]) == len(
        graph.parts
    )
