"""Which inputs need doing in an output folder: the new and changed ones that are complete."""

import time
from collections.abc import Sequence
from contextlib import suppress

from hvtag.atomic import write_json
from hvtag.bundle import file_sha256
from hvtag.running.destinations import RECORD_SUFFIX
from hvtag.running.plan import Job
from hvtag.running.record import read_record


def is_done(job: Job) -> bool:
    (source,) = job.sources
    assert source.path and job.destination.path
    record_file = job.destination.beside(RECORD_SUFFIX)
    record, stamp = read_record(record_file), source.stamp()
    if record is None or stamp is None or not job.destination.path.exists():
        return False
    earlier = record.inputs[0]
    if earlier.name != source.name or earlier.bytes != stamp[0]:
        return False
    if earlier.modified_ns == stamp[1] and earlier.path == source.location:
        return True
    # It may only have been moved or copied again, and hashing is far cheaper than tagging.
    with suppress(OSError):
        if file_sha256(source.path) == earlier.sha256:
            earlier.modified_ns, earlier.path = stamp[1], source.location
            write_json(record_file, record)
            return True
    return False


def still_being_written(jobs: Sequence[Job], settle: float) -> list[Job]:
    """Those whose input is open for writing, or changes before it is `settle` seconds old."""
    watched = [(job, job.sources[0].stamp()) for job in jobs if job.sources[0].discovered]
    if not watched:
        return []
    newest = max(stamp[1] if stamp else 0 for _, stamp in watched) / 1e9
    time.sleep(min(settle, max(0, newest + settle - time.time())))
    busy = _open_for_writing()
    return [
        job
        for job, stamp in watched
        if job.sources[0].stamp() != stamp or job.sources[0].location in busy
    ]


def _open_for_writing() -> set[str]:
    """As far as this user can see. Only Linux tells a file's mode."""
    import psutil

    if not psutil.LINUX:
        return set()
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if file.mode != "r"
    }
