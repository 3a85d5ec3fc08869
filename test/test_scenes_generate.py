import json
import shutil

import cv2
import pytest
from opengl import require_opengl

from articulation_perception.errors import ArticulationError, InputError
from articulation_perception.io.frames import read_frame
from articulation_perception.scenes import generate as generating
from articulation_perception.scenes.generate import generate


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    require_opengl()
    folder = tmp_path_factory.mktemp("scenes")
    generate(folder, 3, seed=4, workers=1)
    return folder


def _contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_frames_can_be_read_and_masks_number_the_parts(drawn):
    assert sorted(path.name for path in drawn.iterdir()) == ["000000", "000001", "000002"]
    for folder in drawn.iterdir():
        assert (read_frame(folder).depth_m > 0).mean() > 0.3
        count = len(json.loads((folder / "label.json").read_text())["parts"])
        masks = cv2.imread(str(folder / "masks.png"), cv2.IMREAD_UNCHANGED)
        assert set(masks[masks > 0]) == set(range(1, count + 1))


def test_resuming_keeps_finished_frames_and_redraws_the_same_missing_one(drawn, tmp_path):
    folder = shutil.copytree(drawn, tmp_path / "copy")
    shutil.rmtree(folder / "000002")
    (folder / "000000" / "color.jpg").write_bytes(b"kept")
    generate(folder, 3, seed=4, workers=2)
    assert (folder / "000000" / "color.jpg").read_bytes() == b"kept"
    assert _contents(folder / "000002") == _contents(drawn / "000002")


def test_a_folder_of_other_scenes_is_refused(drawn):
    with pytest.raises(InputError, match="use a new folder"):
        generate(drawn, 3, seed=5)


def test_a_failed_scene_is_reported_and_replaced(tmp_path, monkeypatch, caplog):
    require_opengl()
    compose, failures = generating.compose, [ValueError("no room")]

    def unreliable(dice, views):
        if failures:
            raise failures.pop()
        return compose(dice, views)

    monkeypatch.setattr(generating, "compose", unreliable)
    settings = {"seed": 0, "views": "near"}
    generating._draw(tmp_path, None, settings, 7)
    assert (tmp_path / "000007" / "truth.json").exists()
    assert "000007" in caplog.text and "no room" in caplog.text

    failures += [ValueError("no room")] * generating.ATTEMPTS
    with pytest.raises(ArticulationError, match="000008"):
        generating._draw(tmp_path, None, settings, 8)
    assert not (tmp_path / "000008").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "number of scenes"),
        ({"count": 1, "views": "far"}, "one of mixed, near"),
        ({"count": 1, "workers": 0}, "workers"),
    ],
)
def test_bad_settings_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        generate(tmp_path, **options)


def test_a_folder_without_textures_is_refused(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        generate(tmp_path, 1, textures=tmp_path / "nowhere")
