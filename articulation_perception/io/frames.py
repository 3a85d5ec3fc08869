"""Reads a frame from its files: colour, depth, intrinsics and perhaps a segmentation."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2

from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.io.files import in_natural_order, naming
from articulation_perception.io.images import read_color, read_depth, read_segmentation
from articulation_perception.io.intrinsics import read_lens
from articulation_perception.segmentation import Segmentation
from articulation_perception.streams.framing import is_rectified, named_rectified
from articulation_perception.streams.lens import Lens
from articulation_perception.streams.settings import CameraSettings

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"

COLOR_FILES = ("color.jpg", "color.png", "color.jpeg")
DEPTH_FILE = "depth.png"
DEPTH_FILES = (DEPTH_FILE, "depth.tiff", "depth.tif", "depth.npy")
CAMERA_FILE = "camera.json"
CAMERA_FILES = (CAMERA_FILE, "camera.yaml", "camera.yml", "camera_info.yaml")
SEGMENTATION_FILE = "parts.png"
POSE_FILE = "pose.txt"
FRAME_FILES = (*COLOR_FILES, *DEPTH_FILES, *CAMERA_FILES, SEGMENTATION_FILE)

_DEFAULTS = CameraSettings()


@dataclass(frozen=True)
class FrameFiles:
    color: Path
    depth: Path
    camera: Path
    parts: Path | None = None
    pose: Path | None = None

    def read(
        self,
        settings: CameraSettings = _DEFAULTS,
        up_camera: tuple[float, float, float] | None = None,
    ) -> Frame:
        """Raises InputError, naming the file, if one is missing, damaged or of another size."""
        guess = named_rectified(self.color.name)
        lens = read_lens(self.camera, is_rectified("color", guess, settings))
        guess = guess or named_rectified(self.depth.name)
        depth_lens = read_lens(self.camera, is_rectified("depth", guess, settings))
        color_rgb, depth_m = read_color(self.color), read_depth(self.depth, settings.depth_unit_m)
        self._check_size(self.color, color_rgb.shape, lens)
        self._check_size(self.depth, depth_m.shape, depth_lens)
        segmentation = None
        if self.parts:
            labels = Segmentation(read_segmentation(self.parts)).ids()
            segmentation = Segmentation(lens.straightened_labels(labels), settings.semantic)
        return Frame(
            lens.resample(color_rgb, lens.camera, cv2.INTER_CUBIC),
            depth_lens.resample(depth_m, lens.camera, cv2.INTER_NEAREST),
            lens.camera,
            up_camera or UP_CAMERA[settings.up],
            segmentation,
        )

    def _check_size(self, path: Path, shape: tuple[int, ...], lens: Lens) -> None:
        camera, (height, width) = lens.camera, shape[:2]
        if (width, height) != (camera.width, camera.height):
            raise InputError(
                f"{path}: the picture is {width}x{height}, but {self.camera.name} says "
                f"{camera.width}x{camera.height}; colour and depth must be aligned and of that size"
            )


class FrameFolder:
    """One frame, or a sequence of them whose files start with NAME and a dot."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with naming(path):
            # Hidden files are not frames: macOS leaves ._0001.color.jpg beside the picture.
            self.paths = sorted(each for each in path.iterdir() if not each.name.startswith("."))
        self._by_name = {each.name.lower(): each for each in self.paths}

    @property
    def has_colors(self) -> bool:
        return bool(self._all("", COLOR_FILES) or self.sequence_names())

    def sequence_names(self) -> list[str]:
        """In order; none for a folder of one frame."""
        if self._all("", COLOR_FILES):
            return []
        colors = (each for each in self.paths if each.stem.lower().endswith(".color"))
        return list(dict.fromkeys(Path(each.stem).stem for each in in_natural_order(colors)))

    def files(self, name: str = "", camera: Path | None = None) -> FrameFiles:
        """Of the only frame, or of one in the sequence. `camera` overrules the folder's own."""
        prefix = f"{name}." if name else ""
        if len(colors := self._all(prefix, COLOR_FILES)) > 1:
            both = " and ".join(each.name for each in colors[:2])
            raise InputError(f"{self.path}: has both {both}; keep the one that fits the depth")
        return FrameFiles(
            self._first(prefix, COLOR_FILES),
            self._first(prefix, DEPTH_FILES),
            camera or self.camera(),
            self._by_name.get(f"{prefix}{SEGMENTATION_FILE}".lower()),
            self._by_name.get(f"{prefix}{POSE_FILE}".lower()),
        )

    def camera(self) -> Path:
        return self._first("", CAMERA_FILES)

    def _all(self, prefix: str, names: tuple[str, ...]) -> list[Path]:
        return [path for name in names if (path := self._by_name.get(f"{prefix}{name}".lower()))]

    def _first(self, prefix: str, names: tuple[str, ...]) -> Path:
        if found := self._all(prefix, names):
            return found[0]
        raise InputError(f"{self.path}: has no {' or '.join(prefix + name for name in names)}")


def read_frame(
    folder: Path | str,
    up_camera: tuple[float, float, float] = UP_CAMERA["top"],
    semantic: bool = False,
) -> Frame:
    """The frame in a folder. A parts.png becomes its segmentation, of classes if `semantic`."""
    return FrameFolder(Path(folder)).files().read(CameraSettings(semantic=semantic), up_camera)


def read_camera(path: Path | str) -> Camera:
    """The pinhole camera of a file, for pictures that have no distortion."""
    return read_lens(Path(path), rectified=True).camera


def is_frame_file(path: Path) -> bool:
    """Whether a frame or a sequence would read a file of this name."""
    return ".".join(path.name.lower().split(".")[-2:]) in (*FRAME_FILES, POSE_FILE)


def frame_name(folder: Path) -> str:
    """The folder's own name, also for "."; a link keeps its name."""
    return Path(os.path.normpath(folder.absolute())).name
