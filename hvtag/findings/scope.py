"""The options that `report`, `sample` and `estimate` share: which rows count, and how."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import msgspec

from hvtag.errors import UsageError
from hvtag.options import AnyPath, checked

DateOrder = Literal["dmy", "mdy", "ymd"]


class Scope(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """See `hvtag report --help` for what each does."""

    by: tuple[str, ...] = ()
    cluster: str | None = None
    weight: Literal["document", "sentence"] = "document"
    where: tuple[str, ...] = ()
    drop_duplicates: bool = False
    text: tuple[str, ...] = ()
    date: str | None = None
    date_order: DateOrder | None = None

    @property
    def unit(self) -> str:
        """What the intervals take to be independent."""
        return self.cluster or "document"


def parse_scope(given: Mapping[str, Any], inherited: Scope | None = None) -> Scope:
    """Check keyword arguments, allowing one string for a list."""
    chosen = {**msgspec.structs.asdict(inherited or Scope()), **given}
    for name in ("by", "where", "text"):
        if isinstance(chosen[name], str | None):
            chosen[name] = [chosen[name]] if chosen[name] else []
    return checked(chosen, Scope, "option")


def existing_paths(given: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """One path or several, each once."""
    listed = [given] if isinstance(given, str | PathLike) else given
    if not isinstance(listed, Iterable) or hasattr(listed, "columns"):
        raise UsageError("give the paths of files; write a frame to Parquet first")
    paths = {path.resolve(): path for path in map(Path, listed)}
    if not paths:
        raise UsageError("no file was given")
    for path in paths.values():
        if not path.exists():
            raise UsageError(f"{path} does not exist")
    return list(paths.values())


def output_path(given: AnyPath, *suffixes: str) -> Path:
    """Checked before the work starts. The suffix keeps an output from replacing an input."""
    path = Path(given)
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: the output's name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise UsageError(f"the folder {path.parent} does not exist")
    return path
