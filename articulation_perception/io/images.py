"""Reads and writes pictures and depth.

Pillow decodes them because, unlike OpenCV, it tells a picture's size before decoding it, refuses
a truncated JPEG and prints nothing.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tokenize import TokenError

import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from articulation_perception.arrays import Array, Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import MAX_SIDE_PX
from articulation_perception.io.files import naming, write_atomically
from articulation_perception.streams.images import in_metres

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
# Older Pillows widen 16-bit grey to 32 bits.
_SIXTEEN_BIT_MODES = ("I;16", "I;16B", "I")
_TOO_LARGE = f"each side must be at most {MAX_SIDE_PX} pixels"

# Pillow can unpack a TIFF of float64, NumPy's default, but does not list that layout.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.II, 1, (3,), 1, (64,), ()), ("F", "F;64F"))


def read_color(path: Path | str) -> Array:
    """uint8 RGB (height, width, 3), as stored: depth has no EXIF orientation to turn with it."""
    with _opened(Path(path)) as image:
        return _rgb(image)


def read_photo(path: Path | str) -> tuple[Array, tuple[int, int]]:
    """uint8 RGB as viewers show it, turned by its EXIF orientation, and its size as stored."""
    with _opened(Path(path)) as image:
        return _rgb(ImageOps.exif_transpose(image)), image.size


def read_depth(path: Path | str, unit_m: float = 0.0) -> Floats:
    """float32 metres (height, width), 0 where missing, from a PNG, TIFF or .npy file.

    Integers are millimetres and floats are metres, unless `unit_m` says what one unit is.
    """
    path = Path(path)
    values = _read_array(path) if path.suffix.lower() == ".npy" else _read_pixels(path)
    if values.ndim == 3 and values.shape[2] in (3, 4):
        found = "a colour picture"
    elif values.ndim != 2 or values.dtype.kind not in "iufb":
        found = f"an array of {values.dtype} {values.shape}"
    elif values.itemsize == 1:
        found = "8-bit"
    elif not unit_m and values.size and _is_stretched(values):
        found = f"stretched to end at {values.max():g} (if it is not, give --depth-scale)"
    else:
        return in_metres(values, unit_m)
    raise InputError(
        f"{path}: depth must be one channel of 16-bit integers or of floats, but this is {found}; "
        "save the camera's raw depth, not its preview"
    )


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


def _rgb(image: Image.Image) -> Array:
    if image.mode in ("F", *_SIXTEEN_BIT_MODES):
        raise InputError("16-bit or float grey, as depth is; colour must have 8 bits a channel")
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _is_stretched(values: Array) -> bool:
    """A preview is scaled to a round top, which few pixels reach; clipped depth has many there."""
    top = values.max()
    return top == (1 if values.dtype.kind == "f" else 255) and (values == top).mean() < 0.01


def _read_pixels(path: Path) -> Array:
    with _opened(path) as image:
        return np.asarray(image.convert("RGB") if image.mode == "P" else image)


def _read_array(path: Path) -> Array:
    with naming(path):
        try:
            # Mapped, so that a wrong shape is refused before it is read. Pickles cannot be mapped.
            values = np.lib.format.open_memmap(path, mode="r").squeeze()
        except (ValueError, SyntaxError, TokenError) as error:
            raise InputError(f"not a whole .npy array of numbers: {error}") from error
        if max(values.shape, default=0) > MAX_SIDE_PX:
            raise InputError(f"the array's shape is {values.shape}; {_TOO_LARGE}")
        return np.asarray(values)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with naming(path), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        try:
            header = Image.open(file, formats=("JPEG", "PNG", "TIFF"))
            if max(header.size) > MAX_SIDE_PX:
                raise InputError(f"the picture is {header.width}x{header.height}; {_TOO_LARGE}")
            header.verify()  # Decoding alone skips a PNG's checksums.
            yield Image.open(file)
        except Image.DecompressionBombError as error:
            raise InputError(f"the picture is huge; {_TOO_LARGE}") from error
        except UnidentifiedImageError as error:
            raise InputError("not a JPEG, PNG or TIFF, or truncated at its start") from error
        except (OSError, SyntaxError, ValueError, IndexError) as error:
            raise InputError(f"truncated or damaged: {error}") from error
