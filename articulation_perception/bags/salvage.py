"""Reads a file that has lost its index from the front, as far as it goes.

rosbags refuses such files. Each reader here raises where the file stops making sense.
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1 import reader as ros1
from rosbags.rosbag2 import storage_mcap as mcap
from rosbags.typesys.msg import normalize_msgtype

from articulation_perception.bags.sqlite_pages import message_rows

MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
# No record is this long. Reading a damaged length would fill the memory.
_MAX_RECORD_BYTES = 1 << 30


class Record(NamedTuple):
    topic: str
    kind: str
    """Such as sensor_msgs/msg/Image."""
    time_ns: int
    """When it was recorded, which need not be near its stamp."""
    data: bytes


def mcap_records(path: Path) -> Iterator[Record]:
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(MCAP_MAGIC))
        for code, record in _mcap_contents(file):
            if code == _SCHEMA:
                (number,) = _unpack("<H", record)
                schemas[number] = normalize_msgtype(mcap.read_string(record))
            elif code == _CHANNEL:
                number, schema = _unpack("<HH", record)
                channels[number] = mcap.read_string(record), schemas.get(schema, "")
            elif code == _MESSAGE:
                channel, _, time_ns, _ = _unpack("<HIQQ", record)
                yield Record(*channels[channel], time_ns, record.read())
            elif code == _FOOTER:
                return
    raise EOFError


def ros1_records(path: Path) -> Iterator[Record]:
    connections: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        file.seek(len(ROS1_MAGIC))
        for header, data in _ros1_contents(file):
            code = header.get_uint8("op")
            if code == ros1.RecordType.CONNECTION:
                kind = normalize_msgtype(ros1.Header.read(_with_length(data)).get_string("type"))
                connections[header.get_uint32("conn")] = header.get_string("topic"), kind
            elif code == ros1.RecordType.MSGDATA:
                yield Record(*connections[header.get_uint32("conn")], header.get_time("time"), data)
    raise EOFError


def sqlite_records(path: Path) -> Iterator[Record]:
    # A write-ahead log holds the newest messages. Without one, nothing is made beside the file.
    mode = "mode=ro" if has_log(path) else "immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Or a short file is refused whole.
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for topic, time_ns, data in _sqlite_rows(database, path):
            yield Record(topics[topic][0], topics[topic][1], time_ns, data)


def has_log(path: Path) -> bool:
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


def _sqlite_rows(database: sqlite3.Connection, path: Path) -> Iterator[tuple[int, int, bytes]]:
    # One by one, as a cursor reads ahead, and would lose the last whole message.
    query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? LIMIT 1"
    number = -1
    try:
        while row := database.execute(query, (number,)).fetchone():
            number = row[0]
            yield row[1:]
    except sqlite3.DatabaseError:
        if number < 0:
            yield from message_rows(path)
        raise


def _mcap_contents(stream: BinaryIO) -> Iterator[tuple[int, BinaryIO]]:
    while code := stream.read(1):
        (length,) = _unpack("<Q", stream)
        if code[0] != _CHUNK:
            yield code[0], BytesIO(_read(stream, length))
            continue
        _, _, size, checksum = _unpack("<QQQI", stream)
        compression, (length,) = mcap.read_string(stream), _unpack("<Q", stream)
        if compression:  # Otherwise its records simply follow, even if it is cut short.
            chunk = mcap.decompress(_read(stream, length), compression, size, checksum)
            yield from _mcap_contents(BytesIO(chunk))


def _ros1_contents(stream: BinaryIO) -> Iterator[tuple[ros1.Header, bytes]]:
    while length := stream.read(4):
        header = ros1.Header.read(_with_length(_read(stream, *struct.unpack("<I", length))))
        (size,) = _unpack("<I", stream)
        if header.get_uint8("op") != ros1.RecordType.CHUNK:
            yield header, _read(stream, size)
        elif (compression := header.get_string("compression")) != "none":  # As in MCAP.
            yield from _ros1_contents(BytesIO(ros1.decompressors[compression](_read(stream, size))))


def _with_length(data: bytes) -> BinaryIO:
    return BytesIO(struct.pack("<I", len(data)) + data)


def _unpack(layout: str, stream: BinaryIO) -> tuple[int, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _read(stream: BinaryIO, length: int) -> bytes:
    if length > _MAX_RECORD_BYTES or len(data := stream.read(length)) < length:
        raise EOFError
    return data
