"""Reads a rosbag2 database's messages from its pages, where SQLite cannot reach them.

The pages that lead to the first few hundred pages of rows are written after those. A file that is
cut before them holds whole messages, yet gives none. The layout is that of sqlite.org/fileformat.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_TABLE_LEAF = 13
# By a column's type: the bytes of an integer. Types 8 and 9 are the constants 0 and 1.
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}


def message_rows(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """(topic id, time, data), in the order of the file. Raises EOFError at a row that is cut."""
    with path.open("rb") as file:
        header = file.read(100)
        size = _number(header[16:18]) if header[16:18] != b"\0\1" else 65536
        for number in range(2, path.stat().st_size // size + 1):
            page = _page(file, number, size)
            for cell in range(_number(page[3:5]) if page[0] == _TABLE_LEAF else 0):
                start = _number(page[8 + 2 * cell : 10 + 2 * cell])
                if row := _message(_payload(file, page, start)):
                    yield row


def _payload(file: BinaryIO, page: bytes, start: int) -> bytes:
    """A row's bytes: a share in its own page, and the rest in a chain of others."""
    length, start = _varint(page, start)
    _, start = _varint(page, start)
    size, local = len(page), length
    if length > size - 35:
        least = (size - 12) * 32 // 255 - 23
        local = least + (length - least) % (size - 4)
        local = local if local <= size - 35 else least
    payload, link = bytearray(page[start : start + local]), page[start + local :]
    while len(payload) < length:
        link = _page(file, _number(link[:4]), size)
        payload += link[4:]
    return bytes(payload[:length])


def _message(payload: bytes) -> tuple[int, int, bytes] | None:
    """None for a row of another table. That of messages has an id, two integers and a blob."""
    start, place = _varint(payload, 0)
    kinds = []
    while place < start:
        kind, place = _varint(payload, place)
        kinds.append(kind)
    if len(kinds) != 4 or kinds[0] or not set(kinds[1:3]) <= _INTEGER_BYTES.keys():
        return None
    numbers = []
    for kind in kinds[1:3]:
        end = start + _INTEGER_BYTES[kind]
        numbers.append(_number(payload[start:end]) + (kind == 9))
        start = end
    return numbers[0], numbers[1], payload[start:]


def _page(file: BinaryIO, number: int, size: int) -> bytes:
    file.seek((number - 1) * size)
    if len(page := file.read(size)) < size:
        raise EOFError
    return page


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number, and where the next thing starts."""
    value = 0
    while True:
        value, start = value << 7 | data[start] & 127, start + 1
        if data[start - 1] < 128:
            return value, start


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")
