"""`track`, with a pipeline that finds the same door and drawer in every frame."""

import json

import cv2
import numpy as np
import pytest

from articulation_perception.cli.main import main

pytestmark = pytest.mark.usefixtures("stand_in")


@pytest.fixture
def sequence(folder):
    pose = np.eye(4)
    pose[:3, 3] = 10, 20, 30
    for number in (1, 3, 5, 7):
        for name in ("color.jpg", "depth.png"):
            (folder / f"{number:04}.{name}").write_bytes((folder / name).read_bytes())
        np.savetxt(folder / f"{number:04}.pose.txt", pose)
    for name in ("color.jpg", "depth.png"):
        (folder / name).unlink()
    return folder


def track(capsys, *arguments):
    status = main(["track", *map(str, arguments), "--json"])
    out, errors = capsys.readouterr()
    return status, [json.loads(line) for line in out.splitlines()], errors


def test_each_line_holds_the_map_in_the_world_frame(sequence, capsys):
    status, lines, _ = track(capsys, sequence)
    assert (status, [len(line["parts"]) for line in lines]) == (0, [0, 0, 2, 2])
    door = lines[-1]["parts"][0]
    assert (lines[-1]["frame"], door["id"], door["in_view"]) == ("0007", 1, True)
    np.testing.assert_allclose(door["center"], (9.7, 20, 31.5), atol=1e-4)
    np.testing.assert_allclose(door["joint"]["origin"], (9.5, 20, 31.5), atol=1e-4)


def test_a_frame_without_its_pose_is_named_and_not_guessed(sequence, capsys):
    (sequence / "0003.pose.txt").unlink()
    status, lines, errors = track(capsys, sequence)
    assert (status, [line["frame"] for line in lines]) == (1, ["0001", "0005", "0007"])
    assert "0003" in errors


def test_without_poses_parts_have_ids_and_there_is_no_map(sequence, capsys, tmp_path):
    for path in sequence.glob("*.pose.txt"):
        path.unlink()
    _, lines, _ = track(capsys, sequence)
    assert [[part["id"] for part in line["parts"]] for line in lines] == [[1, 2]] * 4
    assert "camera's poses" in track(capsys, sequence, "--save-map", tmp_path / "map.json")[2]


def test_a_saved_map_is_taken_up_again_and_never_replaced_by_a_urdf(sequence, capsys, tmp_path):
    saved, scene = tmp_path / "map.json", tmp_path / "scene.urdf"
    assert track(capsys, sequence, "--save-map", saved, "--urdf", scene)[0] == 0
    assert '<parent link="world" />' in scene.read_text()
    assert track(capsys, sequence, "--map", saved, "--urdf", saved)[0] == 1
    _, lines, _ = track(capsys, sequence, "--map", saved, "--save-map", saved)
    assert [part["id"] for part in lines[0]["parts"]] == [1, 2]


def test_frames_that_all_have_a_mask_still_give_a_map(sequence, capsys, tmp_path, frame):
    for path in sequence.glob("*.pose.txt"):
        mask = np.ones(frame.depth_m.shape, np.uint8)
        cv2.imwrite(str(path).replace("pose.txt", "parts.png"), mask)
    assert track(capsys, sequence, "--save-map", saved := tmp_path / "map.json")[0] == 0
    assert len(json.loads(saved.read_text())["parts"]) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--save-map maps", "not a file"),
        ("--urdf notes.txt/deep/scene.urdf", "cannot be written"),
        ("--bag results --save-map results/map.json", "one result would lie inside another"),
        ("--picture results --bag results", "one result would lie inside another"),
    ],
)
def test_a_result_that_has_no_place_is_refused_before_the_first_frame(
    sequence, capsys, monkeypatch, tmp_path_factory, options, cause
):
    monkeypatch.chdir(place := tmp_path_factory.mktemp("results"))
    (place / "maps").mkdir()
    (place / "notes.txt").touch()
    status, lines, errors = track(capsys, sequence, *options.split())
    assert (status, lines) == (1, []) and cause in errors
    assert sorted(path.name for path in place.iterdir()) == ["maps", "notes.txt"]


def test_saving_through_a_link_keeps_the_link(sequence, capsys, tmp_path):
    (link := tmp_path / "link.json").symlink_to(target := tmp_path / "map.json")
    assert track(capsys, sequence, "--save-map", link)[0] == 0
    assert link.is_symlink() and len(json.loads(target.read_text())["parts"]) == 2


def test_evaluating_fails_for_a_bad_frame_or_source_but_scores_the_rest(sequence, capsys):
    def evaluate(*sources):
        status = main(["evaluate", "tracking", *map(str, sources), "--json"])
        out, errors = capsys.readouterr()
        return status, json.loads(out)[str(sequence)]["frames"], errors

    assert evaluate(sequence)[:2] == (0, 4)
    status, frames, errors = evaluate(sequence / "absent", sequence)
    assert (status, frames, "absent" in errors) == (1, 4, True)
    (sequence / "0003.pose.txt").unlink()
    status, frames, errors = evaluate(sequence)
    assert (status, frames, "0003" in errors) == (1, 3, True)
