"""COCO polygons and masks, as CVAT, Label Studio and Roboflow export them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.geometry.outline import UNIT_SQUARE, area_px
from articulation_perception.geometry.polygons import enclosing_outline
from articulation_perception.io.images import read_photo
from articulation_perception.io.labelled import Labelled, labelled_photo
from articulation_perception.io.labels import Labels, PartLabel, opens_named
from articulation_perception.io.run_lengths import decoded_mask
from articulation_perception.part import PartClass

IGNORED, NO_PART = "ignore", "none"
MEANINGS = (*(kind.value for kind in PartClass), IGNORED, NO_PART)
MIN_FILL = 0.5
"""A shape that fills less of its outline does not show where the face is."""

Json = dict[str, Any]


@dataclass(frozen=True)
class CocoImage:
    """One picture of an export, not yet read."""

    export: Path
    path: Path
    size_px: tuple[int, int] | None
    """As the export states it."""
    shapes: list[tuple[str, Json]]
    """Each annotation with its category's meaning."""
    from_label_studio: bool

    def read(self) -> Labelled:
        color_rgb, stored_px = read_photo(self.path)
        scale = self._scale((color_rgb.shape[1], color_rgb.shape[0]), stored_px)
        try:
            labels = _labels(self.shapes, scale, color_rgb.shape[:2])
        except (KeyError, ValueError, TypeError, AttributeError, OverflowError) as error:
            raise InputError(f"{self.export}: a shape of {self.path.name}: {error!r}") from error
        return labelled_photo(self.path, color_rgb, labels)

    def _scale(self, shown_px: tuple[int, int], stored_px: tuple[int, int]) -> Floats:
        """From the polygons' coordinates to pixels of the picture as viewers show it."""
        if self.size_px in (None, shown_px):
            return np.ones(2)
        if self.size_px == stored_px and self.from_label_studio:
            # It shows the photo turned, but multiplies its percentages by the stored size.
            return np.divide(shown_px, stored_px)
        cause = "export the pictures together with their labels"
        if self.size_px == stored_px:
            cause = (
                "its EXIF orientation turns it, so the shapes may belong to either way up; "
                "save it turned, and check its labels in your tool"
            )
        raise InputError(
            f"{self.path}: its size is {shown_px}, but {self.export.name} says {self.size_px}; "
            + cause
        )


def is_coco(content: Json) -> bool:
    return "images" in content and "annotations" in content


def coco_images(
    export: Path, content: Json, pictures: Sequence[Path], meanings: Mapping[str, str]
) -> Iterator[CocoImage]:
    """`pictures` are the files to look among; `meanings` overrule the categories' names."""
    by_name = defaultdict(list)
    for path in pictures:
        by_name[_steps(path.name)[-1]].append(path)
    try:
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        shapes: dict[Any, list[tuple[str, Json]]] = {image["id"]: [] for image in content["images"]}
        for shape in content["annotations"]:
            meaning = _meaning(names[shape["category_id"]], meanings)
            shapes[shape["image_id"]].append((meaning, shape))
        from_label_studio = (content.get("info") or {}).get("contributor") == "Label Studio"
        for image in content["images"]:
            size_px = (int(image["width"]), int(image["height"])) if image.get("width") else None
            path = _picture(image["file_name"], export, by_name)
            yield CocoImage(export, path, size_px, shapes[image["id"]], from_label_studio)
    except InputError as error:
        raise InputError(f"{export}: {error}") from error
    except KeyError as error:
        raise InputError(f"{export}: lacks the key, image or category {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{export}: not a COCO export ({error!r})") from error


def named_meaning(text: str) -> tuple[str, str]:
    """A key and value for `coco_images`, from NAME=KIND or NAME=KIND:OPENS."""
    name, _, meaning = _key(text).rpartition("=")
    kind, _, opens = meaning.strip().partition(":")
    if not name or kind not in MEANINGS:
        raise ValueError(f"must be NAME=KIND, with KIND one of {', '.join(MEANINGS)}, not {text!r}")
    opens_named(opens, PartClass.DOOR)
    return name.strip(), meaning.strip()


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().lower()


def _meaning(name: str, meanings: Mapping[str, str]) -> str:
    """A "Cabinet door" is a door, and a "door handle" is not."""
    key = _key(name)
    if key in meanings:
        return meanings[key]
    meaning = re.split(r"[\s_-]+", key)[-1].removesuffix("s")
    if meaning not in MEANINGS or meaning == NO_PART:
        raise InputError(
            f"say what the category {name!r} is, as in --category '{name}=door'; "
            f"it may be {', '.join(MEANINGS)}"
        )
    return meaning


def _steps(name: str) -> list[str]:
    return re.split(r"[/\\=]", _key(unquote(name)))


def _picture(file_name: str, export: Path, by_name: Mapping[str, list[Path]]) -> Path:
    """Exports name folders that they do not hold, so the most alike path is taken."""
    steps = _steps(file_name)
    # CVAT keeps the pictures of instances_SUBSET.json in images/SUBSET.
    wanted = {*steps, _steps(export.stem)[-1].removeprefix("instances_")}

    def likeness(path: Path) -> tuple[bool, int]:
        below = path.is_relative_to(export.parent)
        return below, len(wanted.intersection(_steps(str(path))))

    found = sorted(by_name.get(steps[-1], []), key=likeness, reverse=True)
    if not found:
        raise InputError(f"there is no JPEG, PNG or TIFF {file_name}; export with the pictures")
    if len(found) > 1 and likeness(found[0]) == likeness(found[1]):
        raise InputError(f"{file_name} may be {found[0]} or {found[1]}")
    return found[0]


def _labels(shapes: list[tuple[str, Json]], scale: Floats, size: tuple[int, ...]) -> Labels:
    parts, ignore_px = [], []
    for meaning, shape in shapes:
        kind, _, opens = meaning.partition(":")
        if kind == NO_PART:
            continue
        pieces = _pieces(shape.get("segmentation") or [], scale, size)
        if pieces:
            points_px = np.concatenate(pieces)
        else:
            x, y, width, height = np.asarray_chkfinite(shape["bbox"], float)
            points_px = (x, y) + UNIT_SQUARE * (width, height) - 0.5
        # A box alone says nothing of the face's slant, and would bend the joints.
        outline_px = enclosing_outline(points_px) if pieces and kind != IGNORED else None
        filled = sum(cv2.contourArea(piece.astype(np.float32)) for piece in pieces)
        if outline_px is None or filled < max(1, MIN_FILL * area_px(outline_px)):
            ignore_px.append([*points_px.min(0), *points_px.max(0)])
            continue
        opens = opens or (shape.get("attributes") or {}).get("opens", "")
        parts.append(PartLabel(PartClass(kind), opens_named(opens, PartClass(kind)), outline_px))
    return Labels(tuple(parts), np.reshape(ignore_px, (-1, 4)))


def _pieces(segmentation: Any, scale: Floats, size: tuple[int, ...]) -> list[Floats]:
    """Polygons (n, 2). COCO counts from a pixel's corner, and we from its centre."""
    if not isinstance(segmentation, dict):
        polygons = (np.asarray_chkfinite(flat, float).reshape(-1, 2) for flat in segmentation)
        return [polygon * scale - 0.5 for polygon in polygons if len(polygon)]
    by_column = decoded_mask(segmentation, size).T
    contours = cv2.findContours(by_column, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    # A stray speck of the brush would pull a corner towards it.
    least = 0.02 * max(map(cv2.contourArea, contours), default=0)
    return [c[:, 0, ::-1].astype(float) for c in contours if cv2.contourArea(c) >= least]
