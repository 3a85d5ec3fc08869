"""Makes labelled frames harder, in the ways that a robot's camera does."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from articulation_perception.evaluation.truth import Truth
from articulation_perception.evaluation.views import cropped, moved_truth, resized
from articulation_perception.frame import Frame

_WIDE_PX = 1280
_READ_NOISE = 3.0
_SHOT_VARIANCE_PER_LEVEL = 0.25
_BLOBS_ACROSS = 24


def degraded(frame: Frame, truth: Truth, kind: str, seed: str) -> tuple[Frame, Truth]:
    """The same seed, such as the frame's name, gives the same result."""
    rng = np.random.default_rng(zlib.crc32(seed.encode(errors="replace")))
    harder = DEGRADATIONS[kind](frame, truth, rng)
    if harder.camera != frame.camera:
        truth = moved_truth(truth, frame.camera, harder.camera)
    return harder, truth


def _close_up(frame: Frame, truth: Truth, rng: np.random.Generator) -> Frame:
    size = (frame.camera.width, frame.camera.height)
    centers_px = [true.bounds_px.reshape(2, 2).mean(axis=0) for true in truth.parts]
    center_px = rng.choice(centers_px) if centers_px else rng.uniform(0, size)
    return resized(cropped(frame, center_px, share=0.5), *size)


def _wide(frame: Frame, truth: Truth, rng: np.random.Generator) -> Frame:
    return resized(frame, _WIDE_PX, round(_WIDE_PX * frame.camera.height / frame.camera.width))


def _dim(frame: Frame, truth: Truth, rng: np.random.Generator) -> Frame:
    levels = frame.color_rgb / 2
    noisy = rng.normal(levels, np.sqrt(_READ_NOISE**2 + _SHOT_VARIANCE_PER_LEVEL * levels))
    return replace(frame, color_rgb=noisy.round().clip(0, 255).astype(np.uint8))


def _holes(frame: Frame, truth: Truth, rng: np.random.Generator) -> Frame:
    height, width = frame.depth_m.shape
    coarse = rng.random((max(2, _BLOBS_ACROSS * height // width), _BLOBS_ACROSS))
    field = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return replace(frame, depth_m=frame.depth_m * (field > np.quantile(field, 1 / 3)))


DEGRADATIONS: dict[str, Callable[[Frame, Truth, np.random.Generator], Frame]] = {
    "close-up": _close_up,
    "wide": _wide,
    "dim": _dim,
    "holes": _holes,
}
