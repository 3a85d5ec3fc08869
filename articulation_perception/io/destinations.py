"""Chooses where results go, so that none replaces an input or another result."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from articulation_perception.errors import InputError
from articulation_perception.io.files import distinct, naming
from articulation_perception.io.frames import CAMERA_FILES, is_frame_file
from articulation_perception.io.takes import Source, Take


class Destinations:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._names = dict(zip(sources, distinct(source.name for source in sources), strict=True))
        self._inputs = {os.path.realpath(path) for source in sources for path in source.files}
        self._reserved: set[Path] = set()

    def reserve(self, path: Path) -> Path:
        """Raises InputError unless a result may go there."""
        self._check(path)
        real = Path(os.path.realpath(path))
        with naming(path):
            if any(real in other.parents or other in real.parents for other in self._reserved):
                raise InputError("one result would lie inside another; give each its own")
            if real.exists() and not real.is_file():
                raise InputError("it exists already, and is not a file")
            folder = next(filter(Path.exists, real.parents))
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise InputError(f"it cannot be written, as {folder} is no writable folder")
        self._reserved.add(real)
        return path

    def for_each(self, target: Path, ending: str) -> Callable[[Take], Path]:
        """A file for each frame, from the file or folder that the user named.

        In a folder, each is named by its frame and the `ending`.
        """
        in_folder = target.is_dir() or not target.suffix
        alone = len(self._names) == 1

        def path_of(source: Source, frame: str) -> Path:
            words = [self._names[source]] * (not alone or (in_folder and source.single))
            name = "-".join(words + [frame] * (not source.single))
            if in_folder:
                return target / f"{name}{ending}"
            return target.with_stem(f"{target.stem}-{name}") if name else target

        def chosen(take: Take) -> Path:
            path = path_of(take.source, take.name)
            return path if take.source.single else self._check(path)

        for source in self._names:
            self.reserve(path_of(source, "FRAME"))
        return chosen

    def _check(self, path: Path) -> Path:
        real = os.path.realpath(path)
        if real in self._inputs or (
            is_frame_file(path) and any(path.with_name(name).exists() for name in CAMERA_FILES)
        ):
            raise InputError(f"{path}: that name belongs to a frame's input; choose another")
        if Path(real) in self._reserved:
            raise InputError(f"{path}: named for two results; give each its own")
        return path
