"""Locks that the operating system holds, so that none outlives its process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hvtag.errors import LockedError


@contextmanager
def exclusive(lock_file: Path, output: Path, wait: bool = False) -> Iterator[None]:
    lock = FileLock(lock_file, blocking=wait, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise LockedError(f"another run is writing {output}") from None
    try:
        yield
    finally:
        # Safe while it is held: filelock starts over if it finds that it locked a removed file.
        if not wait:
            with suppress(OSError):
                lock_file.unlink()
        lock.release()
