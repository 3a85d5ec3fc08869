"""Writes videos."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from articulation_perception.arrays import Array
from articulation_perception.errors import InputError
from articulation_perception.io.files import staged

# What every build of OpenCV can encode; pip's has no H.264.
_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}


@contextmanager
def video_writer(path: Path, rate_hz: float) -> Iterator[Callable[[Array], None]]:
    """Takes RGB pictures, and fits each into the first one's size. It appears only when whole."""
    if path.suffix.lower() not in _CODECS:
        raise InputError(f"{path}: a video's name must end in {' or '.join(_CODECS)}")
    codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
    video, size, written = cv2.VideoWriter(), (0, 0), 0

    def add(picture_rgb: Array) -> None:
        nonlocal size, written
        height, width = picture_rgb.shape[:2]
        if not written:
            size = width + width % 2, height + height % 2  # The codecs need even sides.
            if not video.open(str(partial), codec, round(rate_hz, 2) or 0.01, size):
                raise InputError(f"{path}: OpenCV cannot write this video")
        if (width, height) != size:
            picture_rgb = np.asarray(ImageOps.pad(Image.fromarray(picture_rgb), size))
        video.write(cv2.cvtColor(picture_rgb, cv2.COLOR_RGB2BGR))
        written += 1

    with staged(path) as partial:
        try:
            yield add
        finally:
            video.release()
        if not written:
            raise InputError(f"{path}: not written, as no frame gave a result")
        # OpenCV reports no failed write.
        if cv2.VideoCapture(str(partial)).get(cv2.CAP_PROP_FRAME_COUNT) != written:
            raise InputError(f"{path}: it could not be written whole; is the disk full?")
