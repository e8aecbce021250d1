"""Keep the workers fed across jobs, and deliver their parts in input order."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

from hvtag.reading.chunks import Chunk, is_full
from hvtag.running.assignment import Assignment
from hvtag.running.workers import Task, Workers
from hvtag.writing.parts import Part

# Each job under way holds a lock, and so a file descriptor.
MOST_JOBS_PER_GROUP = 32
MOST_JOBS_UNDER_WAY = 128


@dataclass
class _Group:
    """One submission: a full chunk, or the small chunks of several files."""

    tasks: list[Task] = field(default_factory=list)
    # In order: the key of a part to store, or None where a job ends.
    steps: list[tuple[Assignment, str | None]] = field(default_factory=list)
    input_bytes: int = 0
    rows: int = 0
    text_size: int = 0
    size: int = 0

    def add(self, assignment: Assignment, key: str, chunk: Chunk) -> None:
        self.tasks.append(Task(chunk, assignment.job.destination.format))
        self.steps.append((assignment, key))
        self.rows += max(1, len(chunk.numbers) + len(chunk.rejects))
        self.text_size += chunk.text_size
        self.size += chunk.size

    def is_full(self) -> bool:
        jobs = len(self.steps) - len(self.tasks)
        return jobs >= MOST_JOBS_PER_GROUP or is_full(self.rows, self.text_size, self.size)


def run_all(
    assignments: Iterable[Assignment], workers: Workers, advance: Callable[[int], object]
) -> None:
    under_way: set[Assignment] = set()
    submitted: deque[tuple[_Group, Future[list[Part]]]] = deque()

    def deliver_oldest() -> None:
        group, future = submitted.popleft()
        parts = iter(future.result())
        for assignment, key in group.steps:
            if key is None:
                assignment.finish()
                under_way.remove(assignment)
            else:
                assignment.output.put(key, next(parts))
        for assignment in under_way:
            assignment.output.save()
        advance(group.input_bytes)

    try:
        for group in _groups(assignments, under_way):
            submitted.append((group, workers.submit(group.tasks)))
            group.tasks = []
            while submitted and (
                submitted[0][1].done()
                or len(submitted) >= workers.capacity()
                or len(under_way) >= MOST_JOBS_UNDER_WAY
            ):
                deliver_oldest()
        while submitted:
            deliver_oldest()
    finally:
        for assignment in under_way:
            assignment.release()


def _groups(assignments: Iterable[Assignment], under_way: set[Assignment]) -> Iterator[_Group]:
    group = _Group()
    for assignment in assignments:
        under_way.add(assignment)
        for piece in assignment.pieces():
            group.input_bytes += piece.input_bytes
            if piece.chunk:
                group.add(assignment, piece.key, piece.chunk)
            if group.is_full():
                yield group
                group = _Group()
        group.steps.append((assignment, None))
        if group.is_full():
            yield group
            group = _Group()
    yield group


@contextmanager
def progress_bar(total_bytes: int | None, quiet: bool) -> Iterator[Callable[[int], object]]:
    if quiet or not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total_bytes, unit="B", unit_scale=True, smoothing=0.1, leave=False) as bar:
        yield bar.update
