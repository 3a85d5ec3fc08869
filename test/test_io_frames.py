import json
import struct
import zlib
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from PIL import Image

from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA, Camera
from articulation_perception.io.files import write_atomically
from articulation_perception.io.frames import read_camera, read_color, read_frame

FILES = ["color.jpg", "depth.png", "camera.json"]


@pytest.fixture
def refusal(folder, capfd, recwarn):
    """The message that reading the folder raises, checked to be the only output and one line."""

    def read():
        with pytest.raises(InputError) as caught:
            read_frame(folder)
        assert capfd.readouterr() == ("", "") and not recwarn.list
        assert "\n" not in str(caught.value) and str(folder) in str(caught.value)
        return str(caught.value)

    return read


def test_a_folder_with_spaces_and_accents_reads_back(folder, frame):
    read = read_frame(folder, up_camera=UP_CAMERA["left"])
    assert (read.camera, read.up_camera) == (frame.camera, UP_CAMERA["left"])
    assert np.abs(read.color_rgb.astype(int) - frame.color_rgb).mean() < 2
    np.testing.assert_array_equal(read.depth_m, frame.depth_m)


def test_depth_keeps_its_whole_range(folder, frame):
    depth_mm = np.random.default_rng(0).integers(0, 2**16, frame.depth_m.shape, dtype=np.uint16)
    cv2.imwrite(str(folder / "depth.png"), depth_mm)
    np.testing.assert_allclose(read_frame(folder).depth_m, depth_mm / 1000, rtol=1e-6)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_png_colour_of_any_mode_becomes_rgb(folder, frame, mode):
    picture = Image.fromarray(frame.color_rgb).convert(mode)
    picture.save(folder / "color.png")
    (folder / "color.jpg").unlink()
    np.testing.assert_array_equal(read_frame(folder).color_rgb, picture.convert("RGB"))


def test_exif_orientation_does_not_turn_the_colour(folder, frame):
    exif = Image.Exif()
    exif[0x0112] = 3  # Upside down.
    Image.fromarray(frame.color_rgb).save(folder / "color.jpg", exif=exif, quality=95)
    assert np.abs(read_color(folder / "color.jpg").astype(int) - frame.color_rgb).mean() < 2


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(folder, refusal, name):
    (folder / name).unlink()
    assert name in refusal()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("share", [0, 0.02, 0.3, 0.6, 0.97])
def test_a_truncated_file_is_named(folder, refusal, name, share):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(share * len(content))])
    assert name in refusal()


def test_a_flipped_bit_never_changes_the_depth_silently(folder, frame):
    content, rng = (folder / "depth.png").read_bytes(), np.random.default_rng(0)
    for index in rng.integers(len(content) - 12, size=50):
        damaged = bytearray(content)
        damaged[index] ^= 1 << int(rng.integers(8))
        (folder / "depth.png").write_bytes(damaged)
        with pytest.raises(InputError, match=r"depth\.png"):
            read_frame(folder)


@pytest.mark.parametrize(
    ("shape", "dtype", "cause"),
    [
        ((240, 320), np.uint8, "8-bit"),
        ((240, 320, 3), np.uint8, "a colour picture"),
        ((240, 320, 3), np.uint16, "a colour picture"),
        ((120, 160), np.uint16, "160x120, but camera.json says 320x240"),
    ],
)
def test_unusable_depth_is_refused_with_the_cause(folder, refusal, shape, dtype, cause):
    cv2.imwrite(str(folder / "depth.png"), np.ones(shape, dtype))
    assert cause in refusal()


def test_depth_given_as_colour_is_refused(folder, refusal):
    (folder / "color.jpg").write_bytes((folder / "depth.png").read_bytes())
    assert "color.jpg: 16-bit" in refusal()


def test_two_colour_files_are_not_chosen_between(folder, refusal):
    (folder / "color.png").touch()
    assert "both color.jpg and color.png" in refusal()


@pytest.mark.parametrize("side", [9_000, 12_000, 1_000_000])
def test_an_absurd_size_is_refused_from_the_header(folder, refusal, side):
    content = bytearray((folder / "depth.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (folder / "depth.png").write_bytes(content)
    assert "at most 8192" in refusal()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_camera_reads_back_as_windows_saves_it(tmp_path, encoding):
    rng, path = np.random.default_rng(0), tmp_path / "camera.json"
    for _ in range(10):
        camera = Camera(*rng.integers(100, 4000, 2).tolist(), *rng.uniform(1, 99, 4).tolist())
        text = json.dumps(asdict(camera) | {"name": "Küche"}, indent=2, ensure_ascii=False)
        path.write_text(text, encoding, newline="\r\n")
        assert read_camera(path) == camera


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fx": "260"}, "fx must be a number"),
        ({"fy": True}, "fy must be a number"),
        ({"cx": float("nan")}, "cx must be a number"),
        ({"cy": 10**400}, "cy must be a number"),
        ({"width": 320.5}, "whole numbers"),
        ({"fx": 0}, "focal lengths must be positive"),
        ({"height": 10**6}, "each side must be"),
        ({"padding": " " * 10**6}, "larger than"),
    ],
)
def test_a_bad_camera_is_refused_with_the_cause(folder, frame, refusal, change, cause):
    (folder / "camera.json").write_text(json.dumps(asdict(frame.camera) | change))
    assert cause in refusal()


@pytest.mark.parametrize(
    ("text", "cause"), [('{"fx": 1}', "lacks width"), ("[]", "one JSON object")]
)
def test_another_kind_of_json_is_refused(folder, refusal, text, cause):
    (folder / "camera.json").write_text(text)
    assert cause in refusal()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    path = tmp_path / "new folder" / "result"
    write_atomically(path, b"old")

    def fill_the_disk(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="result: No space left"):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]
