"""Finds a camera among a bag's topics, or lists the candidates."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from articulation_perception.bags.reader import TF_KIND, Bag
from articulation_perception.errors import InputError
from articulation_perception.streams import images
from articulation_perception.streams.cameras import (
    DRIVERS,
    TOPIC_ARGUMENTS,
    info_beside,
    without_transport,
)
from articulation_perception.streams.framing import frame_id_of

_IMAGE_KINDS = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO_KINDS = ("sensor_msgs/msg/CameraInfo",)
# Words in the names of pictures that are neither the colour nor the depth.
_OTHER_PICTURE = re.compile(
    r"[/_](ir|infra\d?|infrared|confidence|disparity|masks?|labels|segmentation|overlay)([/_]|$)"
)
# Drivers also publish depth as a picture to look at. A camera's own name says nothing of that.
_DEPTH_TO_LOOK_AT = re.compile(r"depth(?!_?(cam|sensor|ai))", re.IGNORECASE)


@dataclass(frozen=True)
class CameraTopics:
    """The names are the keys of TOPIC_ARGUMENTS. Those that a bag lacks are empty."""

    color: str
    depth: str
    camera_info: str
    depth_camera_info: str
    segmentation: str


@dataclass(frozen=True)
class Found:
    topics: CameraTopics
    driver: str
    """A key of DRIVERS, or empty."""
    first: Mapping[str, Any]
    """The first message of each picture and camera info."""
    tf_topics: list[str]


def find_camera(bag: Bag, named: Mapping[str, str]) -> Found:
    """`named` holds the topics that the user chose."""
    if any(topic.startswith("/device_0/sensor_") for topic in bag.topics):
        raise InputError(
            "the RealSense SDK recorded it, with depth that is not aligned; play it through "
            "realsense2_camera with rosbag_filename and align_depth.enable, and record that"
        )
    given = {role: _recorded(bag, role, topic) for role, topic in named.items()}
    pictures, infos = _of_kind(bag, _IMAGE_KINDS), _of_kind(bag, _INFO_KINDS)
    first = bag.first_messages([*pictures, *infos], _is_sound)
    frames = {topic: frame_id_of(message) for topic, message in first.items()}
    color, depth = _pair({topic: first[topic] for topic in pictures if topic in first}, given)

    def info(role: str, picture: str) -> str:
        same_frame = [topic for topic in infos if frames.get(topic) == frames.get(picture)]
        beside = [topic for topic in infos if topic == info_beside(picture)]
        found = [given[role]] if role in given else beside or same_frame
        return found[0] if len(found) == 1 else ""

    if not (camera_info := info("camera_info", color)):
        raise InputError(f"no camera info belongs to {color}; {_choose('camera_info', infos)}")
    own_masks = f"/{TOPIC_ARGUMENTS['segmentation']}"
    masks = given.get("segmentation") or (own_masks if own_masks in pictures else "")
    topics = CameraTopics(color, depth, camera_info, info("depth_camera_info", depth), masks)
    return Found(topics, _driver(color, depth), first, _tf_topics(bag, color))


def _tf_topics(bag: Bag, color: str) -> list[str]:
    """Each robot may have a tree in its own namespace, with the same names for its frames."""
    topics = _of_kind(bag, (TF_KIND,))

    def of_this_camera(name: str) -> list[str]:
        named = [each for each in topics if each.rpartition("/")[2] == name]
        above = [each for each in named if f"/{color.lstrip('/')}".startswith(_namespace(each))]
        return above or named

    return of_this_camera("tf") + of_this_camera("tf_static") or topics


def _namespace(topic: str) -> str:
    return f"/{topic.lstrip('/')}".rpartition("/")[0] + "/"


def _pair(pictures: Mapping[str, Any], given: Mapping[str, str]) -> tuple[str, str]:
    def candidates(role: str, decode: Callable[[Any], Any]) -> list[str]:
        if role in given:
            return [given[role]]
        fitting = [
            topic
            for topic, message in pictures.items()
            if topic not in given.values()
            and not _OTHER_PICTURE.search(topic)
            and _decodes(decode, message)
        ]
        if not fitting:
            raise InputError(f"no topic looks like {role}; {_choose(role, list(pictures))}")
        # A compressed twin adds nothing.
        return [
            t for t in fitting if t == without_transport(t) or without_transport(t) not in fitting
        ]

    def aligned(color: str, depth: str) -> bool:
        frames = [frame_id_of(pictures[topic]) for topic in (color, depth) if topic in pictures]
        return len(set(frames)) == 1

    colors, depths = candidates("color", images.color_rgb), candidates("depth", images.depth_m)
    colors = [topic for topic in colors if not _DEPTH_TO_LOOK_AT.search(topic)] or colors
    pairs = list(product(colors, depths))
    for prefer in (aligned, _driver):
        pairs = [pair for pair in pairs if prefer(*pair)] or pairs
    if len(pairs) > 1:
        choices = zip(("color", "depth"), map(set, zip(*pairs, strict=True)), strict=True)
        asked = [_choose(role, sorted(topics)) for role, topics in choices if len(topics) > 1]
        raise InputError(f"several topics fit; {'; and '.join(asked)}")
    return pairs[0]


def _is_sound(message: Any) -> bool:
    is_info = not hasattr(message, "data")
    return is_info or _decodes(images.depth_m, message) or _decodes(images.color_rgb, message)


def _decodes(decode: Callable[[Any], Any], message: Any) -> bool:
    try:
        decode(message)
    except InputError:
        return False
    return True


def _driver(color: str, depth: str) -> str:
    def among(topic: str, names: tuple[str, ...]) -> bool:
        return f"/{without_transport(topic)}".endswith(tuple(f"/{name}" for name in names))

    for name, driver in DRIVERS.items():
        if among(color, driver.color_topics) and among(depth, driver.depth_topics):
            return name
    return ""


def _recorded(bag: Bag, role: str, topic: str) -> str:
    """The bag's own spelling of a topic, with or without a leading slash and a transport."""
    topics = _of_kind(bag, _INFO_KINDS if role.endswith("info") else _IMAGE_KINDS)
    for each in topics:
        if topic.lstrip("/") in (each.lstrip("/"), without_transport(each).lstrip("/")):
            return each
    raise InputError(f"it has no {role} topic {topic}; {_choose(role, topics)}")


def _of_kind(bag: Bag, kinds: tuple[str, ...]) -> list[str]:
    return sorted(name for name, topic in bag.topics.items() if topic.kind in kinds)


def _choose(role: str, topics: list[str]) -> str:
    if not topics:
        return "the bag holds none of that type"
    return f"give --{role.replace('_', '-')}-topic one of {', '.join(topics)}"
