"""Write CSV and TSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any

from hvtag.columns import Column
from hvtag.errors import InputError
from hvtag.fields import names_in, to_json, to_text, utf8
from hvtag.formats import DELIMITERS
from hvtag.writing.parts import Block, Part, Parts

# What a spreadsheet would run. A signed number is only a number.
FORMULA = re.compile(r"(?![+-][\d.,]*\d\Z)(?:[\t\r]|\s*[=+\-@])")
NO_BREAKS = str.maketrans("\t\r\n", "   ")


@dataclass
class DelimitedWriter:
    separator: str
    columns: Sequence[Column]
    _header: list[str] | None = None  # the carried columns, once they are written
    _unquoted: bool = False  # a TSV that came without quoting goes out without it

    def encode(self, block: Block) -> bytes:
        """A JSON list of rows of cells, since the file's full set of columns is not yet known."""
        carried = (_spelt(map(row.get, block.names), block.chunk.format) for row in block.carried())
        added = [_added_cells(column, block.added_values(column)) for column in block.columns]
        return utf8(to_json([[*own, *ours] for own, *ours in zip(carried, *added, strict=True)]))

    def join(self, parts: Parts, file: IO[bytes]) -> None:
        header = names_in(map(_headings, parts()))
        self._begin(header, all(part.unquoted for part in parts()), file)
        for part in parts():
            self.append(part, file)

    def append(self, part: Part, file: IO[bytes]) -> None:
        headings = _headings(part)
        if self._header is None:
            self._begin(headings, part.unquoted, file)
        for content in part.contents():
            rows = _widened(json.loads(content), headings, self._header or [])
            file.write(self._lines(rows, self._unquoted and part.unquoted))

    def _begin(self, header: list[str], unquoted: bool, file: IO[bytes]) -> None:
        self._header, self._unquoted = header, unquoted
        names = [*header, *(column.name for column in self.columns)]
        file.write(self._lines([names], unquoted))

    def _lines(self, rows: Iterable[list[Any]], unquoted: bool) -> bytes:
        if unquoted and self.separator == "\t":
            cells = ([to_text(cell).translate(NO_BREAKS) for cell in row] for row in rows)
            return utf8("".join("\t".join(row) + "\n" for row in cells))
        text = io.StringIO()
        # CRLF is the standard's line end, and makes the csv module quote a lone CR or LF.
        csv.writer(text, delimiter=self.separator, lineterminator="\r\n").writerows(rows)
        return utf8(text.getvalue())


def _spelt(values: Iterable[Any], source_format: str) -> Iterable[str]:
    """A cell that was already a cell comes out as it went in."""
    return values if source_format in DELIMITERS else map(inert, values)


def _headings(part: Part) -> list[str]:
    return list(_spelt(part.carried, part.source_format))


def _widened(rows: list[list[Any]], names: list[str], header: list[str]) -> list[list[Any]]:
    """Give rows whose carried columns are `names` those of `header`."""
    if names == header:
        return rows
    if late := set(names) - set(header):
        raise InputError(
            f"the column {min(late)!r} appears after the header was written; "
            "write to a file, or name the columns with --keep"
        )
    places = {name: place for place, name in enumerate(names)}
    return [
        [row[places[name]] if name in places else "" for name in header] + row[len(names) :]
        for row in rows
    ]


def _added_cells(column: Column, values: list[Any]) -> list[Any]:
    if column.kind == "names":
        return [", ".join(names or ()) for names in values]
    return [inert(value) for value in values] if column.kind == "text" else values


def inert(value: Any) -> str:
    """Spell a value, with the apostrophe that makes a spreadsheet take a formula for text."""
    text = to_text(value)
    return f"'{text}" if isinstance(value, str) and FORMULA.match(text) else text
