"""What every reader gives, and the limits that all of them keep."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hvtag.errors import InputError
from hvtag.fields import Fields

MAX_ROW_CHARACTERS = 32 * 2**20
MAX_NESTING = 100


class Row(NamedTuple):
    fields: Fields
    size: int  # about how many characters it holds
    typed: tuple[Any, int] | None = None  # from Parquet: its Arrow batch, and its index there


class Reject(NamedTuple):
    """A line that could not be parsed."""

    line: int
    reason: str
    content: str


@dataclass(frozen=True)
class Table:
    """An input, ready to be read once."""

    format: str
    rows: Iterator[Row | Reject]
    header: list[str] = field(default_factory=list)  # empty where each row names its own fields
    encoding: str | None = None
    unquoted: bool = False  # a TSV in which a quotation mark is an ordinary character
    schema: Any = None  # Parquet's Arrow schema
    row_count: int = 0  # known only for Parquet

    def whole_rows(self) -> Iterator[Fields]:
        """For a job in which a row left out would shift a figure unnoticed."""
        for row in self.rows:
            if isinstance(row, Reject):
                raise InputError(f"line {row.line}: {row.reason}")
            yield row.fields


def too_long(where: str, hint: str = "") -> InputError:
    return InputError(f"{where} is over the limit of {MAX_ROW_CHARACTERS:,} characters a row{hint}")
