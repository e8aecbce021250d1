"""The writer for a format."""

from collections.abc import Sequence

from hvtag.columns import Column
from hvtag.formats import DELIMITERS
from hvtag.writing.delimited import DelimitedWriter
from hvtag.writing.jsonl import JsonlWriter
from hvtag.writing.parts import StreamWriter, Writer


def stream_writer_for(format: str, columns: Sequence[Column]) -> StreamWriter:
    return JsonlWriter() if format == "jsonl" else DelimitedWriter(DELIMITERS[format], columns)


def writer_for(format: str, columns: Sequence[Column]) -> Writer:
    if format != "parquet":
        return stream_writer_for(format, columns)
    # Imported here because Arrow would double the start-up time of other formats.
    from hvtag.writing.parquet import ParquetWriter

    return ParquetWriter()
