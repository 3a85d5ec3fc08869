import sqlite3
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import cv2
import message_parts as parts
import numpy as np
import pytest
from recordings import FORMS, FRAME_ID, START_S, camera, stamped, tf, write_bag
from rosbags import rosbag1

from articulation_perception.bags.sqlite_pages import message_rows
from articulation_perception.errors import InputError
from articulation_perception.frame import Frame
from articulation_perception.io.sources import open_source
from articulation_perception.io.takes import Reading
from articulation_perception.streams.axes import R_BODY_OPTICAL
from articulation_perception.streams.cameras import DRIVERS
from articulation_perception.streams.settings import CameraSettings


@pytest.fixture
def small(frame):
    color_rgb = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    return Frame(color_rgb, frame.depth_m[:48, :64], frame.camera.resized(64, 48))


def read_all(path, **reading):
    """The takes, and a line for each thing that went wrong."""
    takes, errors = [], []
    try:
        for read in open_source(path, Reading(**reading)):
            try:
                takes.append(read())
            except InputError as error:
                errors.append(str(error))
    except InputError as error:
        errors.append(str(error))
    return takes, errors


def numbers(takes):
    return [round(1000 * float(take.frame.depth_m[0, 0])) - 1500 for take in takes]


def storage(path):
    return path if path.is_file() else next(f for f in path.iterdir() if f.suffix != ".yaml")


def by_time(*streams):
    return sorted((record for stream in streams for record in stream), key=lambda each: each[0])


def moving(time_s):
    """A pose that turns about one axis and moves along a line, both steadily."""
    pose, elapsed_s = np.eye(4), time_s - START_S
    pose[:3, :3] = cv2.Rodrigues(np.array([0.3, -0.5, 0.8]) * elapsed_s)[0]
    pose[:3, 3] = np.array([1.0, 2.0, -0.5]) * elapsed_s
    return pose


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_frames_that_were_recorded(tmp_path, small, form):
    path = write_bag(tmp_path / "bag", camera(small, 4), form)
    path = path.rename(tmp_path / f"Küche #1 50%?{path.suffix}")
    before = {each: each.stat().st_mtime_ns for each in tmp_path.rglob("*")}
    for opened in {path, storage(path)}:
        takes, errors = read_all(opened)
        assert (numbers(takes), errors) == ([0, 1, 2, 3], [])
        assert takes[3].stamp_ns == round((START_S + 0.3) * 1e9)
        assert (takes[3].shot.frame_id, takes[3].frame.camera) == (FRAME_ID, small.camera)
        np.testing.assert_array_equal(takes[3].frame.color_rgb, small.color_rgb)
    assert {each: each.stat().st_mtime_ns for each in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ros1"])
def test_a_bag_written_topic_by_topic_is_read_by_time(tmp_path, small, form):
    records = sorted(camera(small, 40), key=lambda record: record[1])
    assert numbers(read_all(write_bag(tmp_path / "bag", records, form))[0]) == list(range(40))


@pytest.mark.parametrize("preset", ["fastwrite", "no message index"])
def test_a_whole_mcap_with_less_of_an_index_gives_every_frame(tmp_path, small, preset):
    writing, reading = (pytest.importorskip(f"mcap.{name}") for name in ("writer", "reader"))
    options = {"index_types": writing.IndexType.CHUNK, "use_chunking": preset != "fastwrite"}
    source = storage(write_bag(tmp_path / "bag", camera(small, 5)))
    with source.open("rb") as old, (tmp_path / "a.mcap").open("wb") as new:
        writer, channels = writing.Writer(new, **options), {}
        writer.start("ros2")
        for schema, channel, message in reading.make_reader(old).iter_messages():
            if channel.id not in channels:
                kind = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "cdr", kind)
            # A recorder's threads need not write in the order of time.
            writer.add_message(channels[channel.id], message.log_time - channel.id, message.data, 0)
        writer.finish()
    takes, errors = read_all(tmp_path / "a.mcap")
    assert (numbers(takes), errors) == ([0, 1, 2, 3, 4], [])


def test_a_ros1_bag_that_was_converted_to_mcap_gives_its_frames(tmp_path, small):
    source = write_bag(tmp_path / "bag", camera(small, 3), "ros1")
    with rosbag1.Reader(source) as old, (tmp_path / "a.mcap").open("wb") as new:
        writer, channels = pytest.importorskip("mcap.writer").Writer(new), {}
        writer.start("ros1")
        for each in old.connections:
            kind = writer.register_schema(each.msgtype.replace("/msg/", "/"), "ros1msg", b"")
            channels[each.id] = writer.register_channel(each.topic, "ros1", kind)
        for connection, time_ns, data in old.messages():
            writer.add_message(channels[connection.id], time_ns, data, time_ns)
        writer.finish()
    takes, errors = read_all(tmp_path / "a.mcap")
    assert (numbers(takes), errors) == ([0, 1, 2], [])


@pytest.mark.parametrize("form", ["mcap", "mcap message", "sqlite3", "sqlite3 message", "ros1"])
def test_a_truncated_bag_gives_what_it_holds_and_says_where_it_ended(tmp_path, small, form):
    path = write_bag(tmp_path / "bag", camera(small, 40), form)
    content = storage(path).read_bytes()
    for share in np.random.default_rng(0).uniform(0.2, 0.95, 5):
        storage(path).write_bytes(content[: int(share * len(content))])
        takes, (error,) = read_all(path)
        assert numbers(takes) == list(range(len(takes)))
        assert abs(len(takes) - 40 * share) < 4
        ended_s = float(error.split("cut short, and ends ")[1].split()[0])
        assert ended_s == pytest.approx(len(takes) / 10, abs=0.11)


@pytest.mark.parametrize("page_bytes", [512, 4096, 65536])
def test_rows_read_from_pages_are_those_that_sqlite_wrote(tmp_path, page_bytes):
    rng, database = np.random.default_rng(0), sqlite3.connect(tmp_path / "a.db3")
    database.execute(f"PRAGMA page_size = {page_bytes}")
    database.execute("CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, format)")
    database.execute("INSERT INTO topics VALUES (1, 'a', 'b', 'c')")
    database.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
    sizes = rng.integers(0, 3 * page_bytes, 150)
    rows = [(index % 3, 2 ** (index % 63), rng.bytes(size)) for index, size in enumerate(sizes)]
    database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", rows)
    database.commit()
    database.close()
    assert list(message_rows(tmp_path / "a.db3")) == rows


def test_a_long_database_cut_early_still_gives_its_frames(tmp_path, small):
    small = Frame(np.zeros((50, 66, 3), "u1"), np.full((50, 66), 1.5), small.camera.resized(66, 50))
    path = storage(write_bag(tmp_path / "bag", camera(small, 400), "sqlite3"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 10])
    with pytest.raises(sqlite3.DatabaseError):
        sqlite3.connect(path).executescript("PRAGMA writable_schema = ON; SELECT id FROM messages")
    takes, (error,) = read_all(path)
    assert numbers(takes) == list(range(len(takes))) and len(takes) > 36 and "cut short" in error


@pytest.mark.parametrize("form", ["mcap storage", "mcap file", "sqlite3 file", "ros1 lz4"])
def test_a_truncated_compressed_bag_gives_its_whole_chunks(tmp_path, small, form):
    rng = np.random.default_rng(0)
    records = list(camera(small, 200))
    for _, _, picture in records[::3]:
        picture.data = rng.bytes(len(picture.data))
    path = write_bag(tmp_path / "bag", records, form)
    content = storage(path).read_bytes()
    storage(path).write_bytes(content[: len(content) * 3 // 4])
    takes, (error,) = read_all(path)
    assert numbers(takes) == list(range(len(takes)))
    assert 60 < len(takes) <= 150 and "cut short" in error


@pytest.mark.parametrize("form", ["mcap", "sqlite3", "ros1"])
def test_damage_anywhere_gives_frames_or_lines_and_never_a_crash(tmp_path, small, form):
    path = write_bag(tmp_path / "bag", camera(small, 3), form)
    content, rng, complaints = storage(path).read_bytes(), np.random.default_rng(0), 0
    ends = np.r_[:6000, len(content) - 4000 : len(content)]
    for start in rng.choice(ends, 25):
        storage(path).write_bytes(content[:start] + rng.bytes(16) + content[start + 16 :])
        takes, errors = read_all(path)
        assert len(takes) == 3 or errors
        complaints += bool(errors)
    assert complaints


def test_a_killed_recorder_s_log_is_read(tmp_path, small):
    whole = storage(write_bag(tmp_path / "whole", camera(small, 5), "sqlite3"))
    path = write_bag(tmp_path / "bag", camera(small, 2), "sqlite3")
    (path / "metadata.yaml").unlink()
    recorder = sqlite3.connect(storage(path))
    recorder.execute("PRAGMA journal_mode = WAL")
    recorder.execute("ATTACH ? AS whole", (str(whole),))
    recorder.execute("INSERT INTO messages SELECT * FROM whole.messages WHERE id > 6")
    recorder.commit()
    assert numbers(read_all(path)[0]) == [0, 1, 2, 3, 4]
    recorder.close()


def test_a_split_bag_is_read_in_order_and_a_missing_piece_is_named(tmp_path, small):
    records, folder = list(camera(small, 12)), tmp_path / "split"
    folder.mkdir()
    for piece in range(12):
        written = write_bag(tmp_path / str(piece), records[3 * piece :][:3])
        storage(written).rename(folder / f"split_{piece}.mcap")
    assert numbers(read_all(folder)[0]) == list(range(12))
    listed = [f"split_{piece}.mcap" for piece in range(13)]
    metadata = f"rosbag2_bagfile_information: {{relative_file_paths: {listed}}}"
    (folder / "metadata.yaml").write_text(metadata)
    (folder / "results.mcap").write_text("not part of it")
    takes, (error,) = read_all(folder)
    assert len(takes) == 12 and error.endswith("split_12.mcap: No such file or directory")


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\xff\xd8", "--color"), (b"\x89MCAP0\r\n", "cut")]
)
def test_what_is_no_bag_gets_one_line(tmp_path, content, cause):
    (tmp_path / "a.mcap").write_bytes(content)
    (error,) = read_all(tmp_path / "a.mcap")[1]
    assert cause in error and "a.mcap" in error


def test_memory_does_not_grow_with_the_bag(tmp_path, small):
    peaks = []
    for count in (2, 120, 480):  # The first pays for imports, if no other test has.
        poses = [
            (t, "/tf", tf(t, "odom", FRAME_ID, np.eye(4))) for t in START_S + np.r_[:count] / 10
        ]
        path = write_bag(tmp_path / str(count), by_time(camera(small, count), poses))
        tracemalloc.start()
        assert sum(bool(read()) for read in open_source(path, Reading(posed=True))) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # The index grows a little. To keep even one of each frame's pictures would cost more than this.
    assert (peaks[2] - peaks[1]) / 360 < small.depth_m.astype(np.uint16).nbytes


@pytest.mark.parametrize("name", DRIVERS)
def test_each_driver_is_found_among_its_other_topics(tmp_path, small, name):
    driver = DRIVERS[name]
    color, depth = (f"/robot/{each[0]}" for each in (driver.color_topics, driver.depth_topics))
    (_, _, picture), (_, _, distances), (_, _, info) = camera(small, 1, frame_id=driver.frame)
    other = stamped(parts.image(np.full((48, 64), 9, "<u2"), "16UC1"), START_S, driver.frame)
    grey = stamped(parts.image(np.zeros((48, 64), np.uint8), "mono8"), START_S, driver.frame)
    topics = {color: picture, depth: distances, f"{color.rpartition('/')[0]}/camera_info": info}
    topics |= {"/robot/left/image": grey, "/robot/ir/image_raw": other, "/robot/filtered": other}
    records = [(START_S, *each) for each in topics.items()]
    (take,), errors = read_all(write_bag(tmp_path / "bag", records))
    assert (numbers([take]), errors, take.shot.cautions) == ([0], [], ())
    assert take.shot.body_axes == (name == "gazebo")


@pytest.mark.parametrize("prefix", ["/depth_camera", "/depthai", "/robot/depth_sensor"])
def test_a_camera_that_is_named_for_its_depth_gives_the_colour_too(tmp_path, small, prefix):
    grey = replace(small, color_rgb=np.full_like(small.color_rgb, 99))
    webcam = [each for each in camera(grey, 1, "/webcam", "webcam") if "depth" not in each[1]]
    to_look_at = (START_S, f"{prefix}/depth/colorized", next(camera(grey, 1))[2])
    records = [*camera(small, 1, prefix), *webcam, to_look_at]
    takes, errors = read_all(write_bag(tmp_path / "bag", records))
    assert not errors
    np.testing.assert_array_equal(takes[0].frame.color_rgb, small.color_rgb)


def test_two_cameras_are_listed_and_naming_one_topic_is_enough(tmp_path, small):
    far = replace(small, depth_m=small.depth_m + 0.5)
    cameras = camera(small, 1, "/head", "head_optical"), camera(far, 1, "/wrist", "wrist_optical")
    path = write_bag(tmp_path / "bag", by_time(*cameras))
    (error,) = read_all(path)[1]
    assert "--color-topic one of /head/color/image_raw, /wrist/color/image_raw" in error
    for topics in ({"color": "wrist/color/image_raw"}, {"depth": "/wrist/depth/image_raw"}):
        assert numbers(read_all(path, topics=topics)[0]) == [500]
    assert "no color topic /hed; give" in read_all(path, topics={"color": "/hed"})[1][0]


@pytest.mark.parametrize(
    ("left_out", "cause"),
    [("depth", "no topic looks like depth"), ("camera_info", "no camera info belongs to")],
)
def test_a_missing_topic_is_named(tmp_path, small, left_out, cause):
    records = [record for record in camera(small, 1) if left_out not in record[1]]
    assert cause in read_all(write_bag(tmp_path / "bag", records))[1][0]


def test_compressed_topics_are_found(tmp_path, small):
    def compressed(pixels, form, head=b""):
        data = head + cv2.imencode(".png", pixels)[1].tobytes()
        return stamped(SimpleNamespace(format=form, data=data), START_S)

    depth = compressed(np.full((48, 64), 1507, np.uint16), "16UC1; compressedDepth", bytes(12))
    topics = {
        "/rgb/image/compressed": compressed(small.color_rgb[..., ::-1], "png"),
        "/depth/image/compressedDepth": depth,
        "/rgb/camera_info": stamped(parts.info(small.camera), START_S),
    }
    (take,), _ = read_all(write_bag(tmp_path / "bag", [(1, *each) for each in topics.items()]))
    assert numbers([take]) == [7]
    np.testing.assert_array_equal(take.frame.color_rgb, small.color_rgb)


def test_pictures_that_do_not_pair_say_by_how_much(tmp_path, small):
    path = write_bag(tmp_path / "bag", camera(small, 4, depth_late_s=1.0))
    assert "only 0 of 4 pictures pair: depth is stamped +1.000 s" in read_all(path)[1][0]


def test_a_few_pictures_that_do_not_pair_are_counted(tmp_path, small):
    records, told = list(camera(small, 8)), []
    for _, _, depth in records[-8::3]:
        depth.header.stamp.sec += 5
    takes, errors = read_all(write_bag(tmp_path / "bag", records), tell=told.append)
    assert (len(takes), errors) == (5, []) and "only 5 of 8 pictures pair" in told[-1]


def test_a_camera_file_is_not_ignored_in_silence(tmp_path, small):
    path = write_bag(tmp_path / "bag", camera(small, 1))
    takes, (error,) = read_all(path, camera_file=tmp_path / "calibration.yaml")
    assert not takes and "--camera-info-topic" in error


def test_each_frame_gets_its_own_info_even_if_that_is_late(tmp_path, small):
    records = list(camera(small, 6))
    for index, (_, _, info) in enumerate(records[2::3]):
        info.k[0] = 50 + index
    late = [(time_s + 0.05 * ("info" in topic), topic, each) for time_s, topic, each in records]
    takes, _ = read_all(write_bag(tmp_path / "bag", by_time(late[:2], late[3:])), start=0)
    assert [take.frame.camera.fx for take in takes] == [51, 51, 52, 53, 54, 55]


def test_late_masks_join_their_own_frames(tmp_path, small):
    def mask(index):
        labels = parts.image(np.full((48, 64), index + 1, np.uint8), "mono8")
        return START_S + index / 10 + 0.75, "/segmentation", stamped(labels, START_S + index / 10)

    path = write_bag(tmp_path / "bag", by_time(camera(small, 12), map(mask, range(0, 12, 3))))
    masks = [take.frame.segmentation for take in read_all(path)[0]]
    assert [each and each.labels[0, 0] for each in masks] == [
        None if index % 3 else index + 1 for index in range(12)
    ]


def test_an_unreadable_message_costs_only_its_frame(tmp_path, small):
    records = list(camera(small, 4))
    records[6] = (*records[6][:2], b"\0\1\0\0 garbage")
    takes, (error,) = read_all(write_bag(tmp_path / "bag", records))
    assert numbers(takes) == [0, 1, 3] and "1 of its messages" in error


@pytest.mark.parametrize("first", [0, 1], ids=["colour", "depth"])
def test_a_bad_first_picture_does_not_hide_the_camera(tmp_path, small, first):
    records = list(camera(small, 4))
    records[first][2].data = records[first][2].data[:100]
    takes, errors = read_all(write_bag(tmp_path / "bag", records))
    assert (numbers(takes), len(errors)) == ([1, 2, 3], 1)


def test_start_and_every_choose_frames_and_keep_their_names(tmp_path, small):
    takes, _ = read_all(write_bag(tmp_path / "bag", camera(small, 8)), start=1, every=3)
    assert numbers(takes) == [int(take.name) for take in takes] == [1, 4, 7]
    assert (takes[0].source.count, round(takes[0].source.rate_hz, 2)) == (3, 3.33)


@pytest.mark.parametrize("form", ["mcap", "ros1"])
@pytest.mark.parametrize("axes", ["optical", "body"])
def test_poses_are_interpolated_at_each_stamp_from_late_tf(tmp_path, small, form, axes):
    mount = moving(START_S + 1)
    times_s = START_S + np.arange(-0.13, 1.2, 0.37)
    path = write_bag(
        tmp_path / "bag",
        by_time(
            camera(small, 9),
            [(t + 0.5, "/tf", tf(t, "/robot/odom", "/base", moving(t))) for t in times_s],
            [(START_S + 60, "/tf_static", tf(0, "base", FRAME_ID, mount))],
        ),
        form,
    )
    takes, errors = read_all(path, posed=True, settings=CameraSettings(frame_axes=axes))
    assert (len(takes), errors, takes[0].fixed_frame) == (9, [], "robot/odom")
    for take in takes:
        expected = moving(take.stamp_ns / 1e9) @ mount
        expected[:3, :3] = expected[:3, :3] @ (R_BODY_OPTICAL if axes == "body" else np.eye(3))
        np.testing.assert_allclose(take.T_fixed_optical, expected, atol=1e-6)


def test_a_static_transform_that_is_sent_anew_holds_from_then_on(tmp_path, small):
    poses = [moving(START_S + step) for step in (1, 1, 2)]
    sent = [
        (START_S + time_s, "/tf_static", tf(0, "world", FRAME_ID, pose))
        for time_s, pose in zip((0.05, 0.07, 0.15), poses, strict=True)
    ]
    takes, _ = read_all(write_bag(tmp_path / "bag", by_time(camera(small, 3), sent)), posed=True)
    np.testing.assert_allclose([take.T_fixed_optical for take in takes], poses, atol=1e-9)


@pytest.mark.parametrize(
    ("own", "other"),
    [("/cam/tf", "/cam2/tf"), ("/tf", "/ground_truth/tf"), ("/tf", "/cam/poses"), ("/a/tf", None)],
)
def test_another_robot_s_frames_of_the_same_names_are_not_mixed_in(tmp_path, small, own, other):
    times_s = START_S + np.arange(-0.05, 0.4, 0.1)
    poses = [(t, own, tf(t, "odom", FRAME_ID, moving(t))) for t in times_s]
    if other:
        poses += [(t, other, tf(t, "odom", FRAME_ID, np.eye(4))) for t in times_s + 0.04]
    takes, _ = read_all(write_bag(tmp_path / "bag", by_time(camera(small, 3), poses)), posed=True)
    expected = [moving(START_S + index / 10) for index in range(3)]
    np.testing.assert_allclose([take.T_fixed_optical for take in takes], expected, atol=1e-6)


def test_a_recorder_that_started_long_before_the_robot_changes_nothing(tmp_path, small):
    early = [(START_S - 60, "/tf_static", tf(0, "base", FRAME_ID, np.eye(4)))]
    poses = [(t, "/tf", tf(t, "odom", "base", np.eye(4))) for t in START_S + np.r_[:4] / 10]
    path = write_bag(tmp_path / "bag", by_time(early, camera(small, 4), poses))
    source = open_source(path, Reading(posed=True))
    assert (source.fixed_frame, round(source.rate_hz, 2)) == ("odom", 10)


def test_missing_tf_is_named_and_never_guessed(tmp_path, small):
    times_s = START_S + np.array([0.05, 0.25])
    poses = [(t, "/tf", tf(t, "base", FRAME_ID, moving(t))) for t in times_s]
    path, told = write_bag(tmp_path / "bag", by_time(camera(small, 4), poses)), []
    takes, _ = read_all(path, posed=True, tell=told.append)
    assert [take.T_fixed_optical for take in takes] == [None] * 4 and "it: base" in told[-1]
    takes, errors = read_all(path, posed=True, fixed_frame="base")
    assert numbers(takes) == [1, 2]
    assert "begins after" in errors[0] and "frame 000003" in errors[1]
    assert "does not join them" in read_all(path, posed=True, fixed_frame="map")[1][0]


def test_unaligned_depth_is_registered_through_the_bag_s_tf(tmp_path, small):
    records, behind = list(camera(small, 1)), np.eye(4)
    behind[2, 3] = -0.25
    stamped(records[1][2], START_S, "depth_optical")
    info = stamped(parts.info(small.camera), START_S, "depth_optical")
    records += [(START_S, "/cam/depth/camera_info", info)]
    assert "is not aligned" in read_all(write_bag(tmp_path / "without", records))[1][0]
    records += [(START_S, "/tf_static", tf(0, FRAME_ID, "depth_optical", behind))]
    (take,), _ = read_all(write_bag(tmp_path / "with", records))
    assert take.frame.depth_m.max() == pytest.approx(1.25)
