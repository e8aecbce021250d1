"""Read labelled files: ValueEval'24 and '23, `annotate`'s output, and users' own tables."""

from pathlib import Path

import polars as pl

from hvtag.columns import PREFIX
from hvtag.errors import InputError
from hvtag.fields import names_in, to_text, utf8
from hvtag.labels.cells import LISTS, Columns, annotated_labels, coded_labels
from hvtag.labels.labelled import Labelled
from hvtag.labels.matching import places_in
from hvtag.labels.names import label_called, plain
from hvtag.options import Options
from hvtag.reading.selection import TEXT_NAMES, is_prose
from hvtag.reading.source import Source, open_source

SPLITS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test",),
}
ARGUMENT = ["conclusion", "stance", "premise"]


def read_gold(path: str | Path) -> Labelled:
    """A labelled file, or a ValueEval'24 folder. ValueEval's texts come from the file beside it."""
    path = _file(path, "labels.tsv")
    columns = read_columns(path)
    if "hv_model" not in columns:
        columns = {name.removeprefix(PREFIX): cells for name, cells in columns.items()}
    gold = _labelled(path, columns, is_run=False)
    kind = "arguments" if "argument_id" in gold.fields else "sentences"
    beside = path.with_name(path.name.replace("labels", kind))
    if "text" in gold.fields or beside == path or not beside.is_file():
        return gold
    texts = read_texts(beside).fields
    if texts.height != len(gold):
        raise InputError(f"{path} has {len(gold):,} rows, and {beside} has {texts.height:,}")
    return Labelled(gold.origin, texts[places_in(texts, str(beside), gold)], gold.labels)


def read_run(path: str | Path) -> Labelled:
    """Predictions: a run file of either year, `annotate`'s output, or any labelled table."""
    return _labelled(Path(path), read_columns(Path(path)), is_run=True)


def read_texts(path: str | Path) -> Labelled:
    """Any table, without the labels that it may have."""
    return Labelled(str(path), _fields(read_columns(_file(path, "sentences.tsv"))), pl.DataFrame())


def read_split(folder: str | Path, split: str) -> Labelled:
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    paths = sorted(Path(folder).iterdir())
    for pattern in ("{}-english", "labels-{}.tsv", "{}"):
        names = {pattern.format(name) for name in SPLITS[split]}
        found = [
            path
            for path in paths
            if names & {path.name.casefold(), path.name.casefold().partition(".")[0]}
            and ".hvtag." not in path.name
        ]
        if len(found) > 1:
            raise InputError(f"the {split} split could be {' or '.join(map(str, found))}")
        if found:
            return read_gold(found[0])
    raise InputError(
        f"{folder} has no {split} split: no {split}.jsonl, {split}.csv, "
        f"labels-{SPLITS[split][split == 'train']}.tsv or ValueEval'24 folder"
    )


def _file(path: str | Path, name_in_folder: str) -> Path:
    return Path(path, name_in_folder) if Path(path).is_dir() else Path(path)


def _labelled(path: Path, columns: Columns, is_run: bool) -> Labelled:
    # `annotate` carries its input's columns, so its output may hold the gold labels too.
    is_annotated = is_run and any(name.startswith(PREFIX) for name in columns)
    try:
        labels = annotated_labels(columns) if is_annotated else coded_labels(columns, is_run)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if labels.is_empty():
        raise InputError(
            f"{path} has no labels: no column is named after a value"
            + ("" if is_annotated else f", or is one of {', '.join(LISTS)}")
        )
    labelled = Labelled(str(path), _fields(columns), labels)
    return _by_document(labelled) if "hv_sentence_index" in columns and is_run else labelled


def _by_document(sentences: Labelled) -> Labelled:
    starts = sentences.fields["hv_sentence_index"].is_in(["0", ""])
    labels = sentences.labels.group_by(starts.cum_sum(), maintain_order=True).agg(pl.all().max())
    fields = sentences.fields.filter(starts).drop("text", strict=False)
    return Labelled(sentences.origin, fields, labels.drop(starts.name))


def read_columns(path: Path, options: Options | None = None) -> Columns:
    try:
        with open_source(Source(path.name, path), options or Options()) as opened:
            rows = list(opened.table.whole_rows())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not rows:
        raise InputError(f"{path} has no rows")
    columns: Columns = {}
    for name in names_in(rows):
        if plain(name) in columns and label_called(name):
            raise InputError(f"{path} has two columns for {plain(name)}")
        columns.setdefault(plain(name), [row.get(name) for row in rows])
    return columns


def _fields(columns: Columns) -> pl.DataFrame:
    def is_label(name: str) -> bool:
        stem, _, suffix = name.removeprefix(PREFIX).rpartition("_")
        is_facet = suffix in ("attained", "constrained", "con", "p") and label_called(stem)
        return bool(is_facet or label_called(name.removeprefix(PREFIX)) or name in LISTS)

    fields = {
        name: [utf8(to_text(cell)).decode() for cell in cells]
        for name, cells in columns.items()
        if not is_label(name)
    }
    named = [name for name in ("text", "hv_text", *map(plain, TEXT_NAMES)) if name in fields]
    prose = [name for name, cells in fields.items() if is_prose(cells[:200])]
    plausible = [name for name in named if name in prose] or named or prose * (len(prose) == 1)
    if fields.keys() >= set(ARGUMENT):
        fields["text"] = [" ".join(parts) for parts in zip(*map(fields.get, ARGUMENT), strict=True)]
    elif plausible:
        fields.setdefault("text", fields[plausible[0]])
    rows = len(next(iter(columns.values())))
    # The row numbers keep the table's height where a file has nothing but labels.
    return pl.DataFrame({**fields, "_row": [str(row + 1) for row in range(rows)]})
