"""One pass over the files: a slim row in memory for each of theirs, and the rest spilt."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from hvtag.documents import TEXT_SEPARATOR
from hvtag.findings.corpus.batches import COUNT, SCORE, Schema, read_batches
from hvtag.findings.corpus.cells import FORMULA_GUARD, loose
from hvtag.findings.corpus.checks import few_groups
from hvtag.findings.corpus.conditions import Condition
from hvtag.findings.corpus.contents import Contents
from hvtag.findings.corpus.spill import Spill
from hvtag.findings.scope import Scope

COUNTS = {"row": "hv_row", "index": "hv_sentence_index", "sentences": "hv_n_sentences"}
NAMES = {"file": "hv_file", "model": "hv_model", "status": "hv_status"}
BY_COLUMNS = "^by_.*$"


class Scan(NamedTuple):
    rows: pl.DataFrame  # those that meet the conditions, each with its `place` in the spill
    spill: Spill
    rows_read: int


def scan(
    files: Sequence[Contents],
    scores: list[str],
    scope: Scope,
    conditions: list[Condition],
    most_text: float,
) -> Scan:
    """Every lone sentence is spilt. Of longer texts, a random `most_text` bytes or so are."""
    spill = Spill(scores)
    comparisons = [each for each in conditions if each.is_comparison]
    is_long = pl.col("sentences") > 1
    slim, rows_read, long_text, one_in = [], 0, 0, 1
    for number, contents in enumerate(files):
        cell = {name: pl.col(spelt).cast(pl.String) for name, spelt in contents.spelling.items()}
        tests = [each.matches(cell[each.column]) for each in conditions if not each.is_comparison]
        columns = _slim_columns(contents, cell, scope) | {"input": pl.lit(number, pl.UInt32)}
        columns |= {f"compared_{n}": cell[each.column] for n, each in enumerate(comparisons)}
        schema = _schema(contents, scores, wanted_columns(scope, conditions))
        for batch in read_batches(contents.path, schema, contents.spelling["hv_status"]):
            rows_read += len(batch)
            batch = batch.filter(*tests) if tests else batch
            rows = batch.select(**columns)
            if scope.by and not comparisons:  # early, since reading on may take minutes
                few_groups(rows.select(BY_COLUMNS).n_unique())
            # Without its text, a row is told from another by a score.
            content = rows["text"] if contents.text else batch[contents.spelling[scores[0]]]
            rows = rows.with_columns(
                text_hash=content.hash(), characters=pl.col("text").str.len_bytes()
            )
            long_text += rows.select(pl.col("characters").filter(is_long).sum()).item()
            # Doubling means that what is kept in the end was kept all along.
            while long_text > most_text * one_in:
                one_in *= 2
            kept = pl.when(~is_long | _is_kept(one_in)).then("text").otherwise(pl.lit(""))
            texts = rows.select(kept).to_series()
            spill.append({name: batch[contents.spelling[name]] for name in scores}, texts)
            slim.append(rows.drop("text"))
    rows = pl.concat(slim, rechunk=True).with_row_index("place")
    passed = [
        each.compare(rows.drop_in_place(f"compared_{n}"), rows["file"], scope)
        for n, each in enumerate(comparisons)
    ]
    rows = rows.with_columns(is_sampled=_is_kept(one_in)).drop("lot")
    return Scan(rows.filter(*passed) if passed else rows, spill, rows_read)


def wanted_columns(scope: Scope, conditions: list[Condition]) -> list[str]:
    named = (*scope.by, scope.cluster, scope.date, *(each.column for each in conditions))
    return [name for name in named if name]


def _is_kept(one_in: int) -> pl.Expr:
    return pl.col("lot") % one_in == 0


def _schema(contents: Contents, scores: list[str], wishes: list[str]) -> Schema:
    kinds = dict.fromkeys((*wishes, *NAMES.values()), pl.String)
    numbers = {**dict.fromkeys(COUNTS.values(), COUNT), **dict.fromkeys(scores, SCORE)}
    spelling = contents.spelling
    own = {spelling[name]: kind for name, kind in {**kinds, **numbers}.items() if name in spelling}
    return {**dict.fromkeys(contents.text, pl.String), **own}


def _slim_columns(contents: Contents, cell: dict[str, pl.Expr], scope: Scope) -> dict[str, pl.Expr]:
    def count(name: str) -> pl.Expr:
        number = pl.col(contents.spelling[name]) if name in contents.spelling else pl.lit(0)
        return number.cast(pl.UInt32, strict=False).fill_null(0)

    nothing = pl.lit(None, pl.String)
    cluster = loose(cell[scope.cluster]) if scope.cluster else nothing
    names = NAMES | {f"by_{number}": name for number, name in enumerate(scope.by)}
    return {
        **{ours: count(name) for ours, name in COUNTS.items()},
        **{ours: cell[name].fill_null("").cast(pl.Categorical) for ours, name in names.items()},
        "cluster": pl.when(cluster != "").then(cluster.hash()),
        "date": cell[scope.date] if scope.date else nothing,
        "text": _text(contents),
        "lot": count("hv_row").hash() ^ cell["hv_file"].hash(),
    }


def _text(contents: Contents) -> pl.Expr:
    parts = [pl.col(name).fill_null("") for name in contents.text] or [pl.lit("")]
    guarded = (
        pl.when(part.str.starts_with("'")).then(part).str.replace(FORMULA_GUARD, "$1")
        for part in parts
    )
    bare = list(map(pl.coalesce, guarded, parts, strict=True))
    return pl.concat_str(bare, separator=TEXT_SEPARATOR) if len(bare) > 1 else bare[0]
