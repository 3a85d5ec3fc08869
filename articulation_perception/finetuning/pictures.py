"""Finds the labelled pictures in a folder, whatever wrote them, and sets some aside."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from articulation_perception.errors import InputError
from articulation_perception.io.coco import coco_images, is_coco
from articulation_perception.io.files import naming, read_json_object
from articulation_perception.io.labelled import PHOTO_SUFFIXES, Labelled, read_labelled
from articulation_perception.io.segmented import LABEL_FILE, TRUTH_FILE

MIN_PICTURES, MAX_PICTURES = 5, 500
MAX_FILES = 20_000
MAX_EXPORT_BYTES = 100_000_000


def read_pictures(
    folder: Path, meanings: Mapping[str, str], fully_labelled: bool
) -> list[Labelled]:
    """A COCO picture with no shape may be one that nobody came to, unless `fully_labelled`."""
    readers = list(_readers(_files(folder), meanings, fully_labelled))
    if not readers:
        raise InputError(
            f"{folder}: holds no labelled picture: no COCO export with shapes, no NAME.jpg with "
            f"NAME.json and no frame with a {LABEL_FILE}"
        )
    if not MIN_PICTURES <= len(readers) <= MAX_PICTURES:
        raise InputError(
            f"{folder}: holds {len(readers)} labelled pictures, but fine-tuning takes "
            f"{MIN_PICTURES} to {MAX_PICTURES}; for more, there is `train --start-from`"
        )
    pictures = [read() for read in tqdm(readers, "reading", leave=False, disable=None, delay=1)]
    if not any(picture.labels.parts for picture in pictures):
        raise InputError(f"{folder}: no part is outlined; draw polygons or masks, not boxes")
    return pictures


def split(pictures: Sequence[Labelled], share: float) -> tuple[list[Labelled], list[Labelled]]:
    """Those to learn from, and those set aside. The choice depends on their names alone."""
    sources = sorted({_source(picture) for picture in pictures})
    count = max(1, round(share * len(sources))) if share else 0
    aside = set(sources[:count])
    learnt = [picture for picture in pictures if _source(picture) not in aside]
    if not any(picture.labels.parts for picture in learnt):
        raise InputError("every picture with a part was set aside; label more, or --set-aside 0")
    return learnt, [picture for picture in pictures if _source(picture) in aside]


def _source(picture: Labelled) -> tuple[bytes, str]:
    """Roboflow's altered copies of one photo, NAME.rf.HASH.jpg, must stay on one side."""
    name, copied, _ = picture.path.name.partition(".rf.")
    return hashlib.sha256(os.fsencode(name)).digest(), "" if copied else str(picture.path)


def _files(folder: Path) -> list[Path]:
    files: list[Path] = []
    with naming(folder):
        if not folder.is_dir():
            raise InputError("not a folder; unpack the export, and name its folder")
        for parent, folders, names in os.walk(folder, followlinks=True):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            files += (Path(parent, name) for name in sorted(names) if not name.startswith("."))
            if len(files) > MAX_FILES:
                raise InputError(f"holds more than {MAX_FILES:,} files")
    # A file that links lead to twice counts once.
    return sorted({path.resolve(): path for path in reversed(files)}.values())


def _readers(
    files: Sequence[Path], meanings: Mapping[str, str], fully_labelled: bool
) -> Iterator[Callable[[], Labelled]]:
    photos = [path for path in files if path.suffix.lower() in PHOTO_SUFFIXES]
    beside_photos = {photo.with_suffix(".json") for photo in photos}
    exported: dict[Path, Path] = {}
    for path in (path for path in files if path.suffix == ".json" and path.name != TRUTH_FILE):
        if is_coco(content := read_json_object(path, MAX_EXPORT_BYTES)):
            for image in coco_images(path, content, photos, meanings):
                if not (image.shapes or fully_labelled):
                    continue
                if image.path in exported:
                    raise InputError(
                        f"{image.path}: is labelled twice, in {exported[image.path]} and in {path}"
                    )
                exported[image.path] = path
                yield image.read
        elif "parts" in content or path.name == LABEL_FILE or path in beside_photos:
            yield partial(read_labelled, path)
