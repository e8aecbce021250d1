"""Work out from its first lines how a CSV or TSV file is laid out."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hvtag.errors import InputError
from hvtag.options import Options
from hvtag.reading.rows import MAX_ROW_CHARACTERS
from hvtag.reading.selection import TEXT_NAMES, is_prose, loosely

SEPARATORS = ",;\t|"
SAMPLE_ROWS = 500
MOST_TITLE_ROWS = 30
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
LIST_MARK = re.compile(r"\s*(\(?\w{1,3}[.)]|\W)?\s*")

# The default stops at a cell of 131,072 characters. The reader keeps its own bound.
csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARACTERS))

Cells = list[str]


@dataclass(frozen=True)
class Layout:
    separator: str  # empty for one column whose commas are text
    quoted: bool
    skip: int  # non-empty rows before the data: titles, and the header
    names: list[str]


def find_layout(head: str, usual_separator: str, options: Options) -> Layout:
    wanted = {loosely(name) for name in (*options.text, *TEXT_NAMES)}
    hint = EXCEL_HINT.match(head)
    separator = hint[1] if hint else _separator(head, usual_separator, wanted)
    quoted = options.quoted
    if quoted is None:
        quoted = (separator or usual_separator) != "\t" or _tsv_is_quoted(head)
    rows = _sample(head, separator, quoted)
    if not rows:
        return Layout(separator, quoted, 0, [])

    named = _named_header(rows, wanted) if options.header is not False else None
    start = named if named is not None else _first_full_row(rows, bool(hint))
    first, body = rows[start], rows[start + 1 :]
    has_header = options.header
    if has_header is None:
        has_header = named is not None or _is_header(first, body)
    # An unnamed last column counts only if something is in it.
    width = min(len(first), max(_extent(row) for row in rows[start:]))
    if not has_header:
        return Layout(separator, quoted, start, [f"column_{n + 1}" for n in range(len(first))])
    return Layout(separator, quoted, start + 1, _distinct(first[:width]))


def looks_like_tsv(head: str) -> bool:
    """Spreadsheets and ParlaMint save tables as `.txt`; prose uses tabs to indent and number."""
    rows = _sample(head, "\t", _tsv_is_quoted(head))
    if len(rows) < 2 or _usual_width(rows) < 2:
        return False
    if _named_header([row for row in rows if len(row) > 1], set(TEXT_NAMES)) is not None:
        return True
    return _regularity(rows) > 0.95 and not all(LIST_MARK.fullmatch(row[0]) for row in rows)


def looks_like_csv(head: str, options: Options) -> bool:
    """Without a file name to go by, only a header that names the text makes a table."""
    wanted = {loosely(name) for name in (*options.text, *TEXT_NAMES)}
    return any(
        _named_header(_sample(head, separator, True)[:1], wanted) is not None
        for separator in SEPARATORS
    )


def cell_reader(
    lines: Iterable[str], separator: str, quoted: bool, strict: bool
) -> Iterator[Cells]:
    return csv.reader(
        lines,
        delimiter=separator or "\0",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
    )


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def _sample(head: str, separator: str, quoted: bool) -> list[Cells]:
    rows = cell_reader(io.StringIO(head, newline=""), separator, quoted, strict=False)
    return list(islice((row for row in rows if not is_blank(row)), SAMPLE_ROWS))


def _separator(head: str, usual: str, wanted: set[str]) -> str:
    def merit(separator: str) -> tuple[bool, bool, float, bool]:
        rows = _sample(head, separator, separator != "\t" or _tsv_is_quoted(head))
        header = _named_header(rows, wanted)
        if header is not None:
            return True, len(rows[header]) > 1, _regularity(rows[header:]), separator == usual
        splits = _usual_width(rows) > 1
        return False, splits, _regularity(rows) if splits else 0, separator == usual

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][1] else ""


def _tsv_is_quoted(head: str) -> bool:
    """TSV has no quoting, unless the file shows the marks of R, pandas or a spreadsheet."""
    bare, parsed = _sample(head, "\t", False), _sample(head, "\t", True)
    if _regularity(bare) != _regularity(parsed) and len(bare) != len(parsed):
        return _regularity(parsed) > _regularity(bare)
    if len(bare) == len(parsed) and _regularity(parsed) > _regularity(bare):
        return True
    marked = [cell for row in bare for cell in row if '"' in cell]
    if not marked or not all(QUOTED_CELL.fullmatch(cell) for cell in marked):
        return False
    # Wholly quoted cells alone could be quotations; doubled marks or quoted names could not.
    return any('""' in cell for cell in marked) or all('"' in cell for cell in bare[0])


def _named_header(rows: list[Cells], wanted: set[str]) -> int | None:
    named = [
        index
        for index, row in enumerate(rows[:MOST_TITLE_ROWS])
        if any(loosely(cell) in wanted for cell in row)
    ]
    # Lower down, "Article" or "speech" is a cell of data, unless all above it are titles.
    return next((i for i in named if all(_extent(r) < _extent(rows[i]) for r in rows[:i])), None)


def _first_full_row(rows: list[Cells], after_hint: bool) -> int:
    rows = rows[after_hint:]
    extents = Counter(_extent(row) for row in rows)
    usual = max(extents, key=lambda extent: (extents[extent], extent), default=0)
    titles = next((index for index, row in enumerate(rows) if _extent(row) >= usual), 0)
    return titles + (after_hint and bool(rows))


def _is_header(first: Cells, body: list[Cells]) -> bool:
    """Compare the first row with the rest: names differ from what they name."""
    like_names = like_data = False
    for place, cell in enumerate(first):
        below = [row[place] for row in body if place < len(row) and row[place].strip()]
        numbered = bool(below) and all(re.search(r"\d", each) for each in below)
        if is_prose([cell]):
            like_data |= len(cell) > 200 or cell.rstrip()[-1] in '.!"”'
        elif re.search(r"\d", cell):
            like_data |= numbered and _shape(cell) in map(_shape, below)
        elif cell.strip():
            like_names |= numbered or (is_prose(below) and not cell.endswith((".", "!", "?")))
    if like_names and like_data:
        shown = ", ".join(cell[:30] for cell in first[:5])
        raise InputError(f"is its first row ({shown}) a header? Say --header or --no-header")
    return not like_data


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _extent(row: Cells) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _usual_width(rows: list[Cells]) -> int:
    widths = Counter(len(row) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: list[Cells]) -> float:
    width = _usual_width(rows)
    return sum(len(row) == width for row in rows) / max(1, len(rows))


def _distinct(names: Cells) -> Cells:
    taken = set(names)
    result: dict[str, None] = {}
    copies = Counter[str]()
    for name in names:
        distinct = name
        while distinct in result or (distinct != name and distinct in taken):
            copies[name] += 1
            distinct = f"{name}_{copies[name] + 1}"
        result[distinct] = None
    return list(result)
