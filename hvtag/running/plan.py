"""From the command's paths to jobs: each one output, and the inputs that go into it."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hvtag.errors import UsageError
from hvtag.options import Options
from hvtag.reading.source import Source
from hvtag.running.destinations import (
    LONGEST_NAME,
    OUTPUT_MARK,
    STANDARD_STREAM,
    Destination,
    beside_input,
    in_folder,
    named_by_user,
)
from hvtag.running.discovery import find_sources


@dataclass(frozen=True)
class Job:
    sources: list[Source]
    destination: Destination


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    folder: Path | None  # the output folder, when each input gets its own file there
    refused: dict[str, UsageError]  # by input: why its output cannot have the usual name


def make_plan(inputs: Sequence[str], output: str | None, options: Options) -> Plan:
    if not inputs:
        raise UsageError("name at least one input, or - for standard input")
    if output is None and len(inputs) == 1 and Path(inputs[0]).is_dir():
        output = f"{Path(inputs[0]).resolve()}{OUTPUT_MARK}/"
    elif output is None and STANDARD_STREAM in inputs:
        output = STANDARD_STREAM
    folder = Path(output) if output is not None and _is_folder(output, inputs) else None
    sources = find_sources(inputs, output, options)

    if output is None:
        jobs = [Job([source], beside_input(source, options)) for source in sources]
    elif folder:
        jobs = [Job([source], in_folder(source, folder, options)) for source in sources]
    elif sources:
        jobs = [Job(_told_apart(sources), named_by_user(output, sources[0], options))]
    else:
        raise UsageError(f"no files to read in {', '.join(inputs)}")
    _refuse_overwriting_inputs(jobs, sources)
    faults = _name_faults(jobs)
    ours = [job for job in jobs if _in_shard(job.sources[0], options)]
    names = [job.sources[0].shown for job in ours]
    refused = {name: UsageError(f"{name}: {faults[name]}") for name in names if name in faults}
    return Plan([job for job in ours if job.sources[0].shown not in refused], folder, refused)


def _is_folder(output: str, inputs: Sequence[str]) -> bool:
    if output == STANDARD_STREAM:
        return False
    if output.endswith(("/", os.sep)) or Path(output).is_dir():
        return True
    is_new_and_bare = not Path(output).suffix and not Path(output).exists()
    return is_new_and_bare and any(Path(name).is_dir() for name in inputs)


def _told_apart(sources: list[Source]) -> list[Source]:
    """Sources for one output: shards share out their rows, and `hv_file` must name just one."""
    uses = Counter(source.name for source in sources)
    return [
        Source(source.name if uses[source.name] == 1 else source.shown, source.path)
        for source in sources
    ]


def _name_faults(jobs: list[Job]) -> dict[str, str]:
    """An output's name can be too long, or taken, as a.csv takes that of a.jsonl."""
    faults = {}
    owners: dict[Path | None, str] = {}
    for job in jobs:
        name, output = job.sources[0].shown, job.destination.path
        if (owner := owners.setdefault(output, name)) != name:
            faults[name] = f"{output} is the output of {owner}; rename one of them"
        elif output and len(os.fsencode(output.name)) > LONGEST_NAME:
            faults[name] = f"its output's name would be over {LONGEST_NAME} bytes; shorten it"
    return faults


def _in_shard(source: Source, options: Options) -> bool:
    return not source.discovered or options.owns(source.number)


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
