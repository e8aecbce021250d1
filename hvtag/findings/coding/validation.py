"""How far coders agree with each other, and the model with them."""

import numpy as np
import polars as pl

from hvtag.findings.coding.codes import Codes
from hvtag.findings.coding.corrected_tables import Samples, Scores
from hvtag.findings.coding.correction import CodedSample
from hvtag.findings.intervals import half_width
from hvtag.findings.results import stack
from hvtag.taxonomy import values_among

POOLED_VALUES = "all_values"


def agreement(codes: Codes) -> pl.DataFrame:
    """On the sentences that two or more people coded."""
    rows = []
    for label, marks in codes.items():
        marks = marks[:, np.isfinite(marks).sum(0) > 1]
        if marks.size:
            coders, yes = np.isfinite(marks).sum(0), np.nansum(marks, 0)
            # Krippendorff's coincidences of a yes with a no, as seen and as chance would have them.
            seen = (yes * (coders - yes) / (coders - 1)).sum()
            by_chance = yes.sum() * (coders - yes).sum() / (coders.sum() - 1)
            rows.append(
                {
                    "label": [label],
                    "sentences": len(yes),
                    "marked": int((yes > 0).sum()),
                    "unanimous": float(((yes == 0) | (yes == coders)).mean()),
                    "alpha": 1 - seen / by_chance if by_chance else np.nan,
                }
            )
    return stack(rows)


def accuracy(samples: Samples, found: Scores, coded: Scores) -> pl.DataFrame:
    """Precision and recall, weighted back to the corpus. Coders who split give part of a case."""
    tallies = {
        label: np.array([found[label] * coded[label], found[label], coded[label]])
        for label in coded
        if label in found
    }
    if values := values_among(tallies):
        tallies = {POOLED_VALUES: np.sum([tallies[value] for value in values], axis=0), **tallies}
    parts = []
    for label, (hits, said, true) in tallies.items():
        for names, sample in samples:
            with np.errstate(divide="ignore", invalid="ignore"):
                parts.append(
                    {"group": names, "label": label, "coded": sample.counts}
                    | {"positives": sample.total(true)}
                    | _rate("precision", sample, hits, said)
                    | _rate("recall", sample, hits, true)
                    | {"f1": 2 * sample.mean(hits) / sample.mean(said + true)}
                )
    return stack(parts)


def _rate(
    name: str, sample: CodedSample, hits: np.ndarray, cases: np.ndarray
) -> dict[str, np.ndarray]:
    """With Wilson's interval, at the number of equal cases that the weighted ones are worth."""
    rate = sample.mean(hits) / sample.mean(cases)
    worth = sample.mean(cases) ** 2 / sample.mean(sample.shares * cases)
    pull = half_width(1 / worth, np.full(1, np.inf)) ** 2
    middle = rate + pull / 2
    margin = np.sqrt(pull * (rate * (1 - rate)).clip(min=0) + pull**2 / 4)
    low, high = (middle - margin) / (1 + pull), (middle + margin) / (1 + pull)
    return {name: rate, f"{name}_low": low, f"{name}_high": high}
