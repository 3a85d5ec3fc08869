"""What the back ends derive from a model, kept on disk."""

import fcntl
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from articulation_perception import model_folder
from articulation_perception.arrays import Array
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.runtime.progress import announce

RECIPE = 1
"""Raise it with any change to what is stored, or to how graphs are prepared or built."""

Arrays = dict[str, Array]


class Entry:
    """One file, which appears whole or not at all. Its members carry checksums."""

    def __init__(self, kind: str, model: model_folder.Model, **key: str) -> None:
        self._key = json.dumps([RECIPE, kind, model.sha256, key], sort_keys=True)
        digest = hashlib.sha256(self._key.encode()).hexdigest()[:16]
        self.path = model_folder.cache_folder() / "compiled" / f"{kind}-{digest}.npz"

    def read(self) -> Arrays | None:
        """None if it is missing, damaged or made for something else."""
        try:
            with self.path.open("rb") as file:
                arrays = read_arrays(file)
        except FileNotFoundError:
            return None
        except Exception as error:  # zipfile raises many kinds, by where the damage is.
            announce(f"{self.path} is unreadable ({type(error).__name__}), and will be made again")
            return None
        return arrays if str(arrays.pop("key", None)) == self._key else None

    def write(self, arrays: Mapping[str, Array]) -> None:
        content = io.BytesIO()
        # Last, since damage to the archive's index can hide the members that follow it.
        members: dict[str, Any] = {**arrays, "key": self._key}
        np.savez(content, **members)
        write_atomically(self.path, content.getvalue())

    def stamp(self) -> tuple[int, int] | None:
        """It changes when the entry is written."""
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_mtime_ns
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One process makes an entry while the others wait. The lock ends with its process."""
        path = self.path.with_suffix(".lock")
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("a")
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                announce(f"waiting for the process that is making {self.path}")
                fcntl.flock(file, fcntl.LOCK_EX)
            yield


def read_arrays(file: IO[bytes]) -> Arrays:
    """Unlike `np.load`, this reads each member to its end, where its checksum is compared."""
    with zipfile.ZipFile(file) as archive:
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
