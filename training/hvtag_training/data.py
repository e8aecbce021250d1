"""Labelled sentences, and the reader of the values corpus's format."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from hvtag.errors import InputError
from hvtag.taxonomy import CATEGORIES, PRESENCE, VALUES, constrained

SPLITS = ("train", "validation", "test")
DIRECTIONS = ("attained", "constrained", "unclear")


@dataclass(frozen=True)
class Labelled:
    """A `text` column and one Boolean column per model output, null where it is unknown."""

    table: pl.DataFrame

    @property
    def texts(self) -> list[str]:
        return self.table["text"].to_list()

    def targets(self, outputs: Sequence[str]) -> np.ndarray:
        """[sentences, outputs] of 0 and 1, with NaN where unknown."""
        return self.table.select(pl.col(outputs).cast(pl.Float32)).to_numpy(writable=True)

    def digest(self) -> str:
        return hashlib.sha256(self.table.write_csv().encode()).hexdigest()


def read_split(folder: Path, split: str) -> Labelled:
    path = next(iter(sorted(folder.glob(f"{split}.jsonl*"))), None)
    if path is None:
        raise InputError(f"{folder} has no {split}.jsonl or {split}.jsonl.gz")
    schema = pl.Schema({"text": pl.String(), **dict.fromkeys(DIRECTIONS, pl.List(pl.String))})
    try:
        rows = pl.read_ndjson(path, schema=schema)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: {error}") from error
    if rows.is_empty() or rows["text"].has_nulls():
        raise InputError(f"{path} needs at least one row, and a 'text' in every row")
    # The corpus and the literature write "Self-direction: thought"; columns cannot.
    column_name = pl.element().str.to_lowercase().str.replace_all("[^a-z]+", "_")
    rows = rows.with_columns(pl.col(DIRECTIONS).fill_null([]).list.eval(column_name))
    rows = rows.with_columns(named=pl.concat_list(DIRECTIONS))
    if unknown := {name for names in rows["named"].to_list() for name in names} - set(VALUES):
        raise InputError(f"{path} names unknown values: {', '.join(sorted(unknown))}")
    return Labelled(_one_column_per_output(rows))


def _one_column_per_output(rows: pl.DataFrame) -> pl.DataFrame:
    def has(column: str, value: str) -> pl.Expr:
        return pl.col(column).list.contains(value)

    def direction(value: str) -> pl.Expr:
        is_constrained = has("constrained", value)
        return pl.when(is_constrained != has("attained", value)).then(is_constrained)

    groups = {PRESENCE: VALUES, **CATEGORIES}
    return rows.select(
        "text",
        *(has("named", value).alias(value) for value in VALUES),
        *(direction(value).alias(constrained(value)) for value in VALUES),
    ).with_columns(pl.any_horizontal(members).alias(name) for name, members in groups.items())
