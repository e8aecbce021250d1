"""Finished parts wait in a hidden folder, where a later run finds those that it need not redo."""

import shutil
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import msgspec

from hvtag.atomic import write_whole
from hvtag.writing.parts import Part


class Shelf:
    """Parts are saved several to a file, since syncing one for each tiny input takes too long."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[str, Part] = {}
        self._files = {key: path for path in folder.glob("[!.]*") for key in _read(path)}

    def has(self, key: str) -> bool:
        return key in self._files

    def put(self, key: str, part: Part) -> None:
        self._unsaved[key] = part

    def save(self) -> None:
        if self._unsaved:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path = self._folder / next(iter(self._unsaved))
            write_whole(path, msgspec.msgpack.encode(self._unsaved))
            self._files |= dict.fromkeys(self._unsaved, path)
            self._unsaved = {}

    def parts(self, keys: Iterable[str]) -> Iterator[Part]:
        for path, together in groupby(keys, self._files.get):
            yield from map((_read(path) if path else self._unsaved).__getitem__, together)

    def clear(self) -> None:
        self._unsaved = {}
        shutil.rmtree(self._folder, ignore_errors=True)


def _read(path: Path) -> dict[str, Part]:
    return msgspec.msgpack.decode(path.read_bytes(), type=dict[str, Part])
