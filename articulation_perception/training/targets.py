"""What the network should answer for one view of a labelled picture. NaN is "not labelled"."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from articulation_perception.arrays import Floats
from articulation_perception.contract import (
    CLASSES,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    MAX_PARTS,
    Flag,
    Opens,
)
from articulation_perception.geometry import face, outline
from articulation_perception.geometry.plane import Plane
from articulation_perception.io.labels import PartLabel
from articulation_perception.part import PartClass
from articulation_perception.training.augment import INPUT_SIZE, View, random_view, with_faults
from articulation_perception.training.samples import Sample

MAX_IGNORED = 32
MIN_AREA = 0.0025
MIN_SHARE_IN_VIEW = 0.35
LARGE_AREA = 0.04
"""Of the picture: a near part counts however much of it is cut off."""
MAX_OVERHANG_PX = 600
MIRRORED_CORNERS = [1, 0, 3, 2]
MIRRORED_OPENS = {Opens.LEFT: Opens.RIGHT, Opens.RIGHT: Opens.LEFT}
HANDLE_UNLABELLED = 0.35
"""Where a label has no handle there often is none, or none that can be seen."""


class PartTargets(NamedTuple):
    """Mostly as in `Detections`."""

    class_index: Any
    map_value: Any
    outline_px: Any
    bounds_px: Any
    opens: Any
    flags: Any
    handle_px: Any
    handle_shape: Any
    position: Any
    pose: Any
    motion: Any


_SHAPES = PartTargets(
    (), (), (4, 2), (4,), (len(Opens),), (len(Flag),), (2,), (4,), (2,), (7,), (6,)
)


class Example(NamedTuple):
    color_rgb: Any
    intrinsics: Any
    part_map: Any
    """At half the input's size."""
    exact_masks: Any
    ignore_px: Any
    count: Any
    parts: PartTargets
    """Padded to MAX_PARTS rows."""


def random_example(sample: Sample, rng: np.random.Generator) -> Example:
    return faulty_example(sample, random_view(sample, rng), rng)


def faulty_example(sample: Sample, view: View, rng: np.random.Generator) -> Example:
    """As a random camera would show that view."""
    plain = example(sample, view, fill=int(rng.integers(256)))
    return plain._replace(color_rgb=with_faults(plain.color_rgb, rng))


def example(sample: Sample, view: View, fill: int = 0) -> Example:
    """`fill` is the grey of what the view sees beyond the picture."""
    parts = PartTargets(*(np.full((MAX_PARTS, *shape), np.nan, np.float32) for shape in _SHAPES))
    corners = [[0, 1], [2, 1], [2, 3], [0, 3]]
    ignored = [_bounds(view.pixels(box[corners])) for box in sample.ignore_px]
    count = 0
    for value, part in enumerate(sample.parts, 1):
        whole_px = view.pixels(part.outline_px)[MIRRORED_CORNERS if view.mirrored else slice(4)]
        cut_px = outline.cut_to_picture(whole_px, INPUT_WIDTH, INPUT_HEIGHT)
        if count == MAX_PARTS or not _shows_enough(whole_px, cut_px):
            ignored.append(_bounds(whole_px))
            continue
        for column, entry in zip(parts, _part_targets(part, value, cut_px, view), strict=True):
            column[count] = entry
        count += 1

    ignore_px = np.zeros((MAX_IGNORED, 4), np.float32)
    for row, box in zip(ignore_px, (box for box in ignored if box.any()), strict=False):
        row[:] = box
    halved = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]) @ view.homography
    size = (INPUT_WIDTH // 2, INPUT_HEIGHT // 2)
    return Example(
        color_rgb=cv2.warpPerspective(
            sample.color_rgb, view.homography, (INPUT_WIDTH, INPUT_HEIGHT), borderValue=(fill,) * 3
        ),
        intrinsics=view.matrix[[0, 1, 0, 1], [0, 1, 2, 2]].astype(np.float32),
        part_map=cv2.warpPerspective(sample.part_map, halved, size, flags=cv2.INTER_NEAREST),
        exact_masks=sample.exact_masks,
        ignore_px=ignore_px,
        count=count,
        parts=parts,
    )


def _bounds(outline_px: Floats) -> Floats:
    return outline.bounds_px(outline_px, INPUT_WIDTH, INPUT_HEIGHT)


def _shows_enough(whole_px: Floats, cut_px: Floats) -> bool:
    if np.abs(cut_px - cut_px.clip(0, INPUT_SIZE)).max() > MAX_OVERHANG_PX:
        return False
    bounds = _bounds(cut_px)
    area = min(outline.area_px(cut_px), float(np.prod(bounds[2:] - bounds[:2])))
    share = area / INPUT_SIZE.prod()
    mostly_seen = area > MIN_SHARE_IN_VIEW * outline.area_px(whole_px)
    return bool(share > LARGE_AREA or (share > MIN_AREA and mostly_seen))


def _part_targets(part: PartLabel, value: int, cut_px: Floats, view: View) -> PartTargets:
    opens, slides_right = part.opens, part.slides_right
    if view.mirrored:
        opens = None if opens is None else MIRRORED_OPENS.get(opens, opens)
        slides_right = None if slides_right is None else not slides_right
    shares = np.full(len(Opens), np.nan)
    if opens is not None:
        shares = np.eye(len(Opens))[opens]
    elif part.part_class == PartClass.DOOR:
        # The picture does not say, and neither should the network.
        shares = np.eye(len(Opens))[[Opens.LEFT, Opens.RIGHT]].mean(0)

    handle_px, has_handle = np.full(2, np.nan), part.has_handle
    if part.handle_px is not None:
        moved_px = view.pixels(part.handle_px)
        has_handle = bool(((moved_px >= 0) & (moved_px < INPUT_SIZE)).all())
        handle_px = moved_px if has_handle else handle_px
    flags = {
        Flag.OPEN: part.open,
        Flag.TOWARD: part.toward if part.open else None,
        Flag.ROOM_DOOR: part.room_door,
        Flag.HAS_HANDLE: HANDLE_UNLABELLED if has_handle is None else has_handle,
        Flag.SLIDES_RIGHT: slides_right,
    }
    position = np.full(2, np.nan)
    if part.open and part.position is not None:
        position[int(opens in (Opens.OUT, Opens.SLIDE))] = part.position
    positive = slides_right if opens == Opens.SLIDE else part.toward if part.open else True
    return PartTargets(
        CLASSES.index(part.part_class),
        value,
        cut_px,
        _bounds(cut_px),
        shares,
        np.array([flags[flag] for flag in Flag], float),
        handle_px,
        _handle_shape(part, view) if has_handle else np.nan,
        position,
        *_in_space(part, cut_px, view, opens, positive),
    )


def _handle_shape(part: PartLabel, view: View) -> Floats | float:
    if part.handle_ends_px is None or part.handle_standoff_m is None:
        return np.nan
    start_px, end_px = view.pixels(part.handle_ends_px)
    dx, dy = end_px - start_px
    angle_rad, log_length = np.arctan2(dy, dx), np.log(np.hypot(dx, dy) + 1e-3)
    return np.array(
        [log_length, np.cos(2 * angle_rad), np.sin(2 * angle_rad), 10 * part.handle_standoff_m]
    )


def _in_space(
    part: PartLabel, cut_px: Floats, view: View, opens: Opens | None, positive: bool | None
) -> tuple[Floats | float, Floats | float]:
    if part.corners_m is None:
        return np.nan, np.nan
    coefficients = np.linalg.lstsq(part.corners_m @ view.turn.T, np.ones(4), rcond=None)[0]
    plane = Plane(coefficients, np.zeros((3, 3)))
    rays = np.column_stack([cut_px, np.ones(4)]) @ np.linalg.inv(view.matrix).T
    unseen = outline.edges_out_of_view(cut_px, INPUT_WIDTH, INPUT_HEIGHT, 1.0)
    box = face.face_box(plane.lift(rays), plane.normal, unseen)
    pose = np.append(box.rotation.T[:2], np.log(max(box.face_center_m[2], 0.1)))
    if opens is None or positive is None:
        return pose, np.nan
    return pose, np.concatenate(face.motion_in_face(opens, box.size_m, positive))
