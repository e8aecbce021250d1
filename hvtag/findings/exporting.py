"""Write tables, figures and the methods as files of their own."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from hvtag.atomic import write_whole
from hvtag.errors import UsageError
from hvtag.options import AnyPath
from hvtag.writing.delimited import inert

HASHES = ".hvtag-export"


def export_files(
    folder: AnyPath, tables: Mapping[str, pl.DataFrame], texts: Mapping[str, str]
) -> None:
    """Replace only what an earlier export wrote: a user's own file may have one of these names."""
    files = {
        Path(folder, f"{name}.csv"): as_csv(each) for name, each in tables.items() if len(each)
    }
    files |= {Path(folder, name): text.encode() for name, text in texts.items()}
    ledger = Path(folder, HASHES)
    ours = set(ledger.read_text().split()) if ledger.exists() else set()
    for path in files:
        if path.exists() and _hash(path.read_bytes()) not in ours:
            raise UsageError(f"--export would replace {path}, which is yours or was edited")
    ledger.parent.mkdir(parents=True, exist_ok=True)
    write_whole(ledger, "\n".join(sorted(ours.union(map(_hash, files.values())))).encode())
    for path, content in files.items():
        write_whole(path, content)


def as_csv(table: pl.DataFrame) -> bytes:
    """With six significant digits, and with no text that a spreadsheet would run."""
    guarded = (
        cells.replace({cell: inert(cell) for cell in cells.drop_nulls().unique()})
        for cells in table.select(pl.col(pl.String))
    )
    return table.with_columns(*guarded, pl.col(pl.Float64).round_sig_figs(6)).write_csv().encode()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
