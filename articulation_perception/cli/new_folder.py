"""A folder that a command fills wholly or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from articulation_perception.errors import InputError
from articulation_perception.io.files import staged


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Gives a place to write in, which becomes `folder` if all goes well."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: exists already; name a new or empty folder")
    with staged(folder.resolve()) as place:
        place.mkdir()
        yield place
