"""What an annotated file holds, going by its first rows and its run record."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hvtag.columns import PREFIX, ROW_COLUMNS, SENTENCE_COLUMNS
from hvtag.errors import UsageError
from hvtag.fields import Fields, look_up, names_in
from hvtag.findings.corpus.batches import LANDMARK
from hvtag.findings.corpus.files import record_beside
from hvtag.findings.saved import open_table
from hvtag.reading.chunks import MOST_SAMPLE_ROWS, SAMPLE_ROWS
from hvtag.reading.selection import TEXT_NAMES, is_prose, loosely
from hvtag.running.record import Record

REQUIRED = ("hv_file", "hv_row", "hv_model", "hv_status", "hv_n_sentences")
NOT_SCORES = {column.name for column in (*ROW_COLUMNS, *SENTENCE_COLUMNS)}
MOST_NAMES_SHOWN = 40


@dataclass(frozen=True)
class Contents:
    path: Path
    record: Record | None
    spelling: dict[str, str]  # of each column that was asked for, and of hvtag's own
    scores: list[str]
    text: list[str]  # as the file spells them; empty if it has no text

    @property
    def per_sentence(self) -> bool:
        return "hv_sentence_index" in self.spelling


def inspect(path: Path, wishes: Sequence[str], text: Sequence[str]) -> Contents | None:
    """None for a file without rows."""
    with open_table(path, LANDMARK) as table:
        rows = table.whole_rows()
        sample = list(islice(rows, SAMPLE_ROWS))
        names = names_in([table.header, *sample])
        # In JSONL, an optional field may be absent from the first rows.
        for row in islice(rows, 0 if table.header else MOST_SAMPLE_ROWS):
            if all(_find(wish, names, sample) for wish in (*wishes, *text)):
                break
            sample = [*sample[:SAMPLE_ROWS], row]
            names = names_in([names, row])
    if not sample:
        return None
    ours = {loosely(name): name for name in names if loosely(name).startswith(PREFIX)}
    if lacking := [name for name in REQUIRED if name not in ours]:
        raise UsageError(f"{path} has no column {lacking[0]}; is it an output of `hvtag annotate`?")

    def spelt(wish: str) -> str:
        if found := _find(wish, names, sample):
            return found
        theirs = [name for name in names if name not in ours.values()][:MOST_NAMES_SHOWN]
        raise UsageError(f"{path} has no column {wish!r}. Its own columns: {', '.join(theirs)}")

    record = record_beside(path)
    if "hv_sentence_index" in ours:
        texts = [ours["hv_text"]] if "hv_text" in ours else []
    else:
        texts = list(map(spelt, text)) or _text_columns(record, names, sample)
    scores = [name for name in ours if name not in NOT_SCORES]
    return Contents(path, record, ours | {wish: spelt(wish) for wish in wishes}, scores, texts)


def _find(wish: str, names: list[str], sample: list[Fields]) -> str | None:
    if wish in names or ("." in wish and any(look_up(row, wish) is not None for row in sample)):
        return wish
    return next((name for name in names if loosely(name) == loosely(wish)), None)


def _text_columns(record: Record | None, names: list[str], sample: list[Fields]) -> list[str]:
    if record:
        scored = names_in(each.text_columns for each in record.inputs)
        return [found for wish in scored if (found := _find(wish, names, sample))]
    named = [name for name in names if loosely(name) in TEXT_NAMES]
    return [name for name in named if is_prose(row.get(name) for row in sample)][:1]
