"""Those who turn chunks into parts: here, threads of this process."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol

from hvtag.bundle import Bundle, Device
from hvtag.committee import load_committee
from hvtag.cpus import chunks_at_once, usable_cpus
from hvtag.options import Options
from hvtag.reading.chunks import Chunk
from hvtag.running.summary import counted
from hvtag.tagger import Tagger
from hvtag.writing.choice import writer_for
from hvtag.writing.parts import Part, make_part


class Task(NamedTuple):
    chunk: Chunk
    format: str  # of the output


class Workers(Protocol):
    device: Device
    description: str

    def capacity(self) -> int:
        """How many submissions keep them busy."""

    def submit(self, tasks: Sequence[Task]) -> Future[list[Part]]: ...

    def close(self) -> None: ...


def make_parts(tagger: Tagger, tasks: Sequence[Task]) -> list[Part]:
    results = tagger.tag([task.chunk.texts for task in tasks])
    return [
        make_part(chunk, tagged, tagger.columns, writer_for(format, tagger.columns))
        for (chunk, format), tagged in zip(tasks, results, strict=True)
    ]


class LocalWorkers:
    def __init__(self, bundle: Bundle, options: Options) -> None:
        threads = options.threads or usable_cpus()
        rules = bundle.rules(options.mode)
        self._committee = load_committee(bundle, [rules], options.device, threads)
        self._tagger = Tagger(bundle, self._committee, options)
        self._chunks_at_once = chunks_at_once(threads)
        self._pool = ThreadPoolExecutor(self._chunks_at_once)
        self.device = self._committee.device
        self.description = "cuda" if self.device == "cuda" else f"cpu, {counted(threads, 'thread')}"

    def capacity(self) -> int:
        return self._chunks_at_once

    def submit(self, tasks: Sequence[Task]) -> Future[list[Part]]:
        return self._pool.submit(make_parts, self._tagger, tasks)

    def close(self) -> None:
        self._committee.close()
        self._pool.shutdown(cancel_futures=True)
