"""Fine-tuning, on the sample frame."""

# ruff: noqa: E402
import json
import shutil
from copy import deepcopy

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from articulation_perception import model_folder
from articulation_perception.cli.main import main
from articulation_perception.contract import Flag, Opens
from articulation_perception.finetuning import run
from articulation_perception.finetuning.rehearsal import drift, remembered
from articulation_perception.finetuning.unlabelled import Opinion, completed, completed_examples
from articulation_perception.finetuning.views import random_views
from articulation_perception.geometry.outline import UNIT_SQUARE
from articulation_perception.io.frames import SAMPLE_FOLDER, read_frame
from articulation_perception.io.labelled import Labelled
from articulation_perception.io.labels import Labels, PartLabel, read_labels
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.networks.weights import read_weights
from articulation_perception.part import PartClass
from articulation_perception.training.samples import outlined_sample
from articulation_perception.training.targets import example

LABELS = read_labels(SAMPLE_FOLDER / "truth.json")


def sample_with(parts):
    labels = Labels(tuple(parts), np.zeros((0, 4)))
    return outlined_sample(Labelled(SAMPLE_FOLDER, read_frame(SAMPLE_FOLDER), labels))


@pytest.fixture(scope="module")
def teacher():
    folder = model_folder.load("default").folder
    return OpdFormer.load(folder / model_folder.WEIGHTS, model_folder.encoder_file(folder))


@pytest.fixture(scope="module")
def views(teacher):
    return list(random_views(sample_with(LABELS.parts), 4, teacher.trunk, [0]))


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """The sample five times. It stands in for the drawn scenes too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "_drawn_scenes", lambda count: [sample_with([])])
    (folder := tmp_path / "Küche").mkdir()
    for name in "abcde":
        shutil.copy(SAMPLE_FOLDER / "color.jpg", folder / f"{name}.jpg")
        shutil.copy(SAMPLE_FOLDER / "truth.json", folder / f"{name}.json")
    return folder


def test_bare_outlines_get_the_hinges_and_handles_that_the_model_sees(teacher, views):
    bare = sample_with(PartLabel(p.part_class, None, p.outline_px) for p in LABELS.parts)
    assert {seen.view.mirrored for seen in views} == {True, False}
    misses_px = []
    for got, seen in zip(completed_examples(bare, views, teacher, False), views, strict=True):
        true = seen.example.parts
        sure = got.parts.opens.max(1) == 1
        assert sure.sum() > got.count / 2
        assert (got.parts.opens[sure] == true.opens[sure]).all()
        misses_px.append(np.abs(got.parts.handle_px - true.handle_px))
    assert np.nanmedian(misses_px) < 4


def test_a_hinge_that_views_disagree_on_stays_unknown_and_a_label_is_never_overruled():
    def says(opens, belief=0.9):
        return Opinion(belief, np.eye(len(Opens))[opens], np.zeros(len(Flag)), np.zeros(2))

    bare, labelled = (PartLabel(PartClass.DOOR, o, UNIT_SQUARE) for o in (None, Opens.RIGHT))
    assert completed(bare, [says(Opens.LEFT)] * 2, 640).opens is Opens.LEFT
    assert completed(bare, [says(Opens.LEFT), says(Opens.RIGHT)], 640).opens is None
    assert completed(bare, [says(Opens.LEFT, belief=0.1)], 640).opens is None
    assert completed(labelled, [says(Opens.LEFT)], 640).opens is Opens.RIGHT


def test_parts_that_nobody_labelled_are_unlearnt_only_on_request(teacher, views):
    empty = sample_with([])
    seen = views[0]._replace(example=example(empty, views[0].view))
    spared, unlearnt = (completed_examples(empty, [seen], teacher, x)[0] for x in (False, True))
    assert spared.ignore_px.any(1).sum() >= views[0].example.count / 2 > 0
    assert not unlearnt.ignore_px.any()


def test_drift_is_nothing_at_the_start_and_grows_with_a_change(teacher, views):
    then, changed = remembered(teacher, views[0].encoded), deepcopy(teacher)
    with torch.no_grad():
        changed.trunk.to_middle.weight.mul_(1.5)
        before, after = drift(teacher, then), drift(changed, then)
    for name in before:
        assert abs(before[name]) < 1e-4 < after[name], name


def test_the_new_model_runs_and_all_that_formnet_reads_is_as_it_was(photos, capsys):
    assert main(["finetune", str(photos), "--steps", "2", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["pictures"], len(report["set_aside"])) == (4, 1)
    assert min(report["before"]["recall"], report["after"]["recall"]) > 70
    start, new = model_folder.find("default"), model_folder.find("Küche-model")
    differing = [name for name in start.sha256 if start.sha256[name] != new.sha256[name]]
    assert differing == [model_folder.WEIGHTS] and new.calibration == start.calibration
    was, now = (read_weights(model.folder / model_folder.WEIGHTS) for model in (start, new))
    changed = {name.split(".")[1] for name in was if not torch.equal(was[name], now[name])}
    assert {"decoder", "propose"} <= changed
    assert not changed & {"encoder", "tap_norms", "to_coarse", "context"}

    assert main(["finetune", str(photos)]) == 1
    assert "exists already" in capsys.readouterr().err
    assert model_folder.find("Küche-model") == new


def test_a_run_that_is_interrupted_as_it_writes_leaves_nothing(photos, monkeypatch):
    def half_a_copy(folder, partial):
        partial.mkdir()
        raise KeyboardInterrupt

    monkeypatch.setattr(run.tuner, "tuned", lambda network, *_: network)
    monkeypatch.setattr(shutil, "copytree", half_a_copy)
    assert main(["finetune", str(photos), "--set-aside", "0"]) == 130
    assert list(photos.parent.iterdir()) == [photos]
