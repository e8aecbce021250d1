"""An input's bytes, measured as they are read, and its lines of text."""

import hashlib
import io
import re
from collections.abc import Iterator
from typing import Any

import chardet

from hvtag.errors import InputError
from hvtag.reading.rows import MAX_ROW_CHARACTERS, too_long

HEAD_BYTES = 4 * 2**20
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# What `errors="surrogateescape"` leaves in place of a byte that the encoding does not allow.
UNDECODED = re.compile("[\udc80-\udcff]")


class Measured(io.RawIOBase):
    """Counts and hashes what is read through it."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.bytes_read = 0
        self.sha256 = hashlib.sha256()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self.bytes_read += count
        self.sha256.update(buffer[:count])
        return count


class Previewed(io.RawIOBase):
    """A stream whose `head` can be studied before it is read, though it cannot seek."""

    def __init__(self, file: Any, size: int) -> None:
        self._file = file
        self.head: bytes = file.read(size)
        self._unread = io.BytesIO(self.head)
        self.bytes_fetched = len(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._unread.readinto(buffer):
            return count
        count = self._file.readinto(buffer)
        self.bytes_fetched += count
        return count


def detect_encoding(head: bytes) -> str:
    found = chardet.detect(head, include_encodings=ENCODINGS, max_bytes=HEAD_BYTES)["encoding"]
    # One stray byte is enough for this verdict, which would garble all the rest.
    if found == "Windows-1252" and _is_mostly_utf8(head):
        raise InputError("it mixes UTF-8 with other bytes; --encoding utf-8 sets those lines aside")
    return "utf-8" if found in (None, "ascii") else str(found).lower()


def _is_mostly_utf8(head: bytes) -> bool:
    text = head.decode("utf-8", "surrogateescape")
    return len(re.findall(r"[^\x00-\x7f]", text)) > 2 * len(UNDECODED.findall(text))


def read_lines(stream: Previewed, encoding: str, newline: str) -> Iterator[str]:
    """Lines with their ends. Unicode's other line separators are text, not line ends."""
    text = io.TextIOWrapper(io.BufferedReader(stream), encoding, "surrogateescape", newline)
    number = 0
    while line := text.readline(MAX_ROW_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_ROW_CHARACTERS:
            raise too_long(f"line {number}")
        # A byte-order mark opens each of several files that were joined with `cat`.
        yield line.removeprefix("\ufeff")


def encoding_fault(text: str, encoding: str) -> str | None:
    if not text.isascii() and UNDECODED.search(text):
        return f"not valid {encoding}; name the encoding with --encoding"
    return None
