"""Find a table's header among its first rows, or find that it has none."""

import re
from collections import Counter

from hvtag.errors import InputError
from hvtag.options import Options
from hvtag.reading.cells import Cells, column, extent, usual
from hvtag.reading.selection import is_prose, loosely, text_names

MOST_TITLE_ROWS = 30


def find_header(rows: list[Cells], options: Options) -> tuple[int, list[str]]:
    """How many rows come before the data, and the columns' names."""
    start, has_header = named_header(rows, options), options.header
    if start is None or has_header is False:
        full = usual(map(extent, rows))
        start = next(index for index, row in enumerate(rows) if extent(row) >= full)
        if has_header is None:
            has_header = _is_header(rows[start], rows[start + 1 :])
    if has_header is False:
        # Only a row of fewer cells is a title here: one with empty cells may be data.
        width = usual(map(len, rows))
        start = next(index for index, row in enumerate(rows) if len(row) >= min(2, width))
        return start, [f"column_{number + 1}" for number in range(width)]
    # An unnamed last column counts only if something is in it.
    width = max(map(extent, rows[start:]))
    if width == len(rows[start]) + 1 and _has_row_names(rows[start + 1 :], width):
        return start + 1, _distinct(["", *rows[start]])
    return start + 1, _distinct(rows[start][:width])


def named_header(rows: list[Cells], options: Options) -> int | None:
    """The row that names the text column, if there is one."""
    wanted = text_names(options)

    def heads_column(index: int, place: int) -> bool:
        # Lower down, "Article" or "speech" may be a cell of data, so the rows above must be titles.
        above, below = rows[:index], rows[index + 1 :]
        return all(extent(row) < extent(rows[index]) for row in above) or (
            is_prose(column(below, place)) and not is_prose(column(above, place))
        )

    named = [
        index
        for index, row in enumerate(rows[:MOST_TITLE_ROWS])
        if any(loosely(cell) in wanted and heads_column(index, n) for n, cell in enumerate(row))
    ]
    return max(named, key=lambda index: extent(rows[index]), default=None)


def _is_header(first: Cells, body: list[Cells]) -> bool:
    """Compare the first row with the rest: names differ from what they name."""
    like_names = like_data = has_prose = False
    for place, cell in enumerate(first):
        below = column(body, place)
        numbered = bool(below) and all(re.search(r"\d", each) for each in below)
        if is_prose([cell]):
            # Without a full stop it could be a headline, or a survey's question.
            has_prose = True
            like_data |= len(cell) > 200 or cell.rstrip()[-1] in '.!"”'
        elif re.search(r"\d", cell):
            like_data |= numbered and _shape(cell) in map(_shape, below)
        elif cell.endswith((".", "!")) and is_prose(below):
            like_data = True
        elif cell.strip():
            like_names |= numbered or is_prose(below)
    if like_names == like_data and (like_data or has_prose):
        shown = ", ".join(cell[:30] for cell in first[:5])
        raise InputError(f"is its first row ({shown}) a header? Say --header or --no-header")
    return not like_data


def _has_row_names(body: list[Cells], width: int) -> bool:
    """R's write.table numbers the rows in a first column that its header leaves out."""
    numbers = {row[0] for row in body if len(row) == width and row[0].isdigit()}
    # Ids beside one comma too many would look the same, if there were but a row or two.
    return len(numbers) == len(body) > 2


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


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
