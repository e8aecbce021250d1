"""The drawn sentences: their words, their neighbours and the model's scores."""

from collections.abc import Callable
from functools import partial
from os import fspath
from typing import NamedTuple

import numpy as np
import polars as pl

from hvtag.bundle import open_bundle
from hvtag.columns import probability_column, share_column
from hvtag.documents import prepare
from hvtag.errors import UsageError
from hvtag.findings.corpus.corpus import Corpus
from hvtag.options import AnyPath, Options, parse_options

SHAPING_OPTIONS = ("split", "match", "neighbours", "ignore", "language_check", "mode", "model")
PROBES = 5
# Rounding alone; or, for scores that a GPU may have given, its other arithmetic too.
TOLERANCES = {"cpu": 0.002, "cuda": 0.1}
ADVICE = "annotate the corpus with --per sentence, and sample from that"


class Passage(NamedTuple):
    number: int  # the sentence's place in its document
    before: str
    sentence: str
    after: str


def find_passages(corpus: Corpus, rows: np.ndarray, slots: np.ndarray, reach: int) -> list[Passage]:
    """`reach` is the number of sentences shown on each side."""
    if corpus.per_sentence:
        steps = pl.concat([corpus.rows.select(corpus.unscored.columns), corpus.unscored])
        return _among_rows(corpus, rows, steps, reach)
    if corpus.has_sentences and not any(each.options["split"] for each in corpus.records):
        # Rows that were cut by hand are each other's context only within a cluster.
        steps = corpus.rows.select(
            document=pl.struct("cluster", "file"), index="row", place="place"
        )
        return _among_rows(corpus, rows, steps, reach)
    drawn = zip(rows, slots, corpus.texts(rows), strict=True)
    return [_in_document(corpus, row, slot, text, reach) for row, slot, text in drawn]


def model_scores(
    corpus: Corpus, rows: np.ndarray, passages: list[Passage], model: AnyPath | None
) -> dict[str, np.ndarray]:
    """By column. A document's row holds only means, so its sentences are scored once more."""
    wanted = [name(label) for label in corpus.labels for name in (probability_column, share_column)]
    if corpus.has_sentences:
        return {name: corpus.column(name)[rows] for name in wanted if name in corpus.columns}
    from hvtag.frames import annotate_texts  # ONNX Runtime is needed nowhere else

    options = _options(corpus, rows[0])
    model = fspath(model) if model else options.model
    if open_bundle(model).id.lower() != corpus.model:
        raise UsageError(f"name the folder of the model {corpus.model} with --model, or {ADVICE}")
    score = partial(
        annotate_texts,
        split=False,
        language_check=False,
        mode=options.mode,
        model=model,
        device="cpu",
    )
    _check_means(corpus, rows, score)
    scored = score([each.sentence for each in passages])
    return {name: scored[name].to_numpy() for name in wanted}


def _check_means(corpus: Corpus, rows: np.ndarray, score: Callable[..., pl.DataFrame]) -> None:
    """The correction needs sentences to score alone as they did in their documents."""
    lengths = corpus.array("sentences")
    probes = np.array(
        sorted(set(rows), key=lambda row: (lengths[row] == 1, lengths[row], row))[:PROBES]
    )
    stored = np.array([corpus.score(label)[probes] for label in corpus.labels]).T
    device = corpus.records[0].device if corpus.records else "cuda"
    for row, text, means in zip(probes, corpus.texts(probes), stored, strict=True):
        sentences = prepare(text, _options(corpus, row)).sentences
        again = score([each.text for each in sentences if each.status == "ok"])
        again = again.select(map(probability_column, corpus.labels)).mean()
        if np.abs(again.to_numpy() - means).max() > TOLERANCES[device]:
            raise UsageError(
                f"row {corpus.array('row')[row]} scores differently now: its text changed, or the "
                f"model saw more than one sentence at a time; {ADVICE}"
            )


def _among_rows(corpus: Corpus, rows: np.ndarray, steps: pl.DataFrame, reach: int) -> list[Passage]:
    """`steps` begins with the corpus's rows, and gives each a document, an index and a place."""
    offsets = pl.DataFrame({"offset": range(-reach, reach + 1)})
    wanted = steps[rows].drop("place").with_row_index("drawn").join(offsets, how="cross")
    near = (
        wanted.with_columns(pl.col("index") + pl.col("offset"))
        .join(steps.cast({"index": pl.Int64}), ["document", "index"])
        .unique(["drawn", "offset"])
        .sort("drawn", "offset")
    )
    sides = [(list[str](), list[str]()) for _ in rows]
    texts = corpus.spill.texts(near["place"].to_numpy())
    for drawn, offset, text in zip(near["drawn"], near["offset"], texts, strict=True):
        if offset:
            sides[drawn][offset > 0].append(text)
    found = zip(corpus.array("index")[rows].tolist(), corpus.texts(rows), sides, strict=True)
    return [Passage(n, " ".join(before), own, " ".join(after)) for n, own, (before, after) in found]


def _in_document(corpus: Corpus, row: int, slot: int, text: str, reach: int) -> Passage:
    sentences = prepare(text, _options(corpus, row)).sentences
    scored = [number for number, each in enumerate(sentences) if each.status == "ok"]
    own = corpus.rows.row(row, named=True)
    if len(scored) != own["sentences"]:
        raise UsageError(
            f"row {own['row']} of {own['file']} now has {len(scored)} sentences where "
            f"{own['sentences']} were scored. Restore its text and the run record, or {ADVICE}"
        )
    texts, at = [each.text for each in sentences], scored[slot]
    before, after = texts[max(0, at - reach) : at], texts[at + 1 : at + 1 + reach]
    return Passage(at, " ".join(before), texts[at], " ".join(after))


def _options(corpus: Corpus, row: int) -> Options:
    record = corpus.files[corpus.rows["input"][int(row)]].record
    used = record.options if record else {}
    return parse_options({name: used[name] for name in SHAPING_OPTIONS if name in used})
