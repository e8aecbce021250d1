"""Where parts go: into a file that appears when complete, or straight into a stream."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from hvtag.atomic import replacing, write_json
from hvtag.columns import Column
from hvtag.formats import compressed
from hvtag.running.destinations import RECORD_SUFFIX, REJECTS_SUFFIX, Destination
from hvtag.running.folder import OutputFolder
from hvtag.running.locks import exclusive
from hvtag.running.record import COUNTS, Record, now
from hvtag.running.shelf import Shelf
from hvtag.writing.choice import stream_writer_for, writer_for
from hvtag.writing.parts import Part


class FileOutput:
    def __init__(
        self, destination: Destination, columns: Sequence[Column], folder: OutputFolder | None
    ) -> None:
        assert destination.path
        self._path = destination.path
        self._destination = destination
        self._writer = writer_for(destination.format, columns)
        self._folder = folder
        if folder:
            name = str(self._path.relative_to(folder.path))
            self._hidden = folder.state / hashlib.sha256(name.encode()).hexdigest()[:16]
        else:
            self._hidden = self._path.with_name(f".{self._path.name}")

    @contextmanager
    def held(self) -> Iterator[None]:
        with exclusive(Path(f"{self._hidden}.lock"), self._path):
            self._shelf = Shelf(Path(f"{self._hidden}.parts"))
            yield

    def has(self, key: str) -> bool:
        return self._shelf.has(key)

    def put(self, key: str, part: Part) -> None:
        self._shelf.put(key, part)

    def save(self) -> None:
        self._shelf.save()

    def publish(self, keys: Sequence[str], record: Record) -> Counter[str]:
        parts = partial(self._shelf.parts, keys)
        counts = Counter(dict.fromkeys(COUNTS, 0))
        for part in parts():
            counts.update(part.counts)
        record_file = self._destination.beside(RECORD_SUFFIX)
        rejects_file = self._destination.beside(REJECTS_SUFFIX)
        compression = self._destination.compression
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._folder.publishing(self._destination) if self._folder else nullcontext():
            with replacing(self._path) as file:
                with compressed(file, compression) if compression else nullcontext(file) as sink:
                    self._writer.join(parts, sink)
                # An old record must never describe a new output, and the new one comes last.
                record_file.unlink(missing_ok=True)
                if counts["rejected"]:
                    with replacing(rejects_file) as rejects:
                        rejects.writelines(part.rejects for part in parts())
                else:
                    rejects_file.unlink(missing_ok=True)
            record.counts, record.finished = dict(counts), now()
            write_json(record_file, record)
        self.discard()
        return counts

    def discard(self) -> None:
        self._shelf.clear()


class StreamOutput:
    """Nothing is stored, so nothing resumes, and unparsable lines go to standard error."""

    def __init__(self, destination: Destination, columns: Sequence[Column]) -> None:
        self._path = destination.path
        self._writer = stream_writer_for(destination.format, columns)
        self._counts = Counter(dict.fromkeys(COUNTS, 0))

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._path.open("wb") if self._path else nullcontext(sys.stdout.buffer) as self._file:
            yield

    def has(self, key: str) -> bool:
        return False

    def put(self, key: str, part: Part) -> None:
        self._writer.append(part, self._file)
        sys.stderr.write(part.rejects.decode())
        self._counts.update(part.counts)

    def save(self) -> None:
        self._file.flush()

    def publish(self, keys: Sequence[str], record: Record) -> Counter[str]:
        self.save()
        return self._counts

    def discard(self) -> None:
        pass


Output = FileOutput | StreamOutput
