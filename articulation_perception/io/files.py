"""Reads and writes whole files, with errors that name the file."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from articulation_perception.errors import InputError

MAX_JSON_BYTES = 1_000_000


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Turns what goes wrong with a file or topic into one InputError that starts with its name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_small(path: Path, max_bytes: int = MAX_JSON_BYTES) -> bytes:
    if path.stat().st_size > max_bytes:
        raise InputError(f"larger than {max_bytes:,} bytes")
    return path.read_bytes()


def read_json_object(path: Path, max_bytes: int = MAX_JSON_BYTES) -> dict[str, Any]:
    with naming(path):
        try:
            content = json.loads(read_small(path, max_bytes))
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from error
        if not isinstance(content, dict):
            raise InputError("must hold one JSON object, {...}")
        return content


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Gives a hidden place of the same name, for a file or folder that takes `path` when whole.

    If the block fails, `path` is left as it was. Makes missing folders, and keeps a link.
    """
    with naming(path):
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        stage = TemporaryDirectory(prefix=".", suffix=".partial", dir=target.parent)
    with stage as folder:
        partial = Path(folder, path.name)
        yield partial
        with naming(path):
            partial.replace(target)


def write_atomically(path: Path, content: bytes) -> None:
    """Writes all of `content`, or leaves `path` as it was."""
    with staged(path) as partial, naming(path):
        partial.write_bytes(content)


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted with 9 before 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(24), str(path)))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, numbered where they would clash, even on a disk that ignores case."""
    chosen: dict[str, str] = {}
    numbers: dict[str, Iterator[int]] = {}
    for name in names:
        choice, more = name, numbers.setdefault(name.lower(), count(2))
        while choice.lower() in chosen:
            choice = f"{name}-{next(more)}"
        chosen[choice.lower()] = choice
    return list(chosen.values())
