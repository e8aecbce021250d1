"""Read Parquet in small batches, however large its row groups are."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hvtag.errors import InputError
from hvtag.reading.rows import MAX_ROW_CHARACTERS, Row, Table, too_long

BATCH_BYTES = 2**20
MAX_BATCH_ROWS = 256


def read_parquet(file: Any) -> Table:
    try:
        parquet = pq.ParquetFile(file, buffer_size=BATCH_BYTES, pre_buffer=False)
    except pa.ArrowException as error:
        raise InputError(str(error)) from error
    schema = parquet.schema_arrow.remove_metadata()
    if len(set(schema.names)) < len(schema.names):
        raise InputError("two of its columns have the same name")
    return Table(
        "parquet", _rows(parquet), schema.names, schema=schema, row_count=parquet.metadata.num_rows
    )


def _rows(parquet: pq.ParquetFile) -> Iterator[Row]:
    try:
        for group in range(parquet.num_row_groups):
            stored = parquet.metadata.row_group(group)
            fit = BATCH_BYTES * stored.num_rows // max(1, stored.total_byte_size)
            size = min(max(1, fit), MAX_BATCH_ROWS)
            for batch in parquet.iter_batches(size, [group], use_threads=False):
                yield from _batch_rows(batch)
    except pa.ArrowException as error:
        raise InputError(str(error)) from error


def _batch_rows(batch: pa.RecordBatch) -> Iterator[Row]:
    plain = batch.cast(pa.schema(_without_times(field) for field in batch.schema))
    total = batch.nbytes  # once, for Arrow walks every column to tell
    size = total // max(1, len(batch))
    for index, fields in enumerate(plain.to_pylist()):
        if total > MAX_ROW_CHARACTERS and batch[index : index + 1].nbytes > MAX_ROW_CHARACTERS:
            raise too_long("a row")
        yield Row(fields, size, (batch, index))


def _without_times(field: pa.Field) -> pa.Field:
    """Let Arrow spell dates and times: Python's own types cannot hold nanoseconds."""
    kind = field.type
    if pa.types.is_temporal(kind):
        return field.with_type(pa.string())
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(_without_times(member) for member in kind))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(_without_times(kind.value_field)))
    return field


def gather(places: list[tuple[pa.RecordBatch, int]], schema: pa.Schema) -> pa.Table:
    """The table of these consecutive rows."""
    runs = (list(run) for _, run in groupby(places, key=lambda place: id(place[0])))
    slices = [run[0][0].slice(run[0][1], len(run)) for run in runs]
    return pa.Table.from_batches(slices, schema)
