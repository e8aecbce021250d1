"""From texts to the added columns: split, score, decide, aggregate."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from hvtag.bundle import Bundle
from hvtag.columns import added_columns, probability_column, share_column
from hvtag.decisions import Mode
from hvtag.documents import Document, Sentence, prepare
from hvtag.errors import UsageError
from hvtag.options import Options
from hvtag.scorer import Scorer

SHARE_DECIMALS = 6
PROBABILITY_DECIMALS = 4


@dataclass(frozen=True)
class Tagged:
    """Output rows, one per document or sentence, as one array per added column."""

    sources: np.ndarray  # the index of each row's text
    columns: dict[str, np.ndarray]  # a score is NaN where nothing was scored
    counts: Counter[str]


def choose_mode(bundle: Bundle, options: Options) -> Mode:
    rules = bundle.manifest.rules
    mode = options.mode or rules.default_mode
    if mode not in rules.modes:
        raise UsageError(
            f"{bundle.id} has no gates for --mode {mode}: use {' or '.join(rules.modes)}"
        )
    return mode


class Tagger:
    def __init__(self, bundle: Bundle, scorer: Scorer, options: Options) -> None:
        self.options = options
        self.columns = added_columns(bundle.manifest.rules, options)
        self._model = bundle.id
        self._rules = bundle.manifest.rules
        self._mode = choose_mode(bundle, options)
        self._scorer = scorer

    def tag(self, groups: Sequence[Sequence[str]]) -> list[Tagged]:
        """Tag several lists of texts. They are scored together, since tiny batches are slow."""
        documents = [[prepare(text, self.options) for text in texts] for texts in groups]
        sentences = [_to_score(group) for group in documents]
        windows = self._scorer.tokenize([text for group in sentences for text in group])
        logits = self._scorer.logits(windows)
        bounds = pairwise(accumulate(map(len, sentences), initial=0))
        return [
            self._aggregate(group, logits[start:end], windows.counts[start:end] > 1)
            for group, (start, end) in zip(documents, bounds, strict=True)
        ]

    def _aggregate(
        self, documents: list[Document], logits: np.ndarray, windowed: np.ndarray
    ) -> Tagged:
        if self.options.per == "document":
            sources = np.arange(len(documents))
            columns = {
                "hv_status": _objects([document.status for document in documents]),
                "hv_n_sentences": np.array([len(_to_score([each])) for each in documents], int),
            }
        else:
            sources = np.repeat(range(len(documents)), [len(d.sentences) or 1 for d in documents])
            columns = _sentence_columns(documents)
        columns["hv_model"] = _objects([self._model] * len(sources))
        columns |= self._scores(logits, columns["hv_n_sentences"])
        counts = Counter[str](document.status for document in documents)
        counts.update(
            rows_in=len(documents),
            rows_out=len(sources),
            sentences=len(logits),
            windowed_sentences=int(windowed.sum()),
            repaired_texts=sum(document.repaired for document in documents),
        )
        return Tagged(sources.astype(np.int64), columns, counts)

    def _scores(self, logits: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
        """Average over runs of `sizes` consecutive sentences, one run per output row."""
        decisions = self._rules.decide(logits, self._mode)
        row_of_sentence = np.repeat(np.arange(len(sizes)), sizes)
        divisors = np.where(sizes > 0, sizes, np.nan)

        def mean(by_sentence: np.ndarray) -> np.ndarray:
            return np.bincount(row_of_sentence, by_sentence, len(sizes)) / divisors

        scores = {}
        for name, on in decisions.on.items():
            scores[share_column(name)] = mean(on).round(SHARE_DECIMALS)
        for label, probability in decisions.probability.items():
            scores[probability_column(label)] = mean(probability).round(PROBABILITY_DECIMALS)

        found: list[Any] = [[] if size else None for size in sizes]
        ranked = sorted(
            (-scores[share_column(value)][row], -scores[probability_column(value)][row], row, value)
            for value in self._rules.values
            for row in np.flatnonzero(scores[share_column(value)] > 0)
        )
        for _, _, row, value in ranked:
            found[row].append(value)
        return {"hv_values": _objects(found), **scores}


def _to_score(documents: list[Document]) -> list[str]:
    return [s.text for document in documents for s in document.sentences if s.status == "ok"]


def _sentence_columns(documents: list[Document]) -> dict[str, np.ndarray]:
    rows: list[tuple[Any, ...]] = []
    for document in documents:
        # A document without sentences keeps one row, so that nothing vanishes.
        without_sentences = [(None, None, None, None, document.status)]
        rows += [(i, *each) for i, each in enumerate(document.sentences)] or without_sentences
    names = ["hv_sentence_index", *(f"hv_{field}" for field in Sentence._fields)]
    columns = {name: _objects([row[place] for row in rows]) for place, name in enumerate(names)}
    return {**columns, "hv_n_sentences": (columns["hv_status"] == "ok").astype(int)}


def _objects(items: Sequence[Any]) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items))
