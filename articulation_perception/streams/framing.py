"""Turns a camera's messages into the pinhole frame with aligned depth that the pipeline wants."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.errors import InputError
from articulation_perception.frame import UP_CAMERA, Camera, Frame
from articulation_perception.graph import Graph
from articulation_perception.io.files import naming
from articulation_perception.segmentation import Segmentation
from articulation_perception.streams import images
from articulation_perception.streams.axes import R_BODY_OPTICAL, rotated
from articulation_perception.streams.lens import Lens
from articulation_perception.streams.registration import register
from articulation_perception.streams.settings import CameraSettings

LookUp = Callable[[str, str, Any], Floats]
"""(target frame, source frame, stamp) -> T_target_source, (4, 4). Raises InputError."""


@dataclass(frozen=True)
class Picture:
    """An image message, and its camera info if any came."""

    topic: str
    message: Any
    info_topic: str
    info: Any | None

    @property
    def frame_id(self) -> str:
        return frame_id_of(self.message)

    @property
    def named_rectified(self) -> bool:
        return named_rectified(self.topic)

    def lens(self, rectified: bool) -> Lens:
        with naming(self.info_topic):
            if self.info is None:
                raise InputError("no camera info has arrived")
            return Lens.from_info(self.info, rectified)


@dataclass(frozen=True)
class Shot:
    """A frame, and where and when its results belong."""

    frame: Frame
    stamp: Any
    frame_id: str
    body_axes: bool
    cautions: tuple[str, ...]
    """What was assumed that the user should check."""

    @property
    def T_frame_optical(self) -> Floats:
        pose = np.eye(4)
        if self.body_axes:
            pose[:3, :3] = R_BODY_OPTICAL
        return pose

    def in_own_frame(self, graph: Graph) -> Graph:
        """The pipeline's result, in the axes of `frame_id`."""
        return rotated(graph, R_BODY_OPTICAL) if self.body_axes else graph


def make_shot(
    color: Picture,
    depth: Picture,
    settings: CameraSettings,
    look_up: LookUp,
    mask: Picture | None = None,
) -> Shot:
    """Raises InputError, which names the topic, rather than guess at geometry."""
    stamp, cautions = color.message.header.stamp, []
    frame_id = settings.optical_frame or color.frame_id
    axes = _axes(frame_id, settings)
    if not axes:
        cautions.append(
            f"the frame {frame_id!r} is not named optical, but is taken to have z forward; "
            "set frame_axes to optical if so, or to body if x is forward"
        )
    R_frame_optical = R_BODY_OPTICAL if axes == "body" else np.eye(3)

    stated = color.lens(is_rectified("color", color.named_rectified, settings))
    with naming(color.topic):
        color_rgb = images.color_rgb(color.message)
        lens = stated.scaled_to(color_rgb)
    camera = lens.camera
    if lens != stated:
        cautions.append(
            f"{color.info_topic} is for {stated.camera.width}x{stated.camera.height}, and was "
            f"scaled to {camera.width}x{camera.height}; that is wrong if the picture is a crop"
        )
    color_rgb = lens.resample(color_rgb, camera, cv2.INTER_CUBIC)

    with naming(depth.topic):
        depth_m = images.depth_m(depth.message, settings.depth_unit_m)
    if settings.depth_aligned or depth.frame_id in (color.frame_id, frame_id):
        depth_m = _rescaled(depth_m, color, depth, camera, settings)
    else:
        try:
            depth_lens = _own_lens(depth_m, depth, settings)
            T_color_depth = np.array(look_up(frame_id, depth.frame_id, stamp))
        except InputError as error:
            switch = settings.driver.align_switch or "use its registered depth topic"
            raise InputError(
                f"{depth.topic} is not aligned to colour: its frame is {depth.frame_id!r}, not "
                f"{color.frame_id!r}. Have the driver align it ({switch}). "
                f"It cannot be registered here: {error}"
            ) from error
        T_color_depth[:3] = R_frame_optical.T @ T_color_depth[:3]
        if _axes(depth.frame_id, settings) == "body":
            T_color_depth[:3, :3] = T_color_depth[:3, :3] @ R_BODY_OPTICAL
        depth_m = register(depth_m, depth_lens, T_color_depth, camera)

    up = UP_CAMERA[settings.up]
    if settings.gravity_frame:
        with naming("gravity_frame"):
            R_gravity_frame = look_up(settings.gravity_frame, frame_id, stamp)[:3, :3]
        up = tuple((R_gravity_frame @ R_frame_optical)[2].tolist())
    segmentation = _segmentation(mask, lens, settings) if mask else None
    frame = Frame(color_rgb, depth_m, camera, up, segmentation)
    return Shot(frame, stamp, frame_id, axes == "body", tuple(cautions))


def _segmentation(mask: Picture, lens: Lens, settings: CameraSettings) -> Segmentation:
    with naming(mask.topic):
        labels = Segmentation(images.labels(mask.message)).ids()
    return Segmentation(lens.straightened_labels(labels), settings.semantic)


def _rescaled(
    depth_m: Floats, color: Picture, depth: Picture, camera: Camera, settings: CameraSettings
) -> Floats:
    """Depth that was taken from the colour camera's place, at any resolution."""
    guess = color.named_rectified or depth.named_rectified or settings.driver.depth_rectified
    lens = color.lens(is_rectified("depth", guess, settings))
    if lens.has_shape_of(depth_m):
        lens = lens.scaled_to(depth_m)
    else:
        try:
            lens = _own_lens(depth_m, depth, settings)
        except InputError as error:
            raise InputError(
                f"{depth.topic} is {depth_m.shape[1]}x{depth_m.shape[0]}, another shape than the "
                f"colour's {camera.width}x{camera.height}, so it needs its own info: {error}"
            ) from error
    return lens.resample(depth_m, camera, cv2.INTER_NEAREST)


def _own_lens(depth_m: Floats, depth: Picture, settings: CameraSettings) -> Lens:
    lens = depth.lens(is_rectified("depth", depth.named_rectified, settings))
    with naming(depth.info_topic):
        if frame_id_of(depth.info) != depth.frame_id:
            raise InputError(f"it is for another camera, {frame_id_of(depth.info)!r}")
        return lens.scaled_to(depth_m)


def named_rectified(name: str) -> bool:
    return bool({"rect", "rectified", "undistorted"} & set(re.split("[/_.-]", name)))


def is_rectified(picture: str, guess: bool, settings: CameraSettings) -> bool:
    return guess if settings.rectified == "auto" else settings.rectified in (picture, "both")


def _axes(frame_id: str, settings: CameraSettings) -> str:
    """optical, body, or empty where nothing says."""
    if frame_id and frame_id == settings.optical_frame:
        return "optical"
    if settings.frame_axes != "auto":
        return settings.frame_axes
    return "optical" if "optical" in frame_id.lower() else settings.driver.unnamed_axes


def frame_id_of(message: Any) -> str:
    # Recordings from ROS 1 may have a leading slash, which tf2 refuses.
    return message.header.frame_id.lstrip("/")
