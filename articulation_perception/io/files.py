"""Reads and writes whole files, with errors that name the file."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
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


def read_json_object(path: Path) -> dict[str, Any]:
    with naming(path):
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"larger than {MAX_JSON_BYTES:,} bytes")
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from error
        if not isinstance(content, dict):
            raise InputError("must hold one JSON object, {...}")
        return content


def write_atomically(path: Path, content: bytes) -> None:
    """Writes all of `content`, or leaves `path` as it was. Makes missing folders."""
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    with naming(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()
