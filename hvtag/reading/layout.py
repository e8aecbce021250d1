"""Work out from its first lines how a CSV or TSV file is laid out."""

import re
from dataclasses import dataclass

from hvtag.options import Options
from hvtag.reading.cells import Cells, regularity, sample, usual
from hvtag.reading.header import find_header, named_header

SEPARATORS = ",;\t|"
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
# Such as GB_2020-01-07.u1, and unlike the "12." that numbers a paragraph.
IDENTIFIER = re.compile(r"(?=\S*\d)\S*\w")


@dataclass(frozen=True)
class Layout:
    separator: str  # empty for one column whose commas are text
    quoted: bool
    backslashes: bool  # a quotation mark inside a cell is escaped, not doubled
    skip: int  # non-empty rows before the data: titles, and the header
    names: list[str]


def find_layout(head: str, usual_separator: str, options: Options) -> Layout:
    hint = EXCEL_HINT.match(head)
    separator = hint[1] if hint else _separator(head, usual_separator, options)
    backslashes = options.quoted is not False and _escapes_with_backslash(head, separator)
    head = undo_backslashes(head) if backslashes else head
    quoted = options.quoted
    if quoted is None:
        quoted = (separator or usual_separator) != "\t" or _tsv_is_quoted(head)
    hints = 1 if hint else 0
    rows = sample(head, separator, quoted)[hints:]
    skip, names = find_header(rows, options) if rows else (0, [])
    return Layout(separator, quoted, backslashes and quoted, hints + skip, names)


def looks_like_tsv(head: str, options: Options) -> bool:
    """Spreadsheets and ParlaMint save tables as `.txt`; prose uses tabs to indent and number."""
    if "\t" not in head:
        return False
    rows = sample(head, "\t", _tsv_is_quoted(head))
    width = usual(map(len, rows))
    if len(rows) < 2 or width < 2:
        return False
    if named_header([row for row in rows if len(row) > 1], options) is not None:
        return True
    has_ids = all(IDENTIFIER.fullmatch(row[0]) for row in rows[1:])
    return regularity(rows) > 0.95 and (has_ids or (width > 2 and all(rows[0][1:])))


def looks_like_csv(head: str, options: Options) -> bool:
    """Without a file name to go by, only a header that names the text makes a table."""
    first_rows = (sample(head, separator, True, most=1) for separator in SEPARATORS)
    return any(named_header(rows, options) is not None for rows in first_rows)


def _separator(head: str, usual_separator: str, options: Options) -> str:
    def merit(separator: str, quoted: bool) -> tuple[bool, bool, float, bool]:
        rows = sample(head, separator, quoted)
        header = named_header(rows, options)
        splits = _is_table(rows) if header is None else len(rows[header]) > 1
        return header is not None, splits, regularity(rows[header:]), separator == usual_separator

    merits = {separator: merit(separator, True) for separator in SEPARATORS}
    merits["\t"] = max(merits["\t"], merit("\t", False))
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][1] else ""


def _is_table(rows: list[Cells]) -> bool:
    """Rather than one column of prose, cut at its own commas: a space follows those."""
    later_cells = [cell for row in rows for cell in row[1:]]
    is_spaced = 2 * sum(cell.startswith(" ") for cell in later_cells) >= len(later_cells)
    return usual(map(len, rows)) > 1 and (
        not is_spaced or (regularity(rows) == 1 and len(rows) > 2)
    )


def _tsv_is_quoted(head: str) -> bool:
    """TSV has no quoting, unless the file shows the marks of R, pandas or a spreadsheet."""
    cells, broken = _quoted_cells(head, "\t")
    if broken or not cells:
        return False
    bare = sample(head, "\t", quoted=False, most=None)
    if any(re.search("[\t\r\n]", cell) for cell in cells):
        # Two rows' quotation marks can pair up by chance, but then every line is a full row.
        parsed = sample(head, "\t", quoted=True, most=None)
        is_one_column = all(len(row) == 1 for row in parsed)
        if len(parsed) > 1 and (is_one_column or regularity(parsed) > regularity(bare)):
            return True
    # Wholly quoted cells alone could be quotations; doubled marks or quoted names could not.
    closed = [cell[1:-1] for cell in cells if cell.endswith('"')]
    return any('""' in cell for cell in closed) or (
        bool(closed) and all('"' in cell for cell in bare[0])
    )


def _escapes_with_backslash(head: str, separator: str) -> bool:
    """R's write.table and MySQL write a quotation mark inside a cell as \\" and not as ""."""
    if '\\"' not in head:
        return False
    return _quoted_cells(undo_backslashes(head), separator)[1] < _quoted_cells(head, separator)[1]


def _quoted_cells(head: str, separator: str) -> tuple[list[str], int]:
    """The well-quoted cells, and how many others open with a quotation mark."""
    inside = rf"[^{re.escape(separator)}\r\n]"
    # The last form is a cell that the end of the head has cut off.
    whole = rf'"(?:[^"]++|"")*+(?:"(?!{inside})|\Z)'
    found = re.findall(rf'(?<!{inside})(?:({whole})|")', head)
    return [cell for cell in found if cell], found.count("")


def undo_backslashes(text: str) -> str:
    return text.replace('\\"', '""')
