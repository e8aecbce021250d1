"""Read chosen columns of an annotated file in batches, quickly if it is as hvtag wrote it."""

import csv
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from hvtag.errors import InputError
from hvtag.fields import Fields, from_json, look_up, to_text, utf8
from hvtag.findings.saved import MISSING, open_table
from hvtag.formats import DELIMITERS, decompressed
from hvtag.reading.rows import Table

BLOCK_BYTES = 4 * 2**20  # larger ones are slower, since their memory is not reused
BLOCKS_AT_ONCE = 3
BATCH_BYTES = 8 * 2**20
CAREFUL_ROWS = 2_000
MOST_PARQUET_ROWS = 16_384
LANDMARK = "hv_status"
NOT_AS_WRITTEN = (pl.exceptions.PolarsError, pa.ArrowException, EOFError, ValueError)

# Counts are floats, as pandas writes a column of whole numbers that has gaps.
SCORE, COUNT = pl.Float32, pl.Float64
Schema = Mapping[str, Any]  # pl.String, SCORE or COUNT, by the name that the file has


def read_batches(path: Path, schema: Schema, status: str) -> Iterator[pl.DataFrame]:
    """The next batch is read while the caller works on this one."""
    batches = _batches(path, schema)

    def gather() -> list[pl.DataFrame]:
        some, size = [], 0.0
        while size < BATCH_BYTES and (batch := next(batches, None)) is not None:
            some.append(batch)
            size += batch.estimated_size()
        return some

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(gather)
        while some := coming.result():
            coming = reader.submit(gather)
            yield pl.concat(some, rechunk=True).filter(pl.col(status).str.contains(r"\S"))


def _batches(path: Path, schema: Schema) -> Iterator[pl.DataFrame]:
    """Where the quick reader stumbles, the careful one goes on from the same row."""
    rows_read = 0
    with open_table(path, LANDMARK) as table:
        with suppress(*NOT_AS_WRITTEN):
            for batch in _quick_batches(path, table, schema):
                rows_read += len(batch)
                yield batch
            pa.default_memory_pool().release_unused()
            return
        rows = islice(table.whole_rows(), rows_read, None)
        while some := list(islice(rows, CAREFUL_ROWS)):
            yield _frame(some, schema)


def _quick_batches(path: Path, table: Table, schema: Schema) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:
        if table.format == "parquet":
            yield from _parquet(file, schema, table.header)
        elif table.format == "jsonl" and table.encoding == "utf-8":
            yield from _jsonl(decompressed(file), schema)
        elif table.format in DELIMITERS:
            yield from _delimited(decompressed(file), schema, table)
        else:
            raise pa.ArrowInvalid("no quick reader")


def _jsonl(file: Any, schema: Schema) -> Iterator[pl.DataFrame]:
    # A dotted name is a field of that name or, failing that, a nested one.
    dotted = {name: name.split(".") for name in schema if "." in name}
    nested: dict[str, Any] = {}
    for *parents, leaf in dotted.values():
        level = nested
        for key in parents:
            level = level.setdefault(key, {})
        level[leaf] = pl.String
    wanted = {**schema, **{name: _struct(fields) for name, fields in nested.items()}}
    flattened = [pl.coalesce(name, _field(keys)) for name, keys in dotted.items()]

    def parse(block: bytes) -> pl.DataFrame:
        try:
            batch = pl.read_ndjson(block, schema=wanted)
        except pl.exceptions.ComputeError:  # NaN, or half an emoji, should slow only its block
            return _frame([from_json(x.decode()) for x in block.split(b"\n") if x.strip()], schema)
        return batch.with_columns(flattened).drop(nested.keys() - schema) if dotted else batch

    # One block at a time would leave cores idle while the next is read.
    with ThreadPoolExecutor(BLOCKS_AT_ONCE) as pool:
        parsing: deque[Future[pl.DataFrame]] = deque()
        while block := file.read(BLOCK_BYTES) + file.readline():
            parsing.append(pool.submit(parse, block))
            if len(parsing) > BLOCKS_AT_ONCE:
                yield parsing.popleft().result()
        yield from (each.result() for each in parsing)


def _parquet(file: Any, schema: Schema, header: list[str]) -> Iterator[pl.DataFrame]:
    parquet = pyarrow.parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)
    keys = {name: [name] if name in header else name.split(".") for name in schema}
    roots = list(dict.fromkeys(each[0] for each in keys.values()))
    columns = [_field(keys[name]).cast(kind).alias(name) for name, kind in schema.items()]
    stored = parquet.metadata
    size = sum(stored.row_group(group).total_byte_size for group in range(stored.num_row_groups))
    rows = min(MOST_PARQUET_ROWS, max(1, BATCH_BYTES * stored.num_rows // max(1, size)))
    for batch in parquet.iter_batches(rows, columns=roots, use_threads=False):
        yield pl.DataFrame(batch).select(columns)


def _delimited(file: Any, schema: Schema, table: Table) -> Iterator[pl.DataFrame]:
    separator = DELIMITERS[table.format]
    first = file.readline().decode("utf-8-sig", "replace").splitlines()[:1]
    if next(csv.reader(first, delimiter=separator), None) != table.header:
        raise pa.ArrowInvalid("another layout")
    types = pl.DataFrame(schema=schema).to_arrow().schema
    reader = pyarrow.csv.open_csv(
        file,
        pyarrow.csv.ReadOptions(
            column_names=table.header, block_size=BLOCK_BYTES, encoding=table.encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=not table.unquoted and '"', newlines_in_values=True
        ),
        pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(schema)),
    )
    # Empty rows are left out as the careful reader does, so that both count alike.
    is_filled = pl.any_horizontal(pl.col(pl.String).str.contains(r"\S"))
    return (pl.DataFrame(batch).filter(is_filled) for batch in reader)


def _frame(rows: list[Fields], schema: Schema) -> pl.DataFrame:
    columns = []
    for name, kind in schema.items():
        texts = [to_text(look_up(row, name)) for row in rows]
        if kind == pl.String:
            columns.append(pl.Series(name, [utf8(text).decode() for text in texts], kind))
        else:
            columns.append(_numbers(pl.Series(name, texts, pl.String).str.strip_chars(), kind))
    return pl.DataFrame(columns)


def _numbers(cells: pl.Series, kind: Any) -> pl.Series:
    """A comma is a decimal comma in a score, and sets off the thousands in a count."""
    spelt = cells.str.replace_all(r"[\s.,'](\d{3})", "$1") if kind == COUNT else cells
    numbers = spelt.str.replace(",", ".").cast(kind, strict=False)
    wrong = cells.filter(numbers.is_null() & ~cells.str.to_lowercase().is_in(MISSING))
    if len(wrong):
        raise InputError(f"{cells.name} holds {wrong[0][:40]!r}, which is not a number")
    return numbers


def _struct(fields: Any) -> Any:
    is_leaf = not isinstance(fields, dict)
    return fields if is_leaf else pl.Struct({key: _struct(each) for key, each in fields.items()})


def _field(keys: list[str]) -> pl.Expr:
    column = pl.col(keys[0])
    for key in keys[1:]:
        column = column.struct.field(key)
    return column
