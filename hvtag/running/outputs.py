"""Where parts go: into a file that appears when complete, or straight into a stream."""

import hashlib
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import msgspec

from hvtag.atomic import replacing, write_json, write_whole
from hvtag.columns import Column
from hvtag.formats import compressed
from hvtag.running.destinations import RECORD_SUFFIX, REJECTS_SUFFIX, Destination
from hvtag.running.folder import OutputFolder
from hvtag.running.locks import exclusive
from hvtag.running.record import COUNTS, Record, now
from hvtag.writing.choice import stream_writer_for, writer_for
from hvtag.writing.parts import Part


class FileOutput:
    """Parts wait in a hidden folder, where a later run finds those that it need not redo."""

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
        self._parts = Path(f"{self._hidden}.parts")

    def held(self) -> AbstractContextManager[None]:
        return exclusive(Path(f"{self._hidden}.lock"), self._path)

    def has(self, key: str) -> bool:
        return (self._parts / key).exists()

    def put(self, key: str, part: Part) -> None:
        self._parts.mkdir(mode=0o700, exist_ok=True)
        write_whole(self._parts / key, msgspec.msgpack.encode(part))

    def publish(self, keys: Sequence[str], record: Record) -> Counter[str]:
        def parts() -> Iterator[Part]:
            for key in keys:
                yield msgspec.msgpack.decode((self._parts / key).read_bytes(), type=Part)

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
        shutil.rmtree(self._parts, ignore_errors=True)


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
        self._file.flush()
        sys.stderr.write(part.rejects.decode())
        self._counts.update(part.counts)

    def publish(self, keys: Sequence[str], record: Record) -> Counter[str]:
        return self._counts

    def discard(self) -> None:
        pass


Output = FileOutput | StreamOutput
