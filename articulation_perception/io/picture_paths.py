"""Chooses where the pictures of frames go, so that none replaces an input or another picture."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from articulation_perception.errors import InputError
from articulation_perception.io.frames import CAMERA_FILE, FRAME_FILES, frame_name
from articulation_perception.io.images import picture_format


def picture_paths(target: Path, folders: Sequence[Path], ending: str = ".png") -> dict[Path, Path]:
    """A path for each frame folder, from the picture or folder that the user named."""
    paths = output_paths(target, folders, ending)
    for path in paths.values():
        picture_format(path)
    return paths


def output_paths(target: Path, folders: Sequence[Path], ending: str) -> dict[Path, Path]:
    """The same for any file. In a folder, each is named by its frame and the `ending`."""
    if target.is_dir() or not target.suffix:
        paths = [target / f"{name}{ending}" for name in _distinct_names(folders)]
    elif len(folders) > 1:
        paths = [target.with_stem(f"{target.stem}-{name}") for name in _distinct_names(folders)]
    else:
        paths = [target]
    inputs = {os.path.realpath(folder / name) for folder in folders for name in FRAME_FILES}
    for path in paths:
        in_a_frame = path.name.lower() in FRAME_FILES and path.with_name(CAMERA_FILE).exists()
        if in_a_frame or os.path.realpath(path) in inputs:
            raise InputError(f"{path}: that name belongs to a frame's input; choose another")
    return dict(zip(folders, paths, strict=True))


def _distinct_names(folders: Sequence[Path]) -> list[str]:
    """Distinct even on a disk that ignores case."""
    names: dict[str, str] = {}
    for name in map(frame_name, folders):
        choices = (f"{name}-{number}" if number > 1 else name for number in count(1))
        choice = next(choice for choice in choices if choice.lower() not in names)
        names[choice.lower()] = choice
    return list(names.values())
