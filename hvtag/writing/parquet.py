"""Write Parquet, and keep a folder of Parquet outputs to one schema."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from hvtag.atomic import replacing
from hvtag.fields import utf8
from hvtag.writing.arrow import added_array, carried_array, common_schema, conform
from hvtag.writing.parts import Block, Parts

ROW_GROUP_BYTES = 16 * 2**20


class ParquetWriter:
    def encode(self, block: Block) -> bytes:
        """An Arrow stream, since the file's full schema is not yet known."""
        typed, rows = block.chunk.typed, block.carried()
        has_type = set(typed.schema.names) if typed is not None else set()
        columns = {}
        for name in block.names:
            if name in has_type:
                columns[name] = _take(typed[name], block.sources)
            else:
                columns[utf8(name).decode()] = carried_array([row.get(name) for row in rows])
        for column in block.columns:
            columns[column.name] = added_array(column, block.added[column.name])
        table = pa.table(columns)
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        return bytes(sink.getvalue())

    def join(self, parts: Parts, file: IO[bytes]) -> None:
        def tables() -> Iterator[pa.Table]:
            contents = (content for part in parts() for content in part.contents())
            return (pa.ipc.open_stream(content).read_all() for content in contents)

        def read(name: str) -> Iterator[Any]:
            yield from (table[name] for table in tables() if name in table.schema.names)

        _write(tables(), common_schema((table.schema for table in tables()), read), file)


def _take(array: pa.ChunkedArray, rows: Any) -> Any:
    """Slices work on every Arrow type, where `take` lacks some."""
    if len(rows) == 0 or rows[-1] - rows[0] + 1 == len(rows) == len(set(rows)):
        return array.slice(rows[0] if len(rows) else 0, len(rows))
    pieces = [piece for row in rows for piece in array.slice(row, 1).chunks if len(piece)]
    return pa.concat_arrays(pieces)


def harmonise(paths: Sequence[Path]) -> None:
    """Rewrite those files that lack a column of the others, or have it in a narrower type."""
    schemas = {path: pq.read_schema(path) for path in paths}

    def read(name: str) -> Iterator[Any]:
        for path, schema in schemas.items():
            if name in schema.names:
                yield from (table[name] for table in _row_groups(path, [name]))

    schema = common_schema(schemas.values(), read)
    for path in paths:
        if not schemas[path].equals(schema):
            with replacing(path) as file:
                _write(_row_groups(path), schema, file)


def _row_groups(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, columns, use_threads=False)


def _write(tables: Iterable[pa.Table], schema: pa.Schema, file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        held: list[pa.Table] = []
        size = 0
        for table in tables:
            held.append(conform(table, schema))
            # A tiny table's bookkeeping outweighs its data.
            size += held[-1].nbytes + 500 * len(schema)
            if size >= ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held, size = [], 0
        if held:
            writer.write_table(pa.concat_tables(held))
