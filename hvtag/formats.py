"""File formats and compressions, and the file names that stand for them."""

import gzip
from compression import zstd
from pathlib import PurePath
from typing import IO, Any, Literal, NamedTuple

from hvtag.options import InputFormat

Compression = Literal["", ".gz", ".zst"]

FORMATS: dict[str, InputFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".txt": "text",
}
COMPRESSIONS: dict[str, Compression] = {".gz": ".gz", ".zst": ".zst", ".zstd": ".zst"}
DELIMITERS = {"csv": ",", "tsv": "\t"}
# Pushshift's dumps use the largest window there is, which decoders refuse unless told.
LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


class FileName(NamedTuple):
    stem: str
    format: InputFormat | None
    compression: Compression


def parse_name(name: str) -> FileName:
    path = PurePath(name)
    if compression := COMPRESSIONS.get(path.suffix.lower(), ""):
        path = path.with_suffix("")
    format = FORMATS.get(path.suffix.lower())
    return FileName(path.stem if format else path.name, format, compression)


def decompressed(file: Any) -> Any:
    """Go by the first bytes, not the name. Both readers take several members and notice a cut."""
    magic = file.peek(4)[:4]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    # The second form is a skippable frame, with which parallel compressors begin.
    if magic == b"\x28\xb5\x2f\xfd" or magic == b"\x50\x2a\x4d\x18":
        return zstd.ZstdFile(file, options=LONG_WINDOW)
    return file


def compressed(file: IO[bytes], compression: Compression) -> Any:
    """Closing the result leaves `file` open."""
    if compression == ".gz":
        # No name or time in the header, so that equal runs give equal bytes.
        return gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
    return zstd.ZstdFile(file, "wb")
