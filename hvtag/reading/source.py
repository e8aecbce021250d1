"""Open an input in whatever format it has."""

import hashlib
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hvtag.errors import InputError
from hvtag.fields import utf8
from hvtag.formats import DELIMITERS, decompressed, parse_name
from hvtag.options import InputFormat, Options
from hvtag.reading.delimited import read_delimited
from hvtag.reading.jsonl import read_jsonl
from hvtag.reading.layout import find_layout, looks_like_csv, looks_like_tsv
from hvtag.reading.plain import read_plain
from hvtag.reading.rows import Table
from hvtag.reading.stream import HEAD_BYTES, Measured, Previewed, detect_encoding

PARQUET_MAGIC = b"PAR1"
# Byte-order marks, spaces, and the zero bytes of UTF-16.
BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe \t\r\n\0"


@dataclass(frozen=True)
class Source:
    name: str  # as `hv_file` gives it
    path: Path | None  # None is standard input
    discovered: bool = False  # found in a folder, and bound for an output of its own

    @property
    def shown(self) -> str:
        return utf8(str(self.path or self.name)).decode()

    @property
    def location(self) -> str | None:
        return utf8(os.path.realpath(self.path)).decode() if self.path else None

    @property
    def number(self) -> int:
        """From the name alone, so that a file stays with its shard as others arrive."""
        return int.from_bytes(hashlib.sha256(self.name.encode()).digest()[:4])

    def stamp(self) -> tuple[int, int] | None:
        """Size and modification time; None for a pipe, which can be read only once."""
        with suppress(OSError):  # opening it will say what is wrong
            if self.path and stat.S_ISREG((status := self.path.stat()).st_mode):
                return status.st_size, status.st_mtime_ns
        return None


@dataclass(frozen=True)
class Opened:
    table: Table
    # From the rows and characters used so far, about how many of the file's bytes they were.
    position: Callable[[int, int], int]
    # Once every row is read: the input's size and SHA-256.
    measure: Callable[[], tuple[int, str]]


@contextmanager
def open_source(source: Source, options: Options) -> Iterator[Opened]:
    with source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as file:
        measured = Measured(file)
        raw = io.BufferedReader(measured)
        format = options.input_format or parse_name(source.name).format
        if format == "parquet" or (format is None and raw.peek(4).startswith(PARQUET_MAGIC)):
            yield _open_parquet(file)
            return
        stream = Previewed(decompressed(raw), HEAD_BYTES)
        yield Opened(
            _read_text(stream, format, options),
            lambda _, used: measured.bytes_read * used // max(1, stream.bytes_fetched),
            lambda: (measured.bytes_read, measured.sha256.hexdigest()),
        )


def _open_parquet(file: Any) -> Opened:
    if not file.seekable():
        raise InputError("Parquet cannot be read from a pipe; give the file's name")
    # Imported here because Arrow would double the start-up time of other formats.
    from hvtag.reading.parquet import read_parquet

    def measure() -> tuple[int, str]:
        file.seek(0)
        return size, hashlib.file_digest(file, "sha256").hexdigest()

    size, table = file.seek(0, io.SEEK_END), read_parquet(file)
    return Opened(table, lambda rows, _: size * rows // max(1, table.row_count), measure)


def _read_text(stream: Previewed, format: InputFormat | None, options: Options) -> Table:
    if format == "jsonl" or (format is None and stream.head.lstrip(BEFORE_JSON).startswith(b"{")):
        return read_jsonl(stream, options)
    encoding = options.encoding or detect_encoding(stream.head)
    head = stream.head.decode(encoding, "replace").removeprefix("\ufeff")
    if format in (None, "text") and options.input_format is None:
        if looks_like_tsv(head, options):
            format = "tsv"
        elif format is None and looks_like_csv(head, options):
            format = "csv"
    if format is None or format == "text":
        return read_plain(stream, encoding)
    return read_delimited(stream, format, encoding, find_layout(head, DELIMITERS[format], options))
