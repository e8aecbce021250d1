"""Read a table row by row, however a person or a spreadsheet saved it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from hvtag.errors import InputError
from hvtag.options import Options
from hvtag.reading.cells import SAMPLE_ROWS, is_blank
from hvtag.reading.header import find_header
from hvtag.reading.rows import Row, Table
from hvtag.reading.selection import loosely
from hvtag.reading.source import Source, open_source

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# As spreadsheets, R, Stata and ParlaMint spell "nothing here".
MISSING = ("", "-", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "n.d.")


@contextmanager
def open_table(path: Path, landmark: str) -> Iterator[Table]:
    """`landmark` is a column that the table must have, by which its header is found."""
    options = Options(text=(landmark,), header=True)
    try:
        if path.suffix.lower() in WORKBOOKS:
            yield _read_workbook(path, options)
        else:
            with open_source(Source(path.name, path), options) as opened:
                yield opened.table
    except (InputError, CalamineError, EOFError) as error:
        raise InputError(f"{path}: {error}") from error


def _read_workbook(path: Path, options: Options) -> Table:
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    tabs = {}
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        spelt = (list(map(_spell, row)) for row in cells)
        rows = [row for row in spelt if not is_blank(row)]
        if any(options.text[0] in map(loosely, row) for row in rows[:SAMPLE_ROWS]):
            tabs[name] = rows
    if not tabs:
        raise InputError(f"no tab has the column {options.text[0]!r}")
    if len(tabs) > 1:
        raise InputError(f"its tabs {' and '.join(tabs)} are alike; save each as its own file")
    (rows,) = tabs.values()
    skip, names = find_header(rows[:SAMPLE_ROWS], options)
    fields = (dict(zip(names, row, strict=False)) for row in rows[skip:])
    return Table("workbook", (Row(each, len(str(each))) for each in fields), names)


def _spell(cell: Any) -> str:
    """A spreadsheet holds every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
