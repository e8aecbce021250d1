"""Read CSV and TSV. Every cell is text."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice

from hvtag.reading.cells import cell_reader, is_blank
from hvtag.reading.layout import Layout, undo_backslashes
from hvtag.reading.rows import MAX_ROW_CHARACTERS, Reject, Row, Table, too_long
from hvtag.reading.stream import Previewed, encoding_fault, read_lines


class _Feed:
    """Hands lines to `csv.reader`, and takes back those that an unclosed quote swallowed."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._returned: deque[str] = deque()
        self._size = 0
        self.taken: list[str] = []
        self.first_line = 1

    def __iter__(self) -> _Feed:
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        self._size += len(line)
        if self._size > MAX_ROW_CHARACTERS:
            raise too_long(f"the row at line {self.first_line}", "; is a quotation mark unclosed?")
        return line

    def keep_first_line_only(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]

    def end_row(self) -> tuple[int, str]:
        """The row's first line number, and its text."""
        row = self.first_line, "".join(self.taken).rstrip("\r\n")
        self.first_line += len(self.taken)
        self.taken, self._size = [], 0
        return row


def read_delimited(stream: Previewed, format: str, encoding: str, layout: Layout) -> Table:
    records = _records(_Feed(read_lines(stream, encoding, newline="")), layout)
    rows = (_row(*record, layout, encoding) for record in islice(records, layout.skip, None))
    return Table(format, rows, layout.names, encoding, unquoted=not layout.quoted)


def _records(feed: _Feed, layout: Layout) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each non-empty row's line number, text and cells; no cells if its quotes are broken."""
    lines = map(undo_backslashes, feed) if layout.backslashes else feed
    reader = cell_reader(lines, layout.separator, layout.quoted, strict=True)
    while True:
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
            feed.keep_first_line_only()
        line, content = feed.end_row()
        if cells is None or not is_blank(cells):
            yield line, content, cells


def _row(
    line: int, content: str, cells: list[str] | None, layout: Layout, encoding: str
) -> Row | Reject:
    width = len(layout.names)
    if fault := encoding_fault(content, encoding):
        return Reject(line, fault, content)
    if cells is None:
        return Reject(line, "a quotation mark is unclosed, or is not doubled", content)
    # Some programs leave out empty cells at the end of a row; a lone cell is a stray line.
    if not is_blank(cells[width:]) or len(cells) == 1 < width:
        return Reject(line, f"{len(cells)} cells where the header has {width}", content)
    cells = cells[:width] + [""] * (width - len(cells))
    return Row(dict(zip(layout.names, cells, strict=True)), len(content))
