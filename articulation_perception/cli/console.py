"""What commands print: results on standard output; progress and errors on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from articulation_perception.errors import InputError

PROGRAM = "articulation-perception"


def say(text: str) -> None:
    """Prints at once and clear of any progress bar, whatever bytes a file's name holds."""
    encoding = sys.stdout.encoding
    tqdm.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def report_error(error: Exception | str) -> None:
    tqdm.write(f"{PROGRAM}: {' '.join(str(error).splitlines())}", file=sys.stderr)


def say_figures(figures: Mapping[str, Any], as_json: bool) -> None:
    say(json.dumps(figures, allow_nan=False) if as_json else "\n".join(_lines(figures)))


def progress_bar(frames: Iterable[Any] | None = None, total: int | None = None) -> tqdm:
    """It shows on a terminal, after a second."""
    return tqdm(frames, total=total, unit="frame", leave=False, disable=None, delay=1)


def for_each_frame(folders: Sequence[Path], process: Callable[[Path], None]) -> int:
    """Shows progress, gives each bad frame one line and goes on. Returns how many were bad."""
    failed = 0
    for folder in progress_bar(folders):
        try:
            process(folder)
        except InputError as error:
            report_error(error)
            failed += 1
    return failed


def _lines(figures: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:32} {'-' if value is None else value}"
