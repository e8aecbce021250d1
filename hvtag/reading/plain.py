"""Read a plain-text file as one document."""

from hvtag.errors import InputError
from hvtag.reading.rows import MAX_ROW_CHARACTERS, Row, Table, too_long
from hvtag.reading.stream import Previewed, encoding_fault, read_lines


def read_plain(stream: Previewed, encoding: str) -> Table:
    lines = []
    size = 0
    for number, line in enumerate(read_lines(stream, encoding, newline=""), start=1):
        if fault := encoding_fault(line, encoding):
            raise InputError(f"line {number} is {fault}")
        if "\0" in line:
            raise InputError("it is not text; hvtag reads JSONL, CSV, TSV, Parquet and plain text")
        lines.append(line)
        size += len(line)
        if size > MAX_ROW_CHARACTERS:
            raise too_long("the document")
    return Table("text", iter([Row({"text": "".join(lines)}, size)]), ["text"], encoding)
