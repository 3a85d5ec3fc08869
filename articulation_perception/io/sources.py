"""Opens whatever holds frames: a frame folder, a sequence folder, loose files or a bag."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.bags.layout import storage_files
from articulation_perception.errors import InputError
from articulation_perception.geometry.pose import made_rigid
from articulation_perception.io.files import distinct, naming, read_small
from articulation_perception.io.frames import (
    POSE_FILE,
    FrameFiles,
    FrameFolder,
    frame_name,
    is_frame_file,
)
from articulation_perception.io.takes import DEFAULT_READING, Reading, ReadTake, Source, Stamp, Take
from articulation_perception.streams.cameras import ANY_DRIVER
from articulation_perception.streams.framing import Shot

WORLD_FRAME = "world"
# A stamp of 0 would mean "the latest" to TF.
_FIRST_STAMP_S = 1.0
_LAST_ROW_TOLERANCE = 0.01


def open_source(path: Path, reading: Reading = DEFAULT_READING) -> Source:
    """Raises InputError if the path is of no use at all."""
    folder = None if path.is_file() else FrameFolder(path)
    if not folder or (not folder.has_colors and storage_files(path)):
        from articulation_perception.bags.source import BagSource  # rosbags is slow to load.

        return BagSource(path, reading)
    if names := folder.sequence_names():
        return _Sequence(folder, names, reading)
    return _Listed(path, frame_name(path), [folder.files("", reading.camera_file)], reading)


def open_files(frames: Sequence[FrameFiles], reading: Reading = DEFAULT_READING) -> Source:
    """Loose files. Each frame is named after its colour picture."""
    first = frames[0].color
    if len(frames) == 1:
        return _Listed(first, first.stem, frames, reading)
    return _Listed(first.parent, frame_name(first.parent), frames, reading)


class _FileSource(Source):
    def __init__(self, path: Path, name: str, names: Sequence[str], reading: Reading) -> None:
        self.path, self.name, self._names, self._reading = path, name, names, reading
        self._chosen = range(len(names))[reading.start :: reading.every]
        self.count, self.rate_hz = len(self._chosen), reading.rate_hz / reading.every

    def __iter__(self) -> Iterator[ReadTake]:
        return (partial(self._read, index) for index in self._chosen)

    def _choose_fixed_frame(self, has_poses: bool) -> None:
        if self._reading.posed and has_poses:
            self.fixed_frame = self._reading.fixed_frame or WORLD_FRAME
        elif self._reading.posed and self._reading.fixed_frame:
            raise InputError(f"{self.path}: a fixed frame needs poses: NAME.{POSE_FILE}, or --pose")

    @abstractmethod
    def _files_of(self, index: int) -> FrameFiles: ...

    def _read(self, index: int) -> Take:
        name, files, reading = self._names[index], self._files_of(index), self._reading
        stamp = Stamp.from_ns(round(1e9 * (_FIRST_STAMP_S + index / reading.rate_hz)))
        shot = Shot(files.read(reading.settings), stamp, ANY_DRIVER.frame, False, ())
        if not self.fixed_frame:
            return Take(self, name, shot)
        if not files.pose:
            raise InputError(f"{files.color}: it has no {name}.{POSE_FILE}, as other frames do")
        return Take(self, name, shot, read_pose(files.pose))


class _Listed(_FileSource):
    def __init__(
        self, path: Path, name: str, frames: Sequence[FrameFiles], reading: Reading
    ) -> None:
        self._frames, self.single = frames, len(frames) == 1
        names = [name] if self.single else distinct(files.color.stem for files in frames)
        super().__init__(path, name, names, reading)
        self.files = [path for files in frames for path in vars(files).values() if path]
        self._choose_fixed_frame(frames[0].pose is not None)

    def _files_of(self, index: int) -> FrameFiles:
        return self._frames[index]


class _Sequence(_FileSource):
    """It finds each frame's files in its turn, so that a missing one spoils only that frame."""

    def __init__(self, folder: FrameFolder, names: Sequence[str], reading: Reading) -> None:
        super().__init__(folder.path, frame_name(folder.path), names, reading)
        self._folder, self._camera = folder, reading.camera_file or folder.camera()
        own = (path for path in folder.paths if is_frame_file(path))
        self.files = [self._camera, *own]
        self._choose_fixed_frame(any(path.name.lower().endswith(POSE_FILE) for path in self.files))

    def _files_of(self, index: int) -> FrameFiles:
        return self._folder.files(self._names[index], self._camera)


def read_pose(path: Path) -> Floats:
    """T_world_optical, from the 16 numbers of its rows."""
    with naming(path):
        try:
            words = read_small(path).decode("utf-8-sig").replace(",", " ").split()
            pose = np.array(words, float).reshape(4, 4)
        except ValueError as error:
            raise InputError("must hold the 16 numbers of a 4x4 matrix") from error
        pose = made_rigid(pose)
        if np.abs(pose[3] - (0, 0, 0, 1)).max() > _LAST_ROW_TOLERANCE:
            raise InputError("not a rigid motion: the last row must be 0 0 0 1")
        return pose
