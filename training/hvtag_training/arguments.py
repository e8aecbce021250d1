"""The Python functions take one path or several."""

from pathlib import Path

from hvtag.errors import UsageError

Paths = str | Path | list[str | Path] | tuple[str | Path, ...]


def listed(paths: Paths) -> list[str | Path]:
    if not paths:
        raise UsageError("give at least one model")
    return [paths] if isinstance(paths, str | Path) else list(paths)
