"""Where an output goes, under what name and in what format."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hvtag.errors import UsageError
from hvtag.formats import Compression, parse_name
from hvtag.options import Options
from hvtag.reading.source import Source

STANDARD_STREAM = "-"
OUTPUT_MARK = ".hvtag"
RECORD_SUFFIX = ".run.json"
REJECTS_SUFFIX = ".rejected"
# File systems allow 255 bytes, and the files that go beside an output add to its name.
LONGEST_NAME = 240


@dataclass(frozen=True)
class Destination:
    path: Path | None  # None is standard output
    format: str
    compression: Compression
    in_folder: bool = False
    named: bool = False  # by the user, not after its input

    @property
    def is_stream(self) -> bool:
        """Such as /dev/null or a named pipe, which must be written to and never replaced."""
        return self.path is None or (self.path.exists() and not self.path.is_file())

    def beside(self, suffix: str) -> Path:
        assert self.path
        # Arrow, pandas and Spark pass over such names when they read a folder as one table.
        return self.path.with_name(("_" if self.in_folder else "") + self.path.name + suffix)


def _output_type(source: Source, options: Options) -> tuple[str, Compression]:
    """What `--format` says, or else the like of the input."""
    if options.format is not None:
        return _writable(f"output.{options.format}", f"--format {options.format}")
    _, named, compression = parse_name(source.name)
    format = options.input_format or named
    if format == "parquet":
        return format, ""
    return "jsonl" if format is None or format == "text" else format, compression


def _writable(name: str, shown: str) -> tuple[str, Compression]:
    _, format, compression = parse_name(name)
    if format is None or format == "text" or (format == "parquet" and compression):
        raise UsageError(
            f"{shown}: outputs are parquet, or jsonl, csv or tsv with an optional .gz or .zst; "
            "end a folder's name with /"
        )
    return format, compression


def _output_name(source: Source, options: Options) -> str:
    format, compression = _output_type(source, options)
    is_share = options.shard is not None and not source.discovered
    shard = ".{}-of-{}".format(*options.shard_numbers) if is_share else ""
    return f"{parse_name(source.name).stem}{OUTPUT_MARK}{shard}.{format}{compression}"


def beside_input(source: Source, options: Options) -> Destination:
    if source.path is None or source.discovered or source.stamp() is None:
        raise UsageError("say where the output should go with -o")
    path = source.path.with_name(_output_name(source, options))
    return Destination(path, *_output_type(source, options))


def in_folder(source: Source, folder: Path, options: Options) -> Destination:
    if not source.discovered and source.stamp() is None:
        raise UsageError("a pipe has no name to give its output; name a file with -o")
    path = folder / PurePosixPath(source.name).with_name(_output_name(source, options))
    return Destination(path, *_output_type(source, options), in_folder=True)


def named_by_user(output: str, first: Source, options: Options) -> Destination:
    path = None if output in (STANDARD_STREAM, "/dev/stdout") else Path(output)
    format, compression = _output_type(first, options)
    destination = Destination(path, format, compression)
    if destination.is_stream:
        if options.format is None:
            return Destination(path, "jsonl" if format == "parquet" else format, "")
        if format == "parquet" or compression:
            raise UsageError(f"{options.format} cannot be streamed; name a file with -o")
        return destination
    assert path
    if options.format is None or parse_name(output).format not in (None, "text"):
        named = _writable(output, output)
        if options.format is not None and named[0] != format:
            raise UsageError(f"--format {options.format} contradicts the name {output}")
        format, compression = named
    return Destination(
        path.resolve() if path.is_symlink() else path, format, compression, named=True
    )
