"""Choose sentences at random, each with a known chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hvtag.findings.corpus.corpus import Corpus

# A group that cannot have this many is pooled with the other small ones.
SMALLEST_STRATUM = 30
# This part of the sample ignores the model, so that what it misses can still be found.
BLIND_SHARE = 0.5
# A value rarer than this is sought no harder, or it would take the whole sample.
RAREST_SOUGHT = 0.01


@dataclass(frozen=True)
class Plan:
    """One entry for each of the corpus's rows."""

    strata: np.ndarray
    sentences: np.ndarray
    chances: np.ndarray  # of each sentence in the row


def plan_sample(corpus: Corpus, size: int, sought: Sequence[str]) -> Plan:
    """Sentences that may show one of the `sought` values get a better chance."""
    sentences = corpus.array("sentences").astype(np.int64)
    size = min(size, int(sentences.sum()))
    strata, quotas = _stratify(corpus, sentences, size)
    claims = corpus.array("weight") / sentences
    if sought:
        doubt = _doubt(corpus, sought)
        usual = np.average(doubt, weights=corpus.array("weight"))
        claims = claims * (BLIND_SHARE + (1 - BLIND_SHARE) * doubt / (usual or 1))
    chances = np.empty(len(claims))
    for stratum, quota in enumerate(quotas):
        own = strata == stratum
        chances[own] = _capped(claims[own], sentences[own], quota)
    return Plan(strata, sentences, chances)


def draw(plan: Plan, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and which scored sentence of each, in random order so that any first part is a sample.

    Systematic sampling from a shuffled list meets every chance exactly, with a fixed size.
    """
    random = np.random.default_rng(seed)
    order = random.permutation(len(plan.strata))
    order = order[np.argsort(plan.strata[order], kind="stable")]
    bounds = np.cumsum((plan.chances * plan.sentences)[order])
    points = random.random() + np.arange(round(bounds[-1]))
    hits = order[np.searchsorted(bounds, points).clip(max=len(order) - 1)]
    rows, counts = np.unique(hits, return_counts=True)
    slots = np.zeros(len(hits), int)
    for row, count, end in zip(rows, counts, counts.cumsum(), strict=True):
        if plan.sentences[row] > 1:
            slots[end - count : end] = random.choice(plan.sentences[row], count, replace=False)
    shuffled = random.permutation(len(hits))
    return rows.repeat(counts)[shuffled], slots[shuffled]


def _stratify(corpus: Corpus, sentences: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """As many of the largest groups as can have enough each, and one stratum for the rest.

    Quotas follow the square root of size: between the best for comparing groups, which is equal,
    and the best for the whole, which is proportional.
    """
    groups = corpus.array("group")
    ranks = np.argsort(np.argsort(-corpus.by_group.totals, kind="stable"))[groups]
    for last in range(min(ranks.max(), size // SMALLEST_STRATUM), -1, -1):
        strata = np.minimum(ranks, last)
        room = np.bincount(strata, sentences)
        claims = np.sqrt(np.bincount(strata, corpus.array("weight")))
        exact = _capped(claims / room, room, size) * room
        quotas = np.diff(np.rint(exact.cumsum()), prepend=0)
        needed = np.minimum(room, [*[SMALLEST_STRATUM] * last, 2])  # the last is the pool
        if (quotas >= needed).all():
            break
    return strata, np.minimum(quotas, room)


def _doubt(corpus: Corpus, values: Sequence[str]) -> np.ndarray:
    """The error to expect in each row, with a rare value's counting for more."""
    squares = np.zeros(len(corpus.rows))
    for score in map(corpus.score, values):
        squares += score * (1 - score) / max(score.mean(), RAREST_SOUGHT)
    return np.sqrt(squares)


def _capped(claims: np.ndarray, counts: np.ndarray, total: float) -> np.ndarray:
    """Chances in proportion to `claims`, but at most 1, that pick `total` of all the `counts`."""
    certain = np.zeros(len(claims), bool)
    while not certain.all():
        scale = (total - counts[certain].sum()) / (claims * counts)[~certain].sum()
        over = ~certain & (claims * scale >= 1)
        if not over.any():
            return np.where(certain, 1, claims * scale)
        certain |= over
    return np.ones(len(claims))
