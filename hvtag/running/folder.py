"""An output folder that is filled over many runs, perhaps by several shards at once."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from hvtag.atomic import write_json
from hvtag.errors import UsageError
from hvtag.options import Options
from hvtag.running.destinations import OUTPUT_MARK, RECORD_SUFFIX, Destination
from hvtag.running.locks import exclusive

FORMAT_VERSION = 1


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = path / OUTPUT_MARK
        self._settings_file = self.state / "settings.json"
        self._uneven_schemas = self.state / "uneven-schemas"
        self._settings: dict[str, Any] = {"format_version": FORMAT_VERSION}

    def held(self, options: Options) -> AbstractContextManager[None]:
        """One run at a time for each shard."""
        return exclusive(self.state / "{}-of-{}.lock".format(*options.shard_numbers), self.path)

    def require(self, **settings: Any) -> None:
        """Refuse settings other than those of the outputs already here."""
        self._settings |= settings
        if not self._settings_file.exists():
            return
        earlier = Options().meaning() | json.loads(self._settings_file.read_bytes())
        differences = [
            f"{name} was {json.dumps(earlier.get(name))} and is now {json.dumps(value)}"
            for name, value in self._settings.items()
            if earlier.get(name) != value
        ]
        if differences:
            raise UsageError(
                f"{self.path} holds outputs made another way, and mixing them would look like a "
                f"trend: {'; '.join(differences)}. Use the earlier settings, or another folder"
            )

    @contextmanager
    def publishing(self, destination: Destination) -> Iterator[None]:
        with self._changing():
            # Settings are fixed by the first output, so a first run with a typo binds nobody.
            self.require()
            if not self._settings_file.exists():
                write_json(self._settings_file, self._settings)
            if destination.format == "parquet":
                self._uneven_schemas.touch()
            yield

    def even_out_schemas(self) -> None:
        if not self._uneven_schemas.exists():
            return
        from hvtag.writing.parquet import harmonise

        with self._changing():
            found = self.path.rglob(f"*{OUTPUT_MARK}*.parquet")
            harmonise(sorted(path for path in found if self._is_own(path)))
            self._uneven_schemas.unlink(missing_ok=True)

    def _changing(self) -> AbstractContextManager[None]:
        return exclusive(self.state / "publish.lock", self.path, wait=True)

    def _is_own(self, output: Path) -> bool:
        """Not a copy that the user put here, nor part of another output folder inside this one."""
        nearest = next(each for each in output.parents if (each / OUTPUT_MARK).is_dir())
        record = Destination(output, "parquet", "", in_folder=True).beside(RECORD_SUFFIX)
        return nearest == self.path and record.exists()
