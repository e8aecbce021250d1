"""Read the lexica that users hold: LIWC's .dic, NRC's and eMFD's tables, and word lists."""

import csv
import re
from collections.abc import Iterator
from itertools import repeat, zip_longest
from pathlib import Path
from statistics import mode

import msgspec

from hvtag.errors import InputError
from hvtag.lexicon import Lexicon, words_of
from hvtag.reading.stream import HEAD_BYTES, detect_encoding

Entries = Iterator[tuple[str, str, float]]  # a term, a category, a weight
TERM_NAMES = {"word", "words", "term", "terms"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_lexicon(path: str | Path) -> Lexicon:
    content = Path(path).read_bytes()
    text = content.decode(detect_encoding(content[:HEAD_BYTES])).removeprefix("\ufeff").strip()
    if not text:
        raise InputError(f"{path} is empty")
    reader = {"%": _from_dic, "{": _from_json}.get(text[:1], _from_table)
    categories: dict[str, int] = {}
    entries: dict[str, dict[int, float]] = {}
    try:
        for term, category, weight in reader(text):
            if weight and (words := words_of(term)):
                entry = entries.setdefault(" ".join(words) + "*" * term.rstrip().endswith("*"), {})
                entry[categories.setdefault(category, len(categories))] = weight
    except (ValueError, IndexError) as error:
        raise InputError(f"{path} is not a lexicon that hvtag can read: {error}") from error
    if not entries:
        raise InputError(f"{path} has no words")
    return Lexicon(list(categories), entries)


def _from_dic(text: str) -> Entries:
    """Numbered categories between two % lines, then each term with its numbers."""
    _, header, body = re.split(r"^%\s*$", text, maxsplit=2, flags=re.MULTILINE)
    names = dict(line.split()[:2] for line in header.splitlines() if line.strip())
    for line in body.splitlines():
        # LIWC also has rules such as "(02 134)125/464", which depend on the words around.
        if found := re.fullmatch(r"([^()<]+?)((?:\s+\d+)+)\s*", line):
            yield from ((found[1], names[n], 1.0) for n in found[2].split() if n in names)


def _from_json(text: str) -> Entries:
    for category, terms in msgspec.json.decode(text, type=dict[str, list[str]]).items():
        yield from ((term, category, 1.0) for term in terms)


def _from_table(text: str) -> Entries:
    """Terms, with a weight for each category, or with one category and perhaps its weight."""
    columns = _columns(text)
    numeric = [name for name, cells in columns.items() if _is_numeric(cells)]
    worded = [name for name in columns if name not in numeric]
    if not worded:
        raise ValueError("no column has words")
    terms = columns[next((name for name in worded if name.casefold() in TERM_NAMES), worded[0])]
    others = [name for name in worded if columns[name] is not terms]
    if len(numeric) > 1 or (numeric and not others):
        for name in numeric:
            yield from zip(terms, repeat(name), map(_weight, columns[name]))
    elif len(others) > 1:
        raise ValueError(f"its categories could be in {' or '.join(others)}; keep one of them")
    else:
        categories = columns[others[0]] if others else repeat("words")
        weights = map(_weight, columns[numeric[0]]) if numeric else repeat(1.0)
        yield from zip(terms, categories, weights, strict=False)


def _columns(text: str) -> dict[str, list[str]]:
    """Without titles and empty rows or columns. The published lexica often have no header."""
    lines = text.splitlines()
    separator = max("\t;,", key=lambda each: sum(each in line for line in lines))
    cells = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    rows = list(filter(any, cells))
    filled = [sum(map(bool, row)) for row in rows]
    usual = mode(reversed(filled))
    rows = rows[next(n for n, count in enumerate(filled) if (count > 1) == (usual > 1)) :]
    columns = [list(each) for each in zip_longest(*rows, fillvalue="") if any(each)]
    heads = [each[0] for each in columns]
    names_numbers = any(_is_numeric(each[1:]) and not NUMBER.fullmatch(each[0]) for each in columns)
    has_numbers = any(map(NUMBER.fullmatch, heads))
    if has_numbers or not (names_numbers or TERM_NAMES & set(map(str.casefold, heads))):
        return {f"column {place}": each for place, each in enumerate(columns, 1)}
    return {name: own for name, *own in columns if name and any(own)}


def _is_numeric(cells: list[str]) -> bool:
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > sum(map(bool, cells))


def _weight(cell: str) -> float:
    if cell and not NUMBER.fullmatch(cell):
        raise ValueError(f"the weight {cell!r} is not a number")
    return float(cell.replace(",", ".") or 0)
