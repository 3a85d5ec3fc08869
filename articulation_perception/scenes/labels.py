"""Exact labels for the parts in a render, by the rules that real frames are labelled with."""

from dataclasses import asdict, dataclass
from typing import Any

import cv2
import numpy as np

from articulation_perception.arrays import Array, Floats
from articulation_perception.frame import Camera
from articulation_perception.geometry.polygons import top_left
from articulation_perception.scenes.links import Grip, PlacedPart, Solids, transform

Json = dict[str, Any]
EDGES = ("top", "right", "bottom", "left")
MIN_AREA = 0.004
"""Of the picture."""
MAX_DISTANCE_M = 4.5
MIN_FACING = 0.15
"""The cosine between the face's normal and the line of sight: about 81 degrees."""
MIN_WIDTH_PX = 9
NEAREST_CORNER_M = 0.12


@dataclass(frozen=True, eq=False)
class Labels:
    label: Json
    truth: Json
    masks: Array
    parts: list[PlacedPart]
    """The labelled parts, in the order of both files."""


class _SeenFace:
    """The side of a part's panel that faces the camera. Points on it are its link's (x, z)."""

    def __init__(self, part: PlacedPart, T_camera_world: Floats, camera: Camera) -> None:
        self.part, self.camera = part, camera
        self.T_camera_link = T_camera_world @ part.T_world_link
        eye_y = -self.T_camera_link[:3, 3] @ self.T_camera_link[:3, 1]
        self.outer = bool(eye_y < part.face.thickness / 2)
        self.normal = self.T_camera_link[:3, 1] * (-1 if self.outer else 1)
        width, height = part.face.width, part.face.height
        self.rectangle = np.array([[0, height], [width, height], [width, 0], [0, 0]])
        self.in_view = self.clip(self.rectangle)

    def lift(self, points: Floats, standoff: float = 0.0) -> Floats:
        """Points of the face in the optical frame."""
        y = -standoff if self.outer else self.part.face.thickness + standoff
        matrix = self.T_camera_link
        return points @ matrix[:3, [0, 2]].T + y * matrix[:3, 1] + matrix[:3, 3]

    def clip(self, polygon: Floats) -> Floats:
        """The piece of a polygon on the face that lies in the picture."""
        camera = self.camera
        for side in (
            (camera.fx, 0, camera.cx),
            (-camera.fx, 0, camera.width - 1 - camera.cx),
            (0, camera.fy, camera.cy),
            (0, -camera.fy, camera.height - 1 - camera.cy),
        ):
            inside = self.lift(polygon) @ side
            if (inside >= 0).all():
                continue
            kept = []
            for i in range(len(polygon)):
                if (inside[i - 1] >= 0) != (inside[i] >= 0):
                    share = inside[i - 1] / (inside[i - 1] - inside[i])
                    kept.append(polygon[i - 1] + share * (polygon[i] - polygon[i - 1]))
                if inside[i] >= 0:
                    kept.append(polygon[i])
            polygon = np.reshape(kept, (-1, 2))
        return polygon

    def corners(self) -> Floats:
        """The rectangle's corners, drawn in towards its visible piece if any is too near."""
        low, high = self.in_view.min(axis=0), self.in_view.max(axis=0)
        bounds = np.clip(self.rectangle, low, high)
        for start, goal in ((self.rectangle, bounds), (bounds, self.in_view.mean(axis=0))):
            for share in np.linspace(0, 1, 21):
                corners_m = self.lift(start + share * (goal - start))
                if corners_m[:, 2].min() >= NEAREST_CORNER_M:
                    return corners_m
        return corners_m


def label_parts(
    solids: Solids, shapes: Array, depth_m: Array, camera: Camera, T_world_camera: Floats
) -> Labels:
    """Label a render, given its map of shapes and its exact depth."""
    owners = np.append(solids.owners + 1, 0).astype(np.uint16)[shapes]
    counts = np.bincount(owners.ravel(), minlength=len(solids.parts) + 1)
    T_camera_world = np.linalg.inv(T_world_camera)
    numbers = np.zeros(len(counts), np.uint8)
    labels, truths, ignore, parts = [], [], [], []
    for index in np.flatnonzero(counts[1:]).tolist():
        seen = _SeenFace(solids.parts[index], T_camera_world, camera)
        mask = (owners == index + 1).view(np.uint8)
        if _is_labelled(seen, mask):
            labels.append(_label(seen, mask, depth_m))
            truths.append(_truth(seen, labels[-1]) | _in_world(seen.part))
            parts.append(seen.part)
            numbers[index + 1] = len(parts)
        else:
            x, y, width, height = cv2.boundingRect(mask)
            ignore.append([x, y, x + width, y + height])
    min_area = MIN_AREA * camera.width * camera.height
    truth = {"camera": asdict(camera), "min_area": min_area, "parts": truths, "ignore": ignore}
    truth["T_world_camera"] = T_world_camera.round(6).tolist()
    return Labels({"parts": labels, "ignore": ignore}, truth, numbers[owners], parts)


def _is_labelled(seen: _SeenFace, mask: Array) -> bool:
    if len(seen.in_view) < 3:
        return False
    face, points_m = seen.part.face, seen.lift(seen.in_view)
    centre, outline = points_m.mean(axis=0), seen.camera.project(points_m).astype(np.float32)
    area = cv2.contourArea(outline)
    if area < MIN_AREA * mask.size or not NEAREST_CORNER_M < centre[2] < MAX_DISTANCE_M:
        return False
    if -seen.normal @ centre < MIN_FACING * np.linalg.norm(centre):
        return False
    if min(cv2.minAreaRect(outline)[1]) < MIN_WIDTH_PX:
        return False
    # The less of a part is in the picture, the more of the picture that piece must fill.
    in_view = cv2.contourArea(seen.in_view.astype(np.float32)) / (face.width * face.height)
    if in_view < 0.4 and area < (0.025 if in_view > 0.2 else 0.08) * mask.size:
        return False
    inside = np.zeros_like(mask)
    cv2.fillConvexPoly(inside, np.rint(outline).astype(np.int32), (1,))
    return bool(np.count_nonzero(inside & mask) >= 0.5 * face.fill * np.count_nonzero(inside))


def _label(seen: _SeenFace, mask: Array, depth_m: Array) -> Json:
    face, motion = seen.part.face, seen.part.motion
    corners_m = seen.corners()
    order = np.array([0, 1, 2, 3] if seen.outer else [1, 0, 3, 2])
    order = np.roll(order, -top_left(seen.camera.project(corners_m[order])))
    corners_m = corners_m[order]
    opens, slides_to = face.opens, None
    if opens in EDGES:
        hinge = {EDGES.index(opens), (EDGES.index(opens) + 1) % 4}
        opens = next(EDGES[i] for i in range(4) if {order[i], order[(i + 1) % 4]} == hinge)
    elif opens == "slide":
        slides_to = "right" if (seen.T_camera_link[:3, :3] @ motion.axis)[0] > 0 else "left"
    return {
        "class": face.kind,
        "opens": opens,
        "open": motion.position > 0,
        "quad": seen.camera.project(corners_m).round(2).tolist(),
        "corners_m": corners_m.round(5).tolist(),
        **_handle(seen, mask, depth_m),
        "toward": None if slides_to else seen.outer,
        "slides_to": slides_to,
        "room_door": face.room_door,
        "position": round(motion.position, 5),
    }


def _handle(seen: _SeenFace, mask: Array, depth_m: Array) -> Json:
    face, glimpsed = seen.part.face, False
    for grip in face.outer_grips if seen.outer else face.inner_grips:
        points_m = _along(seen, grip)
        visible = [_is_visible(point, seen.camera, mask, depth_m) for point in points_m]
        glimpsed |= any(visible)
        if visible[2] and points_m[:, 2].min() > NEAREST_CORNER_M / 2:
            pixels = seen.camera.project(points_m).round(2).tolist()
            return {
                "has_handle": True,
                "handle": pixels[2],
                "handle_ends": [pixels[0], pixels[-1]],
                "handle_standoff_m": round(grip.standoff, 4),
            }
    return {"has_handle": glimpsed, "handle": None, "handle_ends": None, "handle_standoff_m": None}


def _along(seen: _SeenFace, grip: Grip) -> Floats:
    return seen.lift(np.linspace(grip.start, grip.end, 5), grip.standoff)


def _is_visible(point_m: Floats, camera: Camera, mask: Array, depth_m: Array) -> bool:
    if point_m[2] <= 0:
        return False
    u, v = (round(value) for value in camera.project(point_m).tolist())
    if not (0 <= u < camera.width and 0 <= v < camera.height):
        return False
    return bool(mask[v, u] or depth_m[v, u] > point_m[2])


def _in_world(part: PlacedPart) -> Json:
    """What `write-opd` needs beyond that which a real frame's labels say."""
    face, motion = part.face, part.motion
    T_world_closed = part.T_world_link @ np.linalg.inv(motion.matrix())
    diagonal = np.array([[0, 0, 0], [face.width, 0, face.height]])
    places = {
        "T_world_carrier": part.T_world_carrier,
        "closed_diagonal": transform(T_world_closed, diagonal),
        "pivot": transform(T_world_closed, np.array(motion.origin)),
    }
    return {"limit": round(motion.limit, 5)} | {k: v.round(6).tolist() for k, v in places.items()}


def _truth(seen: _SeenFace, label: Json) -> Json:
    face, motion, camera = seen.part.face, seen.part.motion, seen.camera
    outline = camera.project(seen.lift(seen.in_view))
    origin = handle_depth = None
    if face.opens in EDGES:
        first = EDGES.index(face.opens)
        if len(seen.clip(seen.rectangle[[first, (first + 1) % 4]])):
            origin = transform(seen.T_camera_link, np.array(motion.origin)).round(5).tolist()
    if label["handle"]:
        ray = camera.rays(np.array(label["handle"]))
        handle_depth = round(float(seen.normal @ label["corners_m"][0] / (seen.normal @ ray)), 4)
    return {
        **{key: label[key] for key in ("class", "opens", "open", "quad", "handle", "position")},
        "box": np.concatenate([outline.min(axis=0), outline.max(axis=0)]).round(2).tolist(),
        "handle_depth": handle_depth,
        "joint": {
            "type": motion.type,
            "axis": (seen.T_camera_link[:3, :3] @ motion.axis).round(6).tolist(),
            "origin": origin,
            "signed": face.opens != "slide" and not (face.room_door and motion.position == 0),
        },
    }
