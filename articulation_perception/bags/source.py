"""A bag as a source of frames."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import islice
from pathlib import Path

from articulation_perception.bags.discovery import find_camera
from articulation_perception.bags.pairing import Pair, Pairs
from articulation_perception.bags.reader import Bag
from articulation_perception.bags.transforms import BagTransforms
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming
from articulation_perception.io.frames import frame_name
from articulation_perception.io.takes import Reading, ReadTake, Source, Take
from articulation_perception.streams.framing import Picture, frame_id_of, make_shot

# REP 105's frames that stand still, the one without jumps first.
_FIXED_FRAMES = ("odom", "world", "map")
# A recording may begin and end between a picture and its partner.
_LOOSE_ENDS = 2


class BagSource(Source):
    stamped = True

    def __init__(self, path: Path, reading: Reading) -> None:
        if reading.camera_file:
            raise InputError(
                f"{path}: a bag takes no --camera; --camera-info-topic chooses among its own"
            )
        self.path, self._reading = path, reading
        self.name = frame_name(path) if path.is_dir() else path.stem
        self.files = list(path.iterdir()) if path.is_dir() else [path]
        self._bag = bag = Bag(path)
        with naming(path):
            self._found = found = find_camera(bag, reading.topics)
        self._settings = replace(reading.settings, camera=found.driver)
        topics = found.topics
        self._pictures = min(bag.topics[topics.color].count, bag.topics[topics.depth].count)
        self.count = len(range(self._pictures)[reading.start :: reading.every])
        # A recorder may be started long before the robot.
        self._first_ns = next((each.time_ns for each in bag.records([topics.color])), bag.first_ns)
        span_s = (bag.last_ns - self._first_ns) / 1e9
        rate_hz = (
            (self._pictures - 1) / span_s if self._pictures > 1 and span_s else reading.rate_hz
        )
        self.rate_hz = rate_hz / reading.every
        reading.tell(f"{path}: reading {', '.join(dict.fromkeys(filter(None, astuple(topics))))}")
        if reading.posed:
            self.fixed_frame = reading.fixed_frame.lstrip("/") or self._usual_fixed_frame()

    def __iter__(self) -> Iterator[ReadTake]:
        pairs = Pairs(self._bag, self._found, self._settings)
        transforms = BagTransforms(self._bag, self._found.tf_topics)
        numbered = islice(enumerate(pairs), self._reading.start, None, self._reading.every)
        for index, pair in numbered:
            yield partial(self._read, f"{index:06}", pair, transforms)
        self._report(pairs)

    def _read(self, name: str, pair: Pair, transforms: BagTransforms) -> Take:
        topics, look_up = self._found.topics, partial(transforms.look_up, pair.recorded_ns)
        depth_info_topic = topics.depth_camera_info or "--depth-camera-info-topic"
        with naming(self.where(name)):
            shot = make_shot(
                Picture(topics.color, pair.color, topics.camera_info, pair.color_info),
                Picture(topics.depth, pair.depth, depth_info_topic, pair.depth_info),
                self._settings,
                look_up,
                pair.mask and Picture(topics.segmentation, pair.mask, "", None),
            )
            if not self.fixed_frame:
                return Take(self, name, shot)
            T_fixed_frame = look_up(self.fixed_frame, shot.frame_id, shot.stamp)
            return Take(self, name, shot, T_fixed_frame @ shot.T_frame_optical)

    def _usual_fixed_frame(self) -> str:
        """The root of just any tree may be the camera's own housing, which moves with it."""
        first = self._found.first.get(self._found.topics.color)
        own = self._settings.optical_frame or (frame_id_of(first) if first else "")
        transforms = BagTransforms(self._bag, self._found.tf_topics)
        above = transforms.frames_above(own, self._first_ns)[1:]
        usual = [each for name in _FIXED_FRAMES for each in above if each.split("/")[-1] == name]
        self._reading.tell(
            f"{self.path}: poses are in the frame {usual[0]!r}"
            if usual
            else f"{self.path}: no poses, as no odom, world or map lies above {own!r}; "
            f"--fixed-frame can name one that stands still (above it: {', '.join(above) or 'none'})"
        )
        return usual[0] if usual else ""

    def _report(self, pairs: Pairs) -> None:
        """Raises InputError if anything was lost."""
        losses = list(self._bag.losses)
        if pairs.unreadable:
            losses.append(f"{pairs.unreadable} of its messages are unreadable")
        if pairs.masks.missed:
            self._reading.tell(
                f"{self.path}: {pairs.masks.missed} masks fit no frame; each needs its colour "
                "picture's stamp, and must come within --max-mask-delay-s"
            )
        unpaired = (
            f"only {pairs.count} of {self._pictures} pictures pair: depth is stamped "
            f"{pairs.pairer.skew_s:+.3f} s from colour; raise --max-skew-s from "
            f"{self._settings.max_skew_s} if the camera stood still"
        )
        if pairs.count < self._pictures / 2 and not losses:
            losses.append(unpaired)
        elif pairs.count < self._pictures - _LOOSE_ENDS and not losses:
            self._reading.tell(f"{self.path}: {unpaired}")
        if losses:
            raise InputError(f"{self.path}: {'; '.join(losses)}")
