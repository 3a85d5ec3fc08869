"""Reads and writes JPEG and PNG files.

Pillow decodes them because, unlike OpenCV, it tells a picture's size before decoding it, refuses
a truncated JPEG and prints nothing.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import MAX_SIDE_PX
from articulation_perception.io.files import naming, write_atomically

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
# Older Pillows widen 16-bit grey to 32 bits.
_SIXTEEN_BIT_MODES = ("I;16", "I")


def read_color(path: Path | str) -> Array:
    """uint8 RGB (height, width, 3), as stored: depth has no EXIF orientation to turn with it."""
    with _opened(Path(path)) as image:
        if image.mode in _SIXTEEN_BIT_MODES:
            raise InputError("16-bit grey, as depth is; colour must have 8 bits a channel")
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def read_depth(path: Path | str) -> Floats:
    """float32 metres (height, width), from a 16-bit PNG of millimetres."""
    with _opened(Path(path)) as image:
        if image.mode not in _SIXTEEN_BIT_MODES:
            found = "8-bit" if image.mode in ("1", "L", "LA") else "a colour picture"
            raise InputError(
                f"depth must be a 16-bit grey PNG of millimetres, but this is {found}; "
                "save the camera's raw depth, not its preview"
            )
        return np.asarray(image).astype(np.float32) / 1000


def read_segmentation(path: Path | str) -> Array:
    """A label image: grey values or palette indices (height, width), or else RGB."""
    with _opened(Path(path)) as image:
        if image.format != "PNG":
            raise InputError("a segmentation must be a PNG; JPEG blurs its ids")
        single = image.mode in ("1", "L", "P", *_SIXTEEN_BIT_MODES)
        return np.array(image if single else image.convert("L" if image.mode == "LA" else "RGB"))


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a picture's name must end in {' or '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def write_picture(path: Path, picture_rgb: Array) -> None:
    """Saves a JPEG or PNG, by the path's suffix."""
    encoded = BytesIO()
    Image.fromarray(picture_rgb).save(encoded, picture_format(path), quality=92, subsampling=0)
    write_atomically(path, encoded.getvalue())


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = f"each side must be at most {MAX_SIDE_PX} pixels"
    with naming(path), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        try:
            header = Image.open(file, formats=("JPEG", "PNG"))
            if max(header.size) > MAX_SIDE_PX:
                raise InputError(f"the picture is {header.width}x{header.height}; {too_large}")
            header.verify()  # Decoding alone skips a PNG's checksums.
            yield Image.open(file)
        except Image.DecompressionBombError as error:
            raise InputError(f"the picture is huge; {too_large}") from error
        except UnidentifiedImageError as error:
            raise InputError("not a JPEG or PNG picture, or truncated at its start") from error
        except (OSError, SyntaxError, ValueError, IndexError) as error:
            raise InputError(f"truncated or damaged: {error}") from error
