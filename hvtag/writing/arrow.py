"""Arrow types for carried and added columns, and one schema for tables that differ."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from hvtag.columns import PREFIX, Column
from hvtag.fields import Decimal, to_text, utf8

TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "names": pa.list_(pa.string()),
}
UNFIT = (pa.ArrowException, OverflowError, ValueError)


def added_array(column: Column, values: np.ndarray) -> pa.Array:
    return pa.array(values, TYPES[column.kind], from_pandas=True)


def carried_array(values: Sequence[Any]) -> pa.Array:
    """Booleans, integers or numbers where that loses nothing, and otherwise text."""
    kinds = {type(value) for value in values} - {type(None)}
    try:
        if kinds <= {bool} or kinds <= {int}:
            return pa.array(values)
        if kinds <= {int, float, Decimal}:
            return pa.array([_number(value) for value in values], pa.float64())
    except UNFIT:
        pass
    return _text_array(values)


def common_schema(schemas: Iterable[pa.Schema], read: Callable[[str], Iterable[Any]]) -> pa.Schema:
    """Every column, with a type that holds all its values. `read` gives a column's arrays."""
    seen: dict[str, dict[pa.DataType, None]] = {}
    # Most are equal to the one before, and comparing is far quicker than going through fields.
    for schema, _ in groupby(schemas):
        for field in schema:
            seen.setdefault(field.name, {})[field.type] = None
    carried_first = sorted(seen, key=lambda name: name.startswith(PREFIX))
    return pa.schema((name, _common_type(list(seen[name]), read(name))) for name in carried_first)


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema):
        return table
    present = set(table.schema.names)

    def column(field: pa.Field) -> Any:
        if field.name not in present:
            return pa.nulls(len(table), field.type)
        array = table[field.name]
        if field.type == pa.string() and pa.types.is_nested(array.type):
            return _text_array(array.to_pylist())
        return array.cast(field.type)

    return pa.table([column(field) for field in schema], schema=schema)


def _common_type(types: list[pa.DataType], arrays: Iterable[Any]) -> pa.DataType:
    types = [each for each in types if each != pa.null()]
    if len(types) <= 1:
        return types[0] if types else pa.null()
    try:
        schemas = [pa.schema({"": each}) for each in types]
        wider = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        for array in arrays:
            array.cast(wider)  # fails rather than round a large integer
    except UNFIT:
        return pa.string()
    return wider


def _number(value: Any) -> Any:
    if not isinstance(value, Decimal):
        return value
    number = float(value.encoded_json)
    if np.isinf(number):
        raise OverflowError
    return number


def _text_array(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if v is None else utf8(to_text(v)) for v in values], pa.string())
