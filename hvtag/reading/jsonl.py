"""Read one JSON object a line."""

import json
from collections.abc import Iterator
from typing import Any

from hvtag.fields import from_json
from hvtag.options import Options
from hvtag.reading.rows import MAX_NESTING, Reject, Row, Table
from hvtag.reading.stream import Previewed, encoding_fault, read_lines

TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


def read_jsonl(stream: Previewed, options: Options) -> Table:
    encoding = options.encoding or json.detect_encoding(stream.head)
    # A head without any line end is the start of one long line, not a sign of CR line ends.
    newline = "\r" if b"\r" in stream.head and b"\n" not in stream.head else "\n"

    def rows() -> Iterator[Row | Reject]:
        for number, line in enumerate(read_lines(stream, encoding, newline), start=1):
            if line.strip():
                try:
                    yield Row(_parse(line, encoding), len(line))
                except ValueError as error:
                    yield Reject(number, str(error), line.rstrip("\r\n"))

    return Table("jsonl", rows(), encoding=encoding)


def _parse(line: str, encoding: str) -> dict[str, Any]:
    if fault := encoding_fault(line, encoding):
        raise ValueError(fault)
    if line.lstrip().startswith("["):
        raise ValueError("a JSON array; `jq -c '.[]'` turns an array into one object a line")
    try:
        value = from_json(line)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError as error:
        reason = str(error).partition(": line ")[0]
        raise ValueError(f"not one JSON object ({reason})") from None
    if not isinstance(value, dict):
        raise ValueError("not one JSON object")
    if line.count("{") + line.count("[") > MAX_NESTING and _depth(value) > MAX_NESTING:
        raise ValueError(TOO_DEEP)
    return value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level:
        depth += 1
        members = (m for each in level for m in (each.values() if isinstance(each, dict) else each))
        level = [member for member in members if isinstance(member, dict | list)]
    return depth
