"""Cut an input into chunks, the unit of work. Their bounds depend on the input alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from hvtag.errors import InputError
from hvtag.fields import Fields
from hvtag.options import Options
from hvtag.reading.rows import Reject, Row, Table
from hvtag.reading.selection import Selection, has_text, select

# About 700 sentences: enough to fill batches, and only seconds to repeat after a kill.
CHUNK_TEXT = 100_000
CHUNK_ROWS = 2_000
CHUNK_SIZE = 2 * 2**20
# How far to look for the text column, in rows and characters.
SAMPLE_ROWS = 200
MOST_SAMPLE_ROWS = 10_000
MOST_SAMPLE_SIZE = 16 * 2**20
# A file fails when its unparsable lines exceed both.
TOLERATED_REJECTS = 100
TOLERATED_REJECT_SHARE = 0.01


@dataclass
class Chunk:
    file: str
    format: str
    header: list[str]  # the carried columns that every row has
    unquoted: bool
    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    carried: list[Fields] = field(default_factory=list)
    typed: Any = None  # from Parquet: the same rows as an Arrow table
    rejects: list[Reject] = field(default_factory=list)
    text_size: int = 0
    size: int = 0

    def header_only(self) -> Chunk:
        typed = None if self.typed is None else self.typed.slice(0, 0)
        return Chunk(self.file, self.format, self.header, self.unquoted, typed=typed)


def is_full(rows: int, text_size: int, size: int) -> bool:
    return rows >= CHUNK_ROWS or text_size >= CHUNK_TEXT or size >= CHUNK_SIZE


class Chunker:
    """Iterate over it once. Even an input without rows gives one chunk, for its header."""

    def __init__(self, name: str, table: Table, options: Options) -> None:
        self._name = name
        self._table = table
        self._sample = _take_sample(table, options)
        rows = [row.fields for row in self._sample if isinstance(row, Row)]
        if self._sample and not rows:
            first = next(row for row in self._sample if isinstance(row, Reject))
            raise InputError(f"no line can be parsed. Line {first.line}: {first.reason}")
        self.selection: Selection = select(name, table.header, rows, options)
        self.rows_read = 0

    def __iter__(self) -> Iterator[Chunk]:
        first_reject = None
        rejects = 0
        for rows in self._runs_of_rows():
            chunk = self._chunk(rows)
            first_reject = first_reject or next(iter(chunk.rejects), None)
            rejects += len(chunk.rejects)
            yield chunk
        tolerated = max(TOLERATED_REJECTS, TOLERATED_REJECT_SHARE * self.rows_read)
        if first_reject and rejects > tolerated:
            raise InputError(
                f"{rejects:,} of {self.rows_read:,} lines cannot be parsed. "
                f"Line {first_reject.line}: {first_reject.reason}"
            )

    def _runs_of_rows(self) -> Iterator[list[tuple[int, Row | Reject, str]]]:
        run: list[tuple[int, Row | Reject, str]] = []
        text_size = size = 0
        sample, self._sample = self._sample, []
        for row in chain(sample, self._table.rows):
            if is_full(len(run), text_size, size):
                yield run
                run, text_size, size = [], 0, 0
            self.rows_read += 1
            text = self.selection.text_of(row.fields) if isinstance(row, Row) else ""
            run.append((self.rows_read, row, text))
            text_size += len(text)
            size += _size(row)
        yield run

    def _chunk(self, run: list[tuple[int, Row | Reject, str]]) -> Chunk:
        header = list(self.selection.carried(dict.fromkeys(self._table.header)))
        chunk = Chunk(self._name, self._table.format, header, self._table.unquoted)
        places = []
        for number, row, text in run:
            chunk.size += _size(row)
            if isinstance(row, Reject):
                chunk.rejects.append(row)
                continue
            chunk.numbers.append(number)
            chunk.texts.append(text)
            chunk.carried.append(self.selection.carried(row.fields))
            chunk.text_size += len(text)
            if row.typed:
                places.append(row.typed)
        if self._table.schema is not None:
            from hvtag.reading.parquet import gather

            chunk.typed = gather(places, self._table.schema).select(header)
        return chunk


def _take_sample(table: Table, options: Options) -> list[Row | Reject]:
    """The first rows, and more of them while an optional text field has not appeared."""
    sample: list[Row | Reject] = []
    size = 0
    found = False
    for row in table.rows:
        sample.append(row)
        size += _size(row)
        found = found or (
            isinstance(row, Row) and (bool(table.header) or has_text(row.fields, options))
        )
        if len(sample) >= (SAMPLE_ROWS if found else MOST_SAMPLE_ROWS) or size >= MOST_SAMPLE_SIZE:
            break
    return sample


def _size(row: Row | Reject) -> int:
    return row.size if isinstance(row, Row) else len(row.content)
