import json
import shutil

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from articulation_perception import model_folder
from articulation_perception.calibration import Calibration
from articulation_perception.cli.main import main
from articulation_perception.contract import CLASSES, Opens
from articulation_perception.errors import InputError
from articulation_perception.geometry.face import motion_in_face
from articulation_perception.io.labels import read_labels
from articulation_perception.networks.opdformer import OpdFormer
from articulation_perception.part import PartClass
from articulation_perception.pipeline import Pipeline
from articulation_perception.training.augment import random_view
from articulation_perception.training.data import Examples, batches
from articulation_perception.training.loop import Schedule
from articulation_perception.training.samples import load_sample
from articulation_perception.training.targets import example
from articulation_perception.training.trainer import Trainer

CPU = torch.device("cpu")


@pytest.fixture
def label_file(folder, graph):
    """The cupboard, with its door's handle as the only white spot in the picture."""

    door, drawer = graph.parts
    handle_px = door.outline_px.mean(0) + np.array([22, 0])
    color = cv2.imread(str(folder / "color.jpg")) // 2
    cv2.circle(color, np.rint(handle_px).astype(int), 3, (255, 255, 255), -1)
    cv2.imwrite(str(folder / "color.jpg"), color)
    parts = [
        {
            "class": "door",
            "opens": "left",
            "quad": door.outline_px.tolist(),
            "handle": list(handle_px),
        },
        {"class": "drawer", "opens": "out", "quad": drawer.outline_px.tolist()},
    ]
    (folder / "label.json").write_text(json.dumps({"parts": parts}))
    return folder / "label.json"


def small_trainer(steps):
    torch.manual_seed(0)
    return Trainer(OpdFormer(encoder_layers=3), Schedule(steps, 1, 1e-3), CPU, tune_encoder=True)


def test_every_view_keeps_picture_outline_hinge_and_pose_together(label_file):
    sample, mirrored = load_sample(label_file), set()
    for seed in range(40):
        view = random_view(sample, np.random.default_rng(seed))
        true = example(sample, view)
        door = type(true.parts)(*(column[0] for column in true.parts))
        if door.class_index != CLASSES.index(PartClass.DOOR) or np.isnan(door.handle_px).any():
            continue
        mirrored.add(view.mirrored)
        column, row = door.handle_px.astype(int)
        assert true.color_rgb[row, column].min() > 200
        assert true.part_map[row // 2, column // 2] == door.map_value
        assert door.opens.argmax() == (Opens.RIGHT if view.mirrored else Opens.LEFT)
        normal = np.cross(door.pose[:3], door.pose[3:6])
        assert normal == pytest.approx(view.turn @ [0, 0, -1], abs=1e-3)
        assert door.motion[:3] == pytest.approx([0, 1 if view.mirrored else -1, 0])
    assert mirrored == {True, False}


@pytest.mark.parametrize("opens", [Opens.TOP, Opens.RIGHT, Opens.BOTTOM, Opens.LEFT])
def test_positive_motion_swings_a_face_toward_the_viewer(opens):
    axis, origin_m = motion_in_face(opens, np.array([0.4, 0.6, 0.02]), positive=True)
    assert np.cross(axis, -origin_m)[2] > 0.19


def test_every_trained_weight_learns_and_the_published_ones_do_not(label_file):
    trainer = small_trainer(steps=25)
    before = {name: p.detach().clone() for name, p in trainer.network.named_parameters()}
    stream = batches(Examples([], [label_file], 1.0, seed=0), 1, 0, 0, CPU)
    batch = next(batch for batch in stream if batch.count.item() == 2)
    totals = [sum(trainer.learn(batch).values()) for _ in range(25)]
    assert totals[-1] < 0.6 * totals[0]
    for name, parameter in trainer.network.named_parameters():
        unlabelled = name.startswith(("heads.grip", "heads.position"))
        assert unlabelled or parameter.requires_grad != torch.equal(parameter, before[name]), name


def test_an_interrupted_run_goes_on_from_its_saved_state(label_file, tmp_path, monkeypatch):
    monkeypatch.setattr("articulation_perception.training.loop.SAVE_EVERY_S", 0)
    monkeypatch.setattr("articulation_perception.networks.encoder.MAX_DROP_PATH", 0)
    examples = Examples([], [label_file], 1.0, seed=0)
    whole = small_trainer(steps=4).run(examples, tmp_path / "whole", workers=0)

    class Interrupted(Examples):
        def __getitem__(self, index):
            if index == 2:
                raise KeyboardInterrupt
            return super().__getitem__(index)

    with pytest.raises(KeyboardInterrupt):
        small_trainer(steps=4).run(Interrupted([], [label_file], 1.0, 0), tmp_path / "state", 0)
    monkeypatch.setattr(
        Trainer,
        "learn",
        lambda self, batch, learn=Trainer.learn: steps.append(self.step) or learn(self, batch),
    )
    steps = []
    resumed = small_trainer(steps=4).run(examples, tmp_path / "state", workers=0)
    assert steps == [2, 3]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


@pytest.mark.slow
def test_train_writes_a_model_that_runs_and_refuses_another_recipe(tmp_path, frame, capsys):
    pytest.importorskip("mujoco")
    command = ["train", str(tmp_path), "--synthetic-only", "--scenes", "2", "--batch-size", "1"]
    assert main([*command, "--steps", "1"]) == 0
    assert Pipeline(tmp_path / "model").detect(frame, min_score=0).parts
    model_folder.write_manifest(tmp_path / "model", Calibration(score_slope=2))
    assert main([*command, "--steps", "1"]) == 0
    assert model_folder.find(tmp_path / "model").calibration.score_slope == 2
    assert main([*command, "--steps", "2"]) == 1
    assert "began with steps=1" in capsys.readouterr().err


def test_train_leaves_a_foreign_folder_alone(tmp_path, capsys):
    model = shutil.copytree(model_folder.SHIPPED / "default", tmp_path / "model")
    assert main(["train", str(tmp_path), "--synthetic-only"]) == 1
    assert "not a training run" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"parts": [{"class": "hatch"}]}', '{"parts": [], "ignore": [[1, 2]]}']
)
def test_a_bad_label_file_is_named(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(
        InputError, match=r"a\.json: (not a label file|not valid JSON|must hold one)"
    ):
        read_labels(tmp_path / "a.json")
