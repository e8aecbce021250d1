"""Find the input files that the command's paths stand for."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hvtag.errors import UsageError
from hvtag.fields import utf8
from hvtag.formats import parse_name
from hvtag.options import Options
from hvtag.reading.source import Source
from hvtag.running.destinations import OUTPUT_MARK, RECORD_SUFFIX, REJECTS_SUFFIX, STANDARD_STREAM

log = logging.getLogger(__name__)


def find_sources(inputs: Sequence[str], output: str | None, options: Options) -> list[Source]:
    sources: dict[Path | None, Source] = {}
    for given in inputs:
        path = Path(given)
        if given == STANDARD_STREAM:
            sources[None] = Source("stdin", None)
        elif path.is_dir():
            for file in _files_in(path, Path(output).resolve() if output else None, options):
                name = utf8(
                    file.relative_to(path).as_posix() if file != path else path.resolve().name
                ).decode()
                sources[file.absolute()] = Source(name, file, discovered=True)
        elif path.exists():
            sources[path.absolute()] = Source(utf8(path.name).decode(), path)
        else:
            raise UsageError(f"{given} does not exist")
    return list(sources.values())


def _files_in(folder: Path, output: Path | None, options: Options) -> Iterator[Path]:
    unknown = []
    unlistable: list[OSError] = []
    for parent, subfolders, names in os.walk(folder, onerror=unlistable.append):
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
    # Each then fails when it is opened, like any bad file, and stops no other.
    yield from (Path(error.filename) for error in unlistable)
    if unknown:
        log.info(
            "%s: passed over %d files of other types, such as %s", folder, len(unknown), unknown[0]
        )


def _is_hidden_or_ours(name: str) -> bool:
    ours = f"{OUTPUT_MARK}." in f"{name}." or name.endswith((RECORD_SUFFIX, REJECTS_SUFFIX))
    return ours or name.startswith((".", "~$"))


def _is_download(name: str) -> bool:
    return name.endswith((".part", ".partial", ".tmp", ".crdownload"))
