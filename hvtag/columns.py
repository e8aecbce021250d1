"""The columns that hvtag adds: their names, types and meanings."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from hvtag.decisions import Rules
from hvtag.errors import UsageError
from hvtag.options import Options
from hvtag.taxonomy import CATEGORIES, PRESENCE, VALUE_MEANINGS, constrained

PREFIX = "hv_"
ATTAINMENT_NOTE = "Attained is not approved of: a condemned crackdown is attained dominance."

Kind = Literal["text", "integer", "number", "names"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    group: str = ""  # by which `--columns` can choose it


ROW_COLUMNS = [
    Column("hv_file", "text", "the input's name"),
    Column("hv_row", "integer", "the row's number in the input, from 1"),
    Column("hv_model", "text", "the model's name and short hash"),
    Column(
        "hv_status",
        "text",
        "ok, or why the scores are null: empty, placeholder, not_english, no_match",
    ),
    Column("hv_n_sentences", "integer", "sentences scored"),
    Column("hv_values", "names", "the values found, most frequent first"),
]
SENTENCE_COLUMNS = [
    Column("hv_sentence_index", "integer", "the sentence's place in its document, from 0"),
    Column("hv_start", "integer", "offset of its first code point, from 0"),
    Column("hv_end", "integer", "offset after its last code point"),
    Column("hv_text", "text", "the sentence"),
]


def share_column(output: str) -> str:
    return PREFIX + output


def probability_column(label: str) -> str:
    return f"{PREFIX}{label}_p"


def score_columns(rules: Rules) -> list[Column]:
    """Every score that a model with these rules can give."""
    columns = []
    for label in rules.labels:
        if label == PRESENCE:
            group, subject = "presence", "any value"
        elif label in CATEGORIES:
            group, subject = "categories", "any of " + ", ".join(CATEGORIES[label])
        else:
            group, subject = "values", VALUE_MEANINGS.get(label, label)
        columns.append(Column(share_column(label), "number", f"share about {subject}", group))
    for label in rules.labels:
        meaning = f"mean calibrated probability of {label}"
        columns.append(Column(probability_column(label), "number", meaning, "probabilities"))
    for value in rules.directed_values:
        meaning = f"share that carries {value} as constrained"
        columns.append(Column(share_column(constrained(value)), "number", meaning, "attainment"))
    return columns


def added_columns(rules: Rules, options: Options) -> list[Column]:
    scores = score_columns(rules)
    if options.columns is not None:
        scores = _choose(scores, options.columns)
    per_sentence = SENTENCE_COLUMNS if options.per == "sentence" else []
    # `--keep` is how users leave out text that they may not share, so it covers hv_text too.
    if options.keep is not None and "hv_text" not in options.keep:
        per_sentence = [column for column in per_sentence if column.name != "hv_text"]
    return [*ROW_COLUMNS, *per_sentence, *scores]


def _choose(columns: list[Column], wishes: Sequence[str]) -> list[Column]:
    chosen: set[Column] = set()
    for wish in wishes:
        pattern = PREFIX + wish.removeprefix(PREFIX)
        found = {each for each in columns if wish == each.group or fnmatchcase(each.name, pattern)}
        if not found:
            groups = ", ".join(dict.fromkeys(column.group for column in columns))
            raise UsageError(
                f"--columns: {wish!r} is neither a group ({groups}) nor a score in `hvtag info`"
            )
        chosen |= found
    return [column for column in columns if column in chosen]
