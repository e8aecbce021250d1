"""Paired tests between systems' predictions, all Boolean arrays of [sentences, labels]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from hvtag import metrics

RESAMPLES = 2000
ALPHA = 0.05
DRAWS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Gain:
    """Of a system's mean F1 over a baseline's."""

    difference: float
    lower_bound: float  # each bound is one-sided, at 95%
    upper_bound: float
    p: float  # the share of resamples in which the system is no better


@dataclass(frozen=True)
class McNemar:
    """One array of [labels] each."""

    only_system_right: np.ndarray
    only_baseline_right: np.ndarray
    p: np.ndarray
    q: np.ndarray  # p after Benjamini and Hochberg's correction over the labels


def resampled_sums(table: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """[resamples, columns]: the column sums of `table` with its rows drawn with replacement."""
    random, rows = np.random.default_rng(seed), len(table)
    table = table.astype(np.float32)
    sums = []
    # A resample is a count for each row, so one matrix product adds up many of them.
    for some in np.array_split(np.arange(resamples), 1 + resamples * rows // DRAWS_AT_ONCE):
        counts = [np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in some]
        sums.append(np.array(counts, np.float32).reshape(-1, rows) @ table)
    return np.concatenate(sums).astype(np.float64)


def bootstrap(
    gold: np.ndarray,
    systems: Sequence[np.ndarray],
    baseline: np.ndarray,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> list[Gain]:
    """Every system is scored on the same resamples as the baseline."""
    everyone = [baseline, *systems]
    table = np.hstack([gold, *everyone, *(gold & said for said in everyone)])
    sums = resampled_sums(table, resamples, seed).reshape(resamples, -1, gold.shape[1])
    positives, predicted, hits = np.split(sums, [1, 1 + len(everyone)], axis=1)
    mean_f1 = metrics.f1_of_counts(hits, positives, predicted).mean(2).T
    return [
        Gain(
            difference=metrics.mean_f1(gold, said) - metrics.mean_f1(gold, baseline),
            lower_bound=float(np.quantile(gains, ALPHA)),
            upper_bound=float(np.quantile(gains, 1 - ALPHA)),
            p=float((gains <= 0).mean()),
        )
        for said, gains in zip(systems, mean_f1[1:] - mean_f1[0], strict=True)
    ]


def official_f1_interval(
    gold: np.ndarray, said: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    """Two-sided, at 95%. Rows of one group are drawn together."""
    group = np.unique(groups, return_inverse=True)[1]
    table = np.zeros((group.max() + 1, 3 * gold.shape[1]))
    np.add.at(table, group, np.hstack([gold & said, gold, said]))
    counts = resampled_sums(table, RESAMPLES, seed=0).reshape(RESAMPLES, 3, -1)
    scores = [metrics.official_of_counts(*each)[-1] for each in counts]
    low, high = np.quantile(scores, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def mcnemar(gold: np.ndarray, system: np.ndarray, baseline: np.ndarray) -> McNemar:
    """Exact and two-sided, over all sentences."""
    differ = system != baseline
    wins, losses = ((differ & (said == gold)).sum(0) for said in (system, baseline))
    p = np.minimum(1, 2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5))
    return McNemar(wins, losses, p, stats.false_discovery_control(p))
