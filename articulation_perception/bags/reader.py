"""The messages of a ROS 1 or ROS 2 bag, whole or cut short."""

import re
import shutil
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader, zstd
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from articulation_perception.bags import salvage
from articulation_perception.bags.layout import storage_files
from articulation_perception.bags.salvage import Record
from articulation_perception.errors import InputError
from articulation_perception.io.files import naming
from articulation_perception.streams import cdr

TF_KIND = "tf2_msgs/msg/TFMessage"

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# What `mcap convert` makes of a ROS 1 bag: a header record whose profile is "ros1".
_ROS1_MCAP = re.compile(salvage.MCAP_MAGIC + rb"\x01.{8}\x04\0\0\0ros1", re.DOTALL)
_FIRST_TRIES = 10
_START_BYTES = 32


class _Format(NamedTuple):
    reader: Callable[[Path], Any]
    salvage: Callable[[Path], Iterator[Record]]


_FORMATS = {
    salvage.ROS1_MAGIC: _Format(rosbag1.Reader, salvage.ros1_records),
    salvage.MCAP_MAGIC: _Format(McapReader, salvage.mcap_records),
    b"SQLite format 3\0": _Format(Sqlite3Reader, salvage.sqlite_records),
}


@dataclass
class Topic:
    kind: str
    count: int = 0


class Bag:
    def __init__(self, path: Path) -> None:
        """Raises InputError if there is nothing to read."""
        self.topics: dict[str, Topic] = {}
        self.losses: list[str] = []
        """What cannot be read. Reading may find more."""
        self.first_ns, self.last_ns = 2**63, 0
        self._files: list[_File] = []
        for each in storage_files(path):
            try:
                self._files.append(_File(each, "it" if each == path else each.name))
            except InputError as error:
                if each == path:
                    raise
                self.losses.append(str(error))
        for file in self._files:
            self._survey(file)
        if not self.topics:
            raise InputError(f"{path}: {'; '.join(self.losses) or 'it holds no messages'}")

    def records(self, topics: Collection[str]) -> Generator[Record, None, None]:
        """In the order of recording. Each call has its own place in the bag."""
        for file in self._files:
            last_ns = None
            try:
                for record in file.records(topics):
                    last_ns = record.time_ns
                    yield record
            except Exception:  # Each parser and decompressor fails in its own ways.
                if file.summary:  # Otherwise the survey has met this already.
                    self._lose(file, "damaged", last_ns)

    def decode(self, record: Record) -> Any:
        """The message, with the fields of its ROS 2 type."""
        data: Any = record.data
        kind = _modern(record.kind)
        try:
            if self._files[0].is_ros1:
                data = cdr.TYPES.ros1_to_cdr(data, kind)
            elif data.startswith(_ZSTD_MAGIC):
                data = zstd.decompress(data)
            return cdr.decode(data, kind)
        except (*cdr.ERRORS, zstd.ZstdError) as error:
            raise InputError(f"{record.topic}: unreadable message") from error

    def first_messages(
        self, topics: Collection[str], is_sound: Callable[[Any], bool]
    ) -> dict[str, Any]:
        """Of each topic, the first sound one among its first few, or else the last of those."""
        found: dict[str, Any] = {}
        tries = {topic: min(self.topics[topic].count, _FIRST_TRIES) for topic in topics}
        with closing(self.records(topics)) as records:
            while any(tries.values()) and (record := next(records, None)):
                if left := tries[record.topic]:
                    with suppress(InputError):
                        found[record.topic] = message = self.decode(record)
                        tries[record.topic] = 0 if is_sound(message) else left - 1
        return found

    def _survey(self, file: "_File") -> None:
        if file.summary:
            connections, first_ns, last_ns = file.summary
            for topic, kind, count in connections:
                self._count(topic, kind, count, first_ns, last_ns)
            return
        time_ns = None
        try:
            for topic, kind, time_ns, _ in file.format.salvage(file.path):
                self._count(topic, kind, 1, time_ns, time_ns)
        except Exception:  # As in `records`.
            self._lose(file, "cut short", time_ns)

    def _count(self, topic: str, kind: str, count: int, first_ns: int, last_ns: int) -> None:
        if count:
            self.topics.setdefault(topic, Topic(_modern(kind))).count += count
            self.first_ns, self.last_ns = min(self.first_ns, first_ns), max(self.last_ns, last_ns)

    def _lose(self, file: "_File", how: str, time_ns: int | None) -> None:
        where = "before its first message"
        if time_ns is not None:
            where = f"{(time_ns - self.first_ns) / 1e9:.2f} s in, at time {time_ns / 1e9:.3f}"
        if not file.lost:
            self.losses.append(f"{file.name} is {how}, and ends {where}")
        file.lost = True


class _File:
    """One storage file, read through its index if it has one."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name, self.lost = path, name, False
        with naming(path):
            if _start(path).startswith(_ZSTD_MAGIC):
                self._unpack()
            start = _start(self.path)
            formats = [each for magic, each in _FORMATS.items() if start.startswith(magic)]
            if not formats:
                raise InputError(
                    "it is not a ROS bag or a folder; pictures go in --color and --depth"
                    if start
                    else "it is empty"
                )
        self.format = formats[0]
        self.is_ros1 = start.startswith(salvage.ROS1_MAGIC) or bool(_ROS1_MCAP.match(start))
        self.summary: tuple[list[tuple[str, str, int]], int, int] | None = None
        self._indexed = False
        if not salvage.has_log(self.path):
            with suppress(Exception), self._opened() as reader:  # Without an index, it is salvaged.
                times = getattr(reader, "metadata", reader)
                counts = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
                self.summary = (counts, times.start_time, times.end_time) if counts else None
                self._indexed = bool(counts) and _finds_messages(reader)

    def records(self, topics: Collection[str]) -> Generator[Record, None, None]:
        if not self._indexed:
            yield from (each for each in self.format.salvage(self.path) if each.topic in topics)
            return
        with self._opened() as reader:
            if wanted := [each for each in reader.connections if each.topic in topics]:
                for connection, time_ns, data in reader.messages(wanted):
                    yield Record(connection.topic, connection.msgtype, time_ns, data)

    def _opened(self) -> closing[Any]:
        reader = self.format.reader(self.path)
        reader.open()
        return closing(reader)

    def _unpack(self) -> None:
        """rosbag2 can compress whole files, which cannot be read in place."""
        self._scratch = TemporaryDirectory()
        packed, self.path = self.path, Path(self._scratch.name, "bag")
        with (
            zstd.open(packed) as source,
            self.path.open("wb") as target,
            suppress(EOFError, zstd.ZstdError),
        ):
            shutil.copyfileobj(source, target)


def _finds_messages(reader: Any) -> bool:
    """An MCAP file may have a summary, but no index of its messages, as with `fastwrite`."""
    return not isinstance(reader, McapReader) or any(c.channel_count for c in reader.chunks)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _modern(kind: str) -> str:
    return TF_KIND if kind == "tf/msg/tfMessage" else kind
