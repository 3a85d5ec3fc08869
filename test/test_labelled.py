import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from articulation_perception.cli.main import main
from articulation_perception.contract import Opens
from articulation_perception.errors import InputError
from articulation_perception.evaluation.measured_truth import measured_truth
from articulation_perception.evaluation.truth import read_truth
from articulation_perception.finetuning.pictures import read_pictures, split
from articulation_perception.geometry.outline import UNIT_SQUARE, corner_weights
from articulation_perception.geometry.polygons import enclosing_outline, in_order
from articulation_perception.io.labelled import read_labelled
from articulation_perception.io.labels import read_labels
from articulation_perception.part import PartClass

SIZE = np.array([90, 120])
QUAD = np.array([[10.0, 20], [50, 24], [48, 90], [12, 100]])
ORIENTATION = 0x0112


def random_outline(rng):
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-25, 25), 1)[:, :2]
    return (UNIT_SQUARE + rng.uniform(-0.1, 0.1, (4, 2))) * rng.uniform(80, 200, 2) @ turn.T + 200


def write_photo(path, turned=False):
    """White inside QUAD, as viewers show it."""
    shown = cv2.fillPoly(np.zeros((*SIZE[::-1], 3), np.uint8), [QUAD.astype(np.int32)], (255,) * 3)
    exif = Image.Exif()
    exif[ORIENTATION] = 6 if turned else 1
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rot90(shown, int(turned))).save(path, exif=exif)


def write_export(path, names, shape=None, size=SIZE, category="Cabinet door", **more):
    shape = shape or {"segmentation": [(QUAD + 0.5).ravel().tolist()]}
    stated = {"width": int(size[0]), "height": int(size[1])}
    content = {
        "categories": [{"id": 0, "name": "my project"}, {"id": 1, "name": category}],
        "images": [{"id": i, "file_name": name, **stated} for i, name in enumerate(names)],
        "annotations": [{"image_id": i, "category_id": 1, **shape} for i in range(len(names))],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content | more), encoding="utf-8-sig")


@pytest.fixture
def export(tmp_path):
    """Writes five photos and their export, and reads them."""

    def read(turned=False, meanings=(), **content):
        names = [f"Küche {i}.JPG" for i in range(5)]
        for name in names:
            write_photo(tmp_path / name, turned)
        write_export(tmp_path / "result.json", names, **content)
        return read_pictures(tmp_path, dict(meanings), fully_labelled=False)

    return read


def assert_door_on_white(pictures, tolerance_px=0.01):
    for picture in pictures:
        (door,) = picture.labels.parts
        assert door.part_class is PartClass.DOOR
        assert door.outline_px == pytest.approx(QUAD, abs=tolerance_px)
        assert picture.frame.color_rgb[30:85, 16:44].min() > 200
        assert picture.frame.color_rgb[:, 56:].max() < 50


@pytest.mark.parametrize("seed", range(20))
def test_corners_in_any_order_give_the_same_outline(seed):
    rng = np.random.default_rng(seed)
    outline_px = random_outline(rng)
    assert in_order(rng.permutation(outline_px)) == pytest.approx(outline_px, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_a_polygon_with_a_hidden_corner_and_many_clicks_gives_the_whole_face(seed):
    rng = np.random.default_rng(seed)
    outline_px, along = random_outline(rng), np.linspace(0, 1, 11)
    shares = np.array([(u, v) for u in along for v in along if {u, v} & {0, 1}])
    shown = np.abs(shares - UNIT_SQUARE[seed % 4]).max(1) > 0.25
    points_px = corner_weights(shares[shown]) @ outline_px + rng.normal(0, 0.1, (shown.sum(), 2))
    assert enclosing_outline(points_px) == pytest.approx(outline_px, abs=1.5)


def test_cvat_subsets_with_the_same_names_keep_their_own_pictures(tmp_path):
    names = [f"frame_{i}.PNG" for i in range(3)]
    shape = {"segmentation": [(QUAD[::-1] + 0.5).ravel().tolist()], "attributes": {"opens": "Left"}}
    for subset in ("Train", "Test"):
        write_export(tmp_path / "annotations" / f"instances_{subset}.json", names, shape)
        for name in names:
            write_photo(tmp_path / "images" / subset / name)
    pictures = read_pictures(tmp_path, {}, fully_labelled=False)
    assert len({picture.path for picture in pictures}) == 6
    assert {picture.labels.parts[0].opens for picture in pictures} == {Opens.LEFT}
    assert_door_on_white(pictures)


def test_roboflows_copies_of_a_photo_are_set_aside_together(tmp_path):
    names = [f"{photo}_jpg.rf.{copy}.jpg" for photo in "abcde" for copy in range(3)]
    for name in names:
        write_photo(tmp_path / "train" / name)
    write_export(tmp_path / "train" / "_annotations.coco.json", names)
    learnt, aside = split(read_pictures(tmp_path, {}, fully_labelled=False), 0.2)
    assert (len(learnt), len(aside), len({one.path.name[0] for one in aside})) == (12, 3, 1)


def test_label_studios_paths_and_sizes_of_turned_photos_are_mended(tmp_path):
    for i in range(5):
        write_photo(tmp_path / "images" / f"{i} a.jpg", turned=True)
    names = [rf"..\..\media\upload\4\{i}%20a.jpg" for i in range(5)]
    shape = {"segmentation": [((QUAD + 0.5) / SIZE * SIZE[::-1]).ravel().tolist()]}
    info = {"contributor": "Label Studio"}
    write_export(tmp_path / "result.json", names, shape, SIZE[::-1], info=info)
    assert_door_on_white(read_pictures(tmp_path, {}, fully_labelled=False))


def test_a_turned_photo_is_read_as_shown_unless_its_export_leaves_that_open(export):
    assert_door_on_white(export(turned=True))
    with pytest.raises(InputError, match="EXIF orientation"):
        export(turned=True, size=SIZE[::-1])


@pytest.mark.parametrize("packed", [False, True])
def test_a_mask_gives_the_outline_of_its_polygon(export, packed):
    mask = cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [QUAD.astype(np.int32)], 1)
    mask[110, 80] = 1
    changes = np.flatnonzero(np.diff(mask.T.ravel())) + 1
    counts = np.diff([0, *changes, mask.size]).tolist()
    if packed:
        coco = pytest.importorskip("pycocotools.mask")
        counts = coco.encode(np.asfortranarray(mask))["counts"].decode()
    shape = {"segmentation": {"counts": counts, "size": mask.shape}, "iscrowd": 1}
    assert_door_on_white(export(shape=shape), tolerance_px=1.5)


def test_a_category_that_names_no_kind_must_be_explained(export):
    with pytest.raises(InputError, match="--category 'door handle=door'"):
        export(category="door handle")
    pictures = export(category="Tür", meanings={"tür": "door:right"})
    assert pictures[0].labels.parts[0].opens is Opens.RIGHT


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"shape": {"segmentation": [], "bbox": [10, 20, 40, 80]}}, "not boxes"),
        ({"shape": {"segmentation": [[1, 2, 3]]}}, "a shape of Küche 0.JPG"),
        ({"shape": {"segmentation": [(QUAD + 500).ravel().tolist()]}}, "covers no pixel"),
        ({"size": SIZE * 2}, r"says \(180, 240\)"),
        ({"category": None}, "say what the category 'None' is"),
        ({"images": []}, "lacks the key, image or category 0"),
        ({"annotations": []}, "no labelled picture"),
        ({"images": [{"id": i, "file_name": "x.jpg"} for i in range(5)]}, "no JPEG.* x.jpg"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(export, content, cause):
    with pytest.raises(InputError, match=cause):
        export(**content)


def test_a_large_photo_shrinks_with_its_labels(tmp_path):
    color = np.zeros((1500, 3000, 3), np.uint8)
    color[600:900, 1500:2400] = 255
    cv2.imwrite(str(tmp_path / "a.png"), color)
    quad = (UNIT_SQUARE * (900, 300) + (1499.5, 599.5)).tolist()
    (tmp_path / "a.json").write_text(json.dumps({"parts": [{"class": "Drawer", "quad": quad}]}))
    picture = read_labelled(tmp_path / "a.json")
    (drawer,) = picture.labels.parts
    rows, columns = np.nonzero(picture.frame.color_rgb[..., 0] > 127)
    assert (picture.frame.camera.width, drawer.opens) == (1024, Opens.OUT)
    assert drawer.outline_px.mean(0) == pytest.approx([columns.mean(), rows.mean()], abs=0.3)


@pytest.fixture
def outlined(folder, labels):
    (folder / "label.json").write_text(json.dumps(labels))
    return folder


def test_labels_lose_the_lenss_distortion_with_their_picture(outlined, labels):
    color = np.zeros((240, 320, 3), np.uint8)
    cv2.circle(color, (60, 40), 3, (255,) * 3, -1)
    cv2.imwrite(str(outlined / "color.jpg"), color)
    labels["parts"][0]["handle"] = [60, 40]
    (outlined / "label.json").write_text(json.dumps(labels))
    k = [260, 0, 160, 0, 260, 120, 0, 0, 1]
    info = {"width": 320, "height": 240, "k": k, "d": [-0.3, 0, 0, 0, 0]}
    (outlined / "camera.json").write_text(json.dumps(info | {"distortion_model": "plumb_bob"}))
    picture = read_labelled(outlined / "label.json")
    rows, columns = np.nonzero(picture.frame.color_rgb[..., 0] > 127)
    assert columns.mean() < 55
    assert picture.labels.parts[0].handle_px == pytest.approx([columns.mean(), rows.mean()], abs=1)


def test_depth_gives_the_true_joints_of_labelled_outlines(frame, labelled):
    given = read_truth(labelled / "truth.json").parts
    door, drawer = measured_truth(frame, read_labels(labelled / "truth.json")).parts
    for part, true in zip((door, drawer), given, strict=True):
        assert (part.type, part.signed, part.hinge_edge) == (true.type, True, true.hinge_edge)
        assert part.axis == pytest.approx(true.axis, abs=1e-4)
        assert part.handle_depth_m == pytest.approx(true.handle_depth_m)
    assert door.origin_m == pytest.approx(given[0].origin_m, abs=1e-4)


def test_no_joint_is_measured_without_depth_or_from_a_skewed_outline(frame, labelled):
    labels = read_labels(labelled / "truth.json")
    skewed = labels.moved(lambda points_px: points_px @ [[1, 0], [0.3, 1]])
    for truth in (
        measured_truth(replace(frame, depth_m=0 * frame.depth_m), labels),
        measured_truth(frame, skewed),
    ):
        assert [part.has_joint for part in truth.parts] == [False, False]
    far = measured_truth(replace(frame, depth_m=3 * frame.depth_m), labels)
    assert (len(far.parts), len(far.ignore_px)) == (0, 2)


def test_evaluate_measures_the_truth_that_is_not_given_and_says_so(stand_in, outlined, capsys):
    assert main(["evaluate", "frames", str(outlined), "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["usable"] == 100 and "1 of 1 frames have no truth.json" in err
    assert not (outlined / "truth.json").exists()
