"""From the command's paths to jobs: each one output, and the inputs that go into it."""

import logging
import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hvtag.errors import UsageError
from hvtag.fields import utf8
from hvtag.formats import Compression, parse_name
from hvtag.options import Options
from hvtag.reading.source import Source

log = logging.getLogger(__name__)

STANDARD_STREAM = "-"
OUTPUT_MARK = ".hvtag"
RECORD_SUFFIX = ".run.json"
REJECTS_SUFFIX = ".rejected"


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


@dataclass(frozen=True)
class Job:
    sources: list[Source]
    destination: Destination


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    folder: Path | None  # the output folder, when each input gets its own file there


def make_plan(inputs: Sequence[str], output: str | None, options: Options) -> Plan:
    if not inputs:
        raise UsageError("name at least one input, or - for standard input")
    if output is None and len(inputs) == 1 and Path(inputs[0]).is_dir():
        output = f"{Path(inputs[0]).resolve()}{OUTPUT_MARK}/"
    elif output is None and STANDARD_STREAM in inputs:
        output = STANDARD_STREAM
    folder = Path(output) if output is not None and _is_folder(output, inputs) else None
    sources = _find_sources(inputs, output, options)

    if output is None:
        jobs = [Job([source], _beside_input(source, options)) for source in sources]
    elif folder:
        jobs = [Job([source], _in_folder(source, folder, options)) for source in sources]
    elif sources:
        jobs = [Job(_told_apart(sources), _named(output, sources[0], options))]
    else:
        raise UsageError(f"no files to read in {', '.join(inputs)}")
    _refuse_overwriting_inputs(jobs, sources)
    return Plan([job for job in jobs if _in_shard(job.sources[0], options)], folder)


def _is_folder(output: str, inputs: Sequence[str]) -> bool:
    if output == STANDARD_STREAM:
        return False
    if output.endswith(("/", os.sep)) or Path(output).is_dir():
        return True
    is_new_and_bare = not Path(output).suffix and not Path(output).exists()
    return is_new_and_bare and any(Path(name).is_dir() for name in inputs)


def _find_sources(inputs: Sequence[str], output: str | None, options: Options) -> list[Source]:
    sources: dict[Path | None, Source] = {}
    for given in inputs:
        path = Path(given)
        if given == STANDARD_STREAM:
            sources[None] = Source("stdin", None)
        elif path.is_dir():
            for file in _files_in(path, Path(output).resolve() if output else None, options):
                name = utf8(file.relative_to(path).as_posix()).decode()
                sources[file.absolute()] = Source(name, file, discovered=True)
        elif path.exists():
            sources[path.absolute()] = Source(utf8(path.name).decode(), path)
        else:
            raise UsageError(f"{given} does not exist")
    return list(sources.values())


def _files_in(folder: Path, output: Path | None, options: Options) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    unknown = []
    for parent, subfolders, names in os.walk(folder, onerror=fail):
        here = Path(parent).resolve()
        subfolders[:] = sorted(
            name for name in subfolders if not _is_hidden_or_ours(name) and here / name != output
        )
        recorded = {name.removesuffix(RECORD_SUFFIX) for name in names if RECORD_SUFFIX in name}
        for name in sorted(names):
            path = Path(parent, name)
            is_output = name in recorded or here / name == output
            if is_output or _is_hidden_or_ours(name) or not path.is_file():
                continue
            _, format, compression = parse_name(name)
            if format or compression or (options.input_format and not _is_download(name)):
                yield path
            else:
                unknown.append(name)
    if unknown:
        log.info(
            "%s: passed over %d files of other types, such as %s", folder, len(unknown), unknown[0]
        )


def _is_hidden_or_ours(name: str) -> bool:
    ours = f"{OUTPUT_MARK}." in f"{name}." or name.endswith((RECORD_SUFFIX, REJECTS_SUFFIX))
    return ours or name.startswith((".", "~$"))


def _is_download(name: str) -> bool:
    return name.endswith((".part", ".partial", ".tmp", ".crdownload"))


def _told_apart(sources: list[Source]) -> list[Source]:
    """Sources for one output: shards share out their rows, and `hv_file` must name just one."""
    uses = Counter(source.name for source in sources)
    return [
        Source(source.name if uses[source.name] == 1 else source.shown, source.path)
        for source in sources
    ]


def _in_shard(source: Source, options: Options) -> bool:
    return not source.discovered or options.owns(source.number)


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


def _beside_input(source: Source, options: Options) -> Destination:
    if source.path is None or source.discovered or source.stamp() is None:
        raise UsageError("say where the output should go with -o")
    path = source.path.with_name(_output_name(source, options))
    return Destination(path, *_output_type(source, options))


def _in_folder(source: Source, folder: Path, options: Options) -> Destination:
    if source.stamp() is None:
        raise UsageError("a pipe has no name to give its output; name a file with -o")
    path = folder / PurePosixPath(source.name).with_name(_output_name(source, options))
    return Destination(path, *_output_type(source, options), in_folder=True)


def _named(output: str, first: Source, options: Options) -> Destination:
    path = None if output == STANDARD_STREAM else Path(output)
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


def _refuse_overwriting_inputs(jobs: list[Job], sources: list[Source]) -> None:
    def identity(file: Path | int) -> tuple[int, int] | None:
        try:
            status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
        except OSError:
            return None
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None

    # Descriptors 0 and 1, because a shell can redirect a file to either.
    read = {identity(source.path or 0) for source in sources} - {None}
    for job in jobs:
        if identity(job.destination.path or 1) in read:
            raise UsageError(
                f"{job.destination.path or 'the output'} is also an input; choose another -o"
            )
