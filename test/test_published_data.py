"""The OPD formats, on files that we write in them, and the commands that read them."""

import json
import shutil

import numpy as np
import pytest
from opengl import require_opengl
from tiny_published import shrink

from articulation_perception import model_folder
from articulation_perception.cli.main import main
from articulation_perception.errors import InputError, ModelError
from articulation_perception.io.frames import read_frame
from articulation_perception.io.images import read_segmentation
from articulation_perception.io.labels import read_labels
from articulation_perception.published import opdformer
from articulation_perception.published.dataset import FOLDER, OpdDataset, annotations_file
from articulation_perception.published.design import Design
from articulation_perception.published.examples import outlined
from articulation_perception.scenes.generate import generate
from articulation_perception.scenes.links import transform

GRAPHS = (model_folder.TRUNK, model_folder.HEADS)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    require_opengl()
    folder = tmp_path_factory.mktemp("frames")
    generate(folder, 4, seed=5, views="near", workers=1)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def packed(drawn, tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("opd"), list(map(str, drawn))
    assert main(["write-opd", str(folder), "--train", *frames, "--valid", *frames[2:]]) == 0
    return folder


@pytest.fixture
def copy(packed, tmp_path):
    return shutil.copytree(packed, tmp_path / "copy")


def rewrite(folder, change):
    path = annotations_file(folder / FOLDER, "train")
    coco = json.loads(path.read_text())
    change(coco)
    path.write_text(json.dumps(coco))


def test_what_is_written_is_read_back(drawn, packed):
    dataset = OpdDataset(packed, "valid")
    for index, folder in enumerate(drawn[2:]):
        source, frame, labels = read_frame(folder), dataset.frame(index), dataset.labels[index]
        assert frame.camera == source.camera.resized(256, 192)
        assert np.median(frame.depth_m) == pytest.approx(np.median(source.depth_m), rel=0.02)
        assert frame.color_rgb.mean((0, 1)) == pytest.approx(source.color_rgb.mean((0, 1)), abs=1)
        masks = read_segmentation(folder / "masks.png")[2::5, 2::5]
        assert (labels.part_map()[1::2, 1::2] == masks).mean() > 0.97
        truths = json.loads((folder / "truth.json").read_text())["parts"]
        for part, truth in zip(labels.parts, truths, strict=True):
            joint = truth["joint"]
            assert (part.part_class, part.type) == (truth["class"], joint["type"])
            assert part.axis == pytest.approx(joint["axis"], abs=1e-5)
            assert not joint["origin"] or part.origin_m == pytest.approx(joint["origin"], abs=1e-4)


def test_joints_run_along_their_object_s_axes_and_near_it(packed):
    parts = [part for labels in OpdDataset(packed, "train").labels for part in labels.parts]
    assert len(parts) > 4
    for part in parts:
        assert np.abs(part.T_object_camera[:3, :3] @ part.axis).max() > 0.999
        assert (
            np.linalg.norm(transform(part.T_object_camera, part.origin_m)) < 0.6 * part.diagonal_m
        )


def test_our_network_gets_the_true_hinge_edges_from_masks_and_axes(drawn, packed):
    dataset = OpdDataset(packed, "train")
    for index, folder in enumerate(drawn):
        sample = outlined(dataset.frame(index), dataset.labels[index])
        true = read_labels(folder / "label.json").parts
        assert [part.opens for part in sample.parts] == [part.opens for part in true]


@pytest.mark.parametrize("synthetic", [False, True])
def test_the_older_formats_give_the_same_labels(packed, copy, synthetic):
    """OPDReal's and OPDSynth's, whose camera is OpenGL's and whose field of view is fixed."""
    flip = np.array([1, -1, -1, 1] if synthetic else [1] * 4)

    def make_older(coco):
        for image in coco["images"]:
            camera = image["camera"]
            extrinsic = np.multiply(camera["extrinsic"], flip.repeat(4)).tolist()
            intrinsic = {"fov": 50, "aspect": 1} if synthetic else {"matrix": camera["intrinsic"]}
            image["camera"] = {"extrinsic": {"matrix": extrinsic}, "intrinsic": intrinsic}
        for annotation in coco["annotations"]:
            del annotation["object_key"]
            motion = annotation["motion"]
            motion |= {
                f"current_{n}": list(1.0 * flip[:3] * motion.pop(n)) for n in ("axis", "origin")
            }

    rewrite(copy, make_older)
    (copy / "obj_info.json").unlink()
    attributes = copy / FOLDER / ("urdf-attr.json" if synthetic else "real-attr.json")
    attributes.write_text(json.dumps({number: {"diameter": 1.5} for number in range(4)}))
    older = OpdDataset(copy / FOLDER, "train")
    for old, new in zip(older.labels, OpdDataset(packed, "train").labels, strict=True):
        assert old.camera.fy == pytest.approx(205.87 if synthetic else new.camera.fy, abs=0.01)
        for ours, theirs in zip(old.parts, new.parts, strict=True):
            assert np.allclose([ours.axis, ours.origin_m], [theirs.axis, theirs.origin_m])
            assert np.allclose(ours.T_object_camera, new.T_scene_camera) and ours.diagonal_m == 1.5


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "obj_info.json").unlink(), "obj_info.json"),
        (lambda folder: (folder / FOLDER / "depth.h5").write_text("cut short"), r"depth\.h5"),
        (lambda folder: rewrite(folder, lambda c: c["annotations"][0].pop("motion")), "motion"),
        (lambda folder: rewrite(folder, lambda c: c["images"][0].update(file_name="x")), "lacks 1"),
        (lambda folder: shutil.rmtree(folder / FOLDER), "not an OPD data set"),
    ],
)
def test_a_damaged_data_set_is_named(copy, damage, cause):
    damage(copy)
    with pytest.raises(InputError, match=cause):
        OpdDataset(copy, "train")


def test_a_mask_whose_runs_end_early_is_refused(copy):
    short = {"counts": [5, 5], "size": [192, 256]}
    rewrite(copy, lambda coco: coco["annotations"][0].update(segmentation=short))
    with pytest.raises(InputError, match=r"0-0\.png: .*not of the picture's size"):
        OpdDataset(copy, "train").labels[0].part_map()


@pytest.mark.parametrize(("variant", "height_px"), [("opdformer-p", 192), ("opdformer-o", 256)])
def test_a_network_is_scored_on_unstretched_pictures_if_it_can_be(
    packed, tmp_path, monkeypatch, variant, height_px
):
    """An imported checkpoint does not say what size it learnt, and the authors resize nothing."""
    shrink(monkeypatch)
    monkeypatch.setattr(opdformer, "export", lambda folder: [(folder / n).touch() for n in GRAPHS])
    opdformer.PublishedOpdFormer(Design(variant, height_px=256)).write_model(tmp_path)
    heights_px, decode = set(), opdformer.Trunk.decode

    def noting_the_height(trunk, stages):
        heights_px.add(4 * stages[0].shape[2])
        return decode(trunk, stages)

    monkeypatch.setattr(opdformer.Trunk, "decode", noting_the_height)
    assert main(["evaluate", "opd", str(packed), "--model", str(tmp_path)]) == 0
    assert heights_px == {height_px}


def test_compare_misses_training_data_before_it_trains(packed, copy, tmp_path, monkeypatch, capsys):
    shrink(monkeypatch)
    (copy / FOLDER / "train.h5").unlink()
    command = ["compare", str(tmp_path / "runs"), "--dataset", str(packed), str(copy)]
    command += ["--networks", "opdformer-c", "--from-scratch", "--steps", "1"]
    assert main(command) == 1
    assert "train.h5" in capsys.readouterr().err and not (tmp_path / "runs").exists()


@pytest.mark.parametrize("start", [[], ["--start-from", "absent.pkl"]])
def test_compare_misses_starting_weights_before_it_trains(
    packed, tmp_path, monkeypatch, capsys, start
):
    def download(repository, *_):
        if repository == model_folder.ENCODER_REPOSITORY:
            return fetch(repository, *_)
        raise ModelError("absent from the hub")

    fetch = model_folder.download_encoder
    monkeypatch.setattr(model_folder, "download_encoder", download)
    command = ["compare", str(tmp_path / "runs"), "--dataset", str(packed), "--steps", "1"]
    assert main([*command, *start]) == 1
    assert "absent" in capsys.readouterr().err and not (tmp_path / "runs").exists()


def test_write_opd_leaves_nothing_behind_and_overwrites_nothing(labelled, packed, tmp_path, capsys):
    assert main(["write-opd", str(tmp_path / "new"), "--test", str(labelled)]) == 1
    assert "no poses of objects" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [labelled]
    assert main(["write-opd", str(packed), "--test", str(labelled)]) == 1
    assert "exists already" in capsys.readouterr().err


def test_compare_trains_and_scores(packed, tmp_path, monkeypatch, capsys):
    shrink(monkeypatch)
    command = ["compare", str(tmp_path / "runs"), "--networks", "opdformer-o", "--input", "depth"]
    command += [
        "--dataset",
        str(packed),
        "--batch-size",
        "2",
        "--from-scratch",
        "--json",
        "--steps",
    ]
    assert main([*command, "2"]) == 0
    figures = json.loads(capsys.readouterr().out)["opdformer-o"][str(packed)]
    assert figures["steps"] == 2
    assert [figures[way]["frames"] for way in ("regressed", "measured")] == [2, 2]
    assert main([*command, "3"]) == 1
    assert "began with steps=2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--network", "opdformer-p"], "needs --dataset"),
        (["--input", "depth"], "--input: only for a published --network"),
    ],
)
def test_train_refuses_options_that_do_not_go_together(tmp_path, capsys, words, cause):
    assert main(["train", str(tmp_path), "--synthetic-only", *words]) == 1
    assert cause in capsys.readouterr().err
