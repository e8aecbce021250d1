"""Read filled sheets, and check them against the sample's design."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hvtag.errors import InputError
from hvtag.fields import Fields, names_in, to_text
from hvtag.findings.coding.sheets import NONE, digest
from hvtag.findings.saved import open_table
from hvtag.findings.stored import Design
from hvtag.taxonomy import CATEGORIES, PRESENCE, VALUES, values_among

log = logging.getLogger(__name__)

# Spreadsheets save a ticked box as TRUE in their own language.
YES = {"1", "x", "y", "yes", "✓", "✔", "true", "wahr", "vrai", "verdadero", "vero", "waar"}
NO = {"0", "n", "no", "-", "false", "falsch", "faux", "falso", "onwaar"}
BLANK = {"", "na", "nan"}
# Coders may mend a typing error, and a few sentences may not survive an encoding.
TOLERATED_CHANGED_SHARE = 0.1
# No mark at all, where the model expects this many, means that nobody looked.
SURELY_PRESENT = 15
MOST_IDS_SHOWN = 8

Codes = dict[str, np.ndarray]  # by label: [coders, sentences], 0 or 1, and NaN where not coded


class _Sheet(NamedTuple):
    path: Path
    marks: dict[str, np.ndarray]
    coded: set[int]  # ids
    blank: set[int]


def read_codes(paths: Sequence[Path], design: Design, skip_blank: bool) -> Codes:
    sheets = [_read_sheet(path, design) for path in paths]
    if not skip_blank:
        _refuse_gaps(sheets)
    codes = {}
    for value in design.values:
        if all(value in sheet.marks for sheet in sheets):
            codes[value] = np.array([sheet.marks[value] for sheet in sheets])
    for value in _overlooked(codes, design):
        log.warning("No sentence is marked %s, so it is taken as not coded and left out", value)
        del codes[value]
    if not codes:
        raise InputError("the sheets have no value in common that was coded")
    every_value = (*VALUES, *values_among(design.labels))
    for label, members in {PRESENCE: every_value, **CATEGORIES}.items():
        # With only some of its values on the sheet, a category would seem rarer than it is.
        if set(members) <= codes.keys():
            codes[label] = np.max([codes[value] for value in members], axis=0)
    return {label: codes[label] for label in design.labels if label in codes}


def _overlooked(codes: Codes, design: Design) -> list[str]:
    """The values without a mark, if together they are too common for that to be true."""
    unmarked = [value for value, marks in codes.items() if not np.nansum(marks)]
    chances = np.array([each.probabilities for each in design.sentences])
    expected = sum(
        chances[np.isfinite(codes[value]).any(0), design.labels.index(value)].sum()
        for value in unmarked
    )
    return unmarked if expected > SURELY_PRESENT else []


def _read_sheet(path: Path, design: Design) -> _Sheet:
    with open_table(path, "id") as table:
        rows = [{_plain(n): to_text(cell) for n, cell in row.items()} for row in table.whole_rows()]
        columns = names_in(rows)
        values = [value for value in design.values if _plain(value) in columns]
        if "id" not in columns or not values:
            raise InputError("it is not a sheet from `hvtag sample`: it lacks id or the values")
        by_id = _by_id(rows, len(design.sentences))
        _check_sentences(by_id, design)
        marks = np.full((len(design.sentences), len(values)), np.nan)
        for id, row in by_id.items():
            marks[id - 1] = _marks(id, row, values)
        if np.isnan(marks).all():
            raise InputError("no row is coded yet")
    coded = set((np.flatnonzero(np.isfinite(marks[:, 0])) + 1).tolist())
    return _Sheet(path, dict(zip(values, marks.T, strict=True)), coded, by_id.keys() - coded)


def _refuse_gaps(sheets: list[_Sheet]) -> None:
    """Such a row usually means "no value", and leaving it out would raise every share."""
    coded = set().union(*(sheet.coded for sheet in sheets))
    for sheet in sheets:
        between = range(min(sheet.coded), max(sheet.coded))
        # A row may be missing from a second coder's sheet, but not from everybody's.
        if gaps := [id for id in between if id in sheet.blank or id not in coded]:
            shown = ", ".join(map(str, gaps[:MOST_IDS_SHOWN]))
            raise InputError(
                f"{sheet.path}: between its coded rows are {len(gaps)} without a mark "
                f"(id {shown}). Mark a value or none in each; or, if they were passed over at "
                "random, use --skip-blank"
            )


def _by_id(rows: list[Fields], count: int) -> dict[int, Fields]:
    by_id = {}
    for row in rows:
        spelt = re.sub(r"[.,]0{1,2}$|[\s.,']", "", row["id"].strip())
        if not spelt.isdecimal():
            if row.get("sentence", "").strip() and spelt.lower() != "id":
                raise InputError(f"the row of {row['sentence'][:40]!r} has lost its id")
            continue  # a total, a remark or the header again
        if not 1 <= int(spelt) <= count:
            raise InputError(f"id {spelt} is not in this sample of {count}; see --design")
        if int(spelt) in by_id:
            raise InputError(f"id {spelt} appears twice; give each coder a file")
        by_id[int(spelt)] = row
    return by_id


def _check_sentences(by_id: dict[int, Fields], design: Design) -> None:
    drawn = {each.digest for each in design.sentences} - {digest("")}
    found = {id: digest(row["sentence"]) for id, row in by_id.items() if "sentence" in row}
    changed = [id for id, each in found.items() if each != design.sentences[id - 1].digest]
    moved = [id for id in changed if found[id] in drawn]
    if moved or len(changed) > TOLERATED_CHANGED_SHARE * len(found):
        raise InputError(
            f"id {(moved or changed)[0]} is not beside the sentence that was drawn for it. Either "
            "only some columns were sorted, or the sheet is of another sample; see --design"
        )


def _marks(id: int, row: Fields, values: list[str]) -> list[float]:
    marks = {}
    for name in (NONE, *values):
        cell = row.get(_plain(name), "").strip().casefold()
        with suppress(ValueError):
            cell = f"{float(cell.replace(',', '.')):g}"
        if cell not in YES | NO | BLANK:
            raise InputError(f"id {id} has {cell[:30]!r} under {name}; put 1, or leave it empty")
        marks[name] = None if cell in BLANK else cell in YES
    none = marks.pop(NONE)
    if none and any(marks.values()):
        raise InputError(
            f"id {id} is marked both none and {max(marks, key=lambda n: marks[n] or 0)}"
        )
    is_coded = none or any(marks.values()) or None not in marks.values()
    return [float(bool(mark)) if is_coded else np.nan for mark in marks.values()]


def _plain(name: str) -> str:
    """Equal for `Self-direction: thought` and `self_direction_thought`."""
    return re.sub(r"[\W_]", "", name.casefold())
