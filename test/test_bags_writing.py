"""What is written is read back by the `mcap` package, from the definitions in the bag itself."""

import json
from dataclasses import replace

import numpy as np
import pytest
from recordings import FRAME_ID, START_S, camera, tf, write_bag

from articulation_perception.bags.writer import record_frames
from articulation_perception.cli.main import main
from articulation_perception.io.sources import open_source
from articulation_perception.ros.messages import matrix_of, xyz
from articulation_perception.streams.axes import R_BODY_OPTICAL
from articulation_perception.streams.images import color_rgb
from articulation_perception.streams.pairing import stamp_ns


def messages_in(path):
    """Each topic's (time, message), by its last word."""
    reader = pytest.importorskip("mcap.reader")
    decoder = pytest.importorskip("mcap_ros2.decoder").DecoderFactory()
    found = {}
    with path.open("rb") as file:
        bag = reader.make_reader(file, validate_crcs=True, decoder_factories=[decoder])
        for _, channel, record, message in bag.iter_decoded_messages(log_time_order=False):
            found.setdefault(channel.topic.split("/")[-1], []).append((record.log_time, message))
    return found


@pytest.mark.parametrize(
    ("options", "frame_id"),
    [([], FRAME_ID), (["--frame-axes", "body"], FRAME_ID), (["--fixed-frame", "odom"], "odom")],
)
def test_the_bag_holds_what_was_printed(stand_in, frame, tmp_path, capsys, options, frame_id):
    pose = np.eye(4)
    pose[:3] = np.c_[R_BODY_OPTICAL.T, [1, 2, 3]]
    records = [(START_S, "/tf_static", tf(0, "odom", FRAME_ID, pose)), *camera(frame, 3)]
    source, out = write_bag(tmp_path / "in", records), tmp_path / "Küche"
    assert main(["detect", str(source), "--json", "--bag", str(out), *options]) == 0
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert "Küche.mcap" in (out / "metadata.yaml").read_text("utf-8")
    written = messages_in(out / "Küche.mcap")
    assert {len(each) for each in written.values()} == {3}

    last, expected = {topic: each[-1][1] for topic, each in written.items()}, printed[-1]
    assert expected["frame_id"] == last["joints"].header.frame_id == frame_id
    assert stamp_ns(last["graph"].header.stamp) / 1e9 == expected["stamp"] == START_S + 0.2
    for joint, record in zip(last["joints"].joints, expected["joints"], strict=True):
        np.testing.assert_allclose(xyz(joint.axis), record["axis"], atol=1e-6)
        np.testing.assert_allclose(xyz(joint.origin), record["origin"], atol=1e-6)
    (hinge,) = [marker for marker in last["markers"].markers if marker.ns == "axes"]
    middle_m = np.mean([xyz(point) for point in hinge.points], axis=0)
    np.testing.assert_allclose(middle_m, expected["joints"][0]["origin"], atol=1e-6)
    assert (hinge.header.frame_id, hinge.pose.orientation.w) == (frame_id, 1)

    (link,) = last["tf"].transforms
    assert link.child_frame_id == last["overlay"].header.frame_id
    np.testing.assert_allclose(matrix_of(link.transform)[:3] @ (-0.5, 0, 1.5, 1), middle_m)
    assert (color_rgb(last["overlay"]) != frame.color_rgb).any()
    assert last["camera_info"].k[0] == frame.camera.fx


def test_several_sources_play_one_after_the_other(stand_in, make_folder, tmp_path):
    folders = [str(make_folder(name)) for name in "abc"]
    assert main(["detect", *folders, "--bag", str(tmp_path / "out.mcap")]) == 0
    times_ns = [time_ns for time_ns, _ in messages_in(tmp_path / "out.mcap")["markers"]]
    assert np.diff(times_ns).tolist() == [100_000_000] * 2


def test_no_result_gives_no_bag(stand_in, folder, tmp_path, capsys):
    (folder / "depth.png").write_text("damaged")
    assert main(["detect", str(folder), "--bag", str(tmp_path / "out" / "bag")]) == 1
    assert "no frame gave a result" in capsys.readouterr().err
    assert not any((tmp_path / "out").iterdir())


def test_recorded_frames_read_back(frame, tmp_path):
    frames = [replace(frame, depth_m=frame.depth_m + index) for index in range(3)]
    record_frames(tmp_path / "a.mcap", frames, 30)
    for read, expected in zip(open_source(tmp_path / "a.mcap"), frames, strict=True):
        np.testing.assert_array_equal(read().frame.depth_m, expected.depth_m)
