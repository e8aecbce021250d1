"""One job under way: read its inputs into work, then publish what came of it."""

import csv
import hashlib
import uuid
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import msgspec

from hvtag.errors import HvtagError, InputError, UsageError
from hvtag.options import HOW_TO_RUN, Options
from hvtag.reading.chunks import Chunk, Chunker
from hvtag.reading.source import Source, open_source
from hvtag.running.destinations import RECORD_SUFFIX, REJECTS_SUFFIX
from hvtag.running.outputs import Output
from hvtag.running.plan import Job
from hvtag.running.record import InputRecord, Record, now, read_record
from hvtag.running.summary import Summary

UNREADABLE = (OSError, EOFError, UnicodeError, zlib.error, zstd.ZstdError, csv.Error)


@dataclass(frozen=True)
class Piece:
    key: str  # of the part that it becomes
    chunk: Chunk | None  # None if it is done already, or falls to another shard
    input_bytes: int


class Assignment:
    def __init__(
        self, job: Job, output: Output, shared: Record, options: Options, summary: Summary
    ) -> None:
        self.job = job
        self.output = output
        self._options = options
        self._summary = summary
        self._record = msgspec.structs.replace(shared, started=now(), inputs=[])
        self._keys: list[str] = []
        self._read: list[str] = []
        self._held = ExitStack()
        self._held.enter_context(output.held())

    def pieces(self) -> Iterator[Piece]:
        for source in self.job.sources:
            described = InputRecord(source.name, source.location)
            self._record.inputs.append(described)
            keys: list[str] = []
            stamp = source.stamp()
            failure = None
            try:
                self._refuse_anothers_output(source)
                yield from self._pieces_of(source, stamp, described, keys)
            except HvtagError as error:
                failure = error
            if source.discovered and source.stamp() != stamp:
                self._summary.deferred.append(source.name)
            elif failure:
                described.error = str(failure)
                self._summary.failed[source.shown] = type(failure)(f"{source.shown}: {failure}")
            else:
                self._keys += keys
                self._read.append(source.name)

    def finish(self) -> None:
        destination = self.job.destination
        if self._read:
            counts = self.output.publish(self._keys, self._record)
            self._summary.counts.update(counts)
            self._summary.done += self._read
            if destination.path and not destination.is_stream:
                self._summary.outputs.append(destination.path)
                if counts["rejected"]:
                    self._summary.rejects.append(destination.beside(REJECTS_SUFFIX))
        elif destination.in_folder:
            self.output.save()  # each later run meets the same bad file again
        else:
            self.output.discard()
        self.release()

    def release(self) -> None:
        self._held.close()

    def _pieces_of(
        self, source: Source, stamp: tuple[int, int] | None, described: InputRecord, keys: list[str]
    ) -> Iterator[Piece]:
        fingerprint = self._fingerprint(source, stamp)
        chunker = None
        position = characters = 0
        try:
            with open_source(source, self._options) as opened:
                chunker = Chunker(source.name, opened.table, self._options)
                for index, chunk in enumerate(chunker):
                    characters += chunk.size
                    advance = max(0, opened.position(chunker.rows_read, characters) - position)
                    position += advance
                    key = f"{fingerprint}-{index}"
                    if ours := self._share_of(source, index, chunk):
                        keys.append(key)
                    yield Piece(key, None if self.output.has(key) else ours, advance)
                described.bytes, described.sha256 = opened.measure()
                described.modified_ns = stamp[1] if stamp else None
                yield Piece("", None, max(0, described.bytes - position))
        except UNREADABLE as error:
            after = f" after row {chunker.rows_read:,}" if chunker else ""
            raise InputError(f"cannot be read{after}: {error}") from error
        described.format, described.encoding = opened.table.format, opened.table.encoding
        described.text_columns = chunker.selection.text

    def _share_of(self, source: Source, index: int, chunk: Chunk) -> Chunk | None:
        """Shards take chunks in turn. The start differs by file, so that small files spread."""
        if source.discovered or self._options.owns(source.number + index):
            return chunk
        return chunk.header_only() if index == 0 else None

    def _fingerprint(self, source: Source, stamp: tuple[int, int] | None) -> str:
        """Changes with anything that could change a part."""
        record = self._record
        options = {name: value for name, value in record.options.items() if name not in HOW_TO_RUN}
        input = (source.name, source.location, stamp or str(uuid.uuid4()))
        facts = (input, options, record.model, record.precision, record.versions)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    @cached_property
    def _earlier_record(self) -> Record | None:
        destination = self.job.destination
        if destination.is_stream or not (destination.path and destination.path.exists()):
            return None
        return read_record(destination.beside(RECORD_SUFFIX))

    def _refuse_anothers_output(self, source: Source) -> None:
        destination = self.job.destination
        if earlier := self._earlier_record:
            shard = earlier.options["shard"]
            if shard and self._options.shard not in (None, shard) and not source.discovered:
                raise UsageError(f"{destination.path} is shard {shard}; give each its own -o")
            owner = earlier.inputs[0]
            # Dumps of different nights can have one name, and the earlier may be gone by now.
            is_namesake = destination.in_folder and owner.path != source.location
            if is_namesake or (owner.name != source.name and not destination.named):
                raise UsageError(
                    f"{destination.path} is the output of {owner.path}; "
                    "rename the input, or remove that output"
                )
