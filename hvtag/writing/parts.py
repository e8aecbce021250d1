"""A part: one tagged chunk, encoded for the output's format and ready to be stored or joined."""

from collections.abc import Callable, Iterator, Sequence
from compression import zstd
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, Protocol

import msgspec
import numpy as np

from hvtag.columns import Column
from hvtag.fields import Fields, names_in, to_json, utf8
from hvtag.reading.chunks import Chunk
from hvtag.tagger import Tagged

# One long document can be a hundred thousand output rows, so they are encoded a few at a time.
BLOCK_ROWS = 2_000
BLOCK_CHARACTERS = 8 * 2**20
# Per sentence, a long carried field repeats in every row; the window must reach its last copy.
PACKING: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


class Part(msgspec.Struct, frozen=True):
    carried: list[str]  # the names of its carried columns
    source_format: str
    unquoted: bool
    blocks: list[bytes]
    rejects: bytes  # one JSON object a line
    counts: dict[str, int]

    def contents(self) -> Iterator[bytes]:
        return (zstd.decompress(block) for block in self.blocks)


@dataclass(frozen=True)
class Block:
    """Some output rows of one chunk."""

    chunk: Chunk
    sources: np.ndarray  # each row's index in the chunk
    names: list[str]  # the chunk's carried columns
    columns: Sequence[Column]
    added: dict[str, np.ndarray]

    def carried(self) -> list[Fields]:
        return [self.chunk.carried[source] for source in self.sources]

    def added_values(self, column: Column) -> list[Any]:
        values = self.added[column.name]
        if column.kind == "number" and self._has_unscored_rows:
            values = np.where(np.isnan(values), np.array(None), values)
        return list(values.tolist())

    @cached_property
    def _has_unscored_rows(self) -> bool:
        return not self.added["hv_n_sentences"].all()


# Each call goes through an output's parts anew.
Parts = Callable[[], Iterator[Part]]


class Writer(Protocol):
    def encode(self, block: Block) -> bytes:
        """Runs in a worker, on one block at a time."""

    def join(self, parts: Parts, file: IO[bytes]) -> None:
        """Write the whole output."""


class StreamWriter(Writer, Protocol):
    def append(self, part: Part, file: IO[bytes]) -> None:
        """Write one more part, without knowing those to come."""


def make_part(chunk: Chunk, tagged: Tagged, columns: Sequence[Column], writer: Writer) -> Part:
    names = names_in([chunk.header, *chunk.carried])
    added = {
        "hv_file": np.full(len(tagged.sources), chunk.file, dtype=object),
        "hv_row": np.array(chunk.numbers, dtype=np.int64)[tagged.sources],
        **tagged.columns,
    }
    blocks = []
    size = _block_rows(chunk, tagged)
    for start in range(0, len(tagged.sources) or 1, size):
        rows = slice(start, start + size)
        some = {column.name: added[column.name][rows] for column in columns}
        block = Block(chunk, tagged.sources[rows], names, columns, some)
        blocks.append(zstd.compress(writer.encode(block), options=PACKING))
    rejects = "".join(to_json({"file": chunk.file, **r._asdict()}) + "\n" for r in chunk.rejects)
    counts = {**tagged.counts, "rejected": len(chunk.rejects)}
    storable = [utf8(name).decode() for name in names]
    return Part(storable, chunk.format, chunk.unquoted, blocks, utf8(rejects), counts)


def _block_rows(chunk: Chunk, tagged: Tagged) -> int:
    if len(tagged.sources) == len(chunk.carried):
        return BLOCK_ROWS
    widest = max(len(to_json(fields)) for fields in chunk.carried)
    return min(BLOCK_ROWS, 1 + BLOCK_CHARACTERS // widest)
