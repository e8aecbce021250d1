"""Rows of cells, and the measures by which a table's layout is judged."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hvtag.reading.rows import MAX_ROW_CHARACTERS

Cells = list[str]

SAMPLE_ROWS = 500

# The default stops at a cell of 131,072 characters. The reader keeps its own bound.
csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARACTERS))


def cell_reader(
    lines: Iterable[str], separator: str, quoted: bool, strict: bool
) -> Iterator[Cells]:
    return csv.reader(
        lines,
        delimiter=separator or "\0",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
    )


def sample(head: str, separator: str, quoted: bool, most: int | None = SAMPLE_ROWS) -> list[Cells]:
    rows = cell_reader(io.StringIO(head, newline=""), separator, quoted, strict=False)
    return list(islice((row for row in rows if not is_blank(row)), most))


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def extent(row: Cells) -> int:
    """The row's width without its empty last cells."""
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def column(rows: list[Cells], place: int) -> list[str]:
    """The cells at one place that are not empty."""
    return [row[place] for row in rows if place < len(row) and row[place].strip()]


def usual(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def regularity(rows: list[Cells]) -> float:
    """The share of rows that have the usual number of cells."""
    width = usual(map(len, rows))
    return sum(len(row) == width for row in rows) / max(1, len(rows))
