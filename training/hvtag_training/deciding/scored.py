"""Labelled sentences with models' logits on them: what rules are fitted to and judged on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hvtag import metrics
from hvtag.bundle import LabelScores, Scores
from hvtag.decisions import Decisions, Logits, Rules
from hvtag.evaluation import score
from hvtag.labels.labelled import Labelled

ByOutput = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Scored:
    gold: Labelled
    logits: Logits

    def vote(self, rules: Rules) -> Decisions:
        return rules.vote(self.logits, len(self.gold))

    def scores_of(self, rules: Rules, names: Sequence[str]) -> np.ndarray:
        scores = self.vote(rules).scores
        return np.column_stack([scores[name] for name in names])

    def said(self, rules: Rules, names: Sequence[str]) -> np.ndarray:
        on = rules.decide(self.logits, len(self.gold)).on
        return np.column_stack([on[name] for name in names])

    def mean_f1(self, rules: Rules, labels: Sequence[str] = ()) -> float:
        labels = labels or judged_labels(rules, self.gold)
        return metrics.mean_f1(self.gold.on(labels), self.said(rules, labels))

    def official_f1(self, rules: Rules, labels: Sequence[str]) -> float:
        return metrics.official_f1(self.gold.on(labels), self.said(rules, labels))

    def run(self, rules: Rules) -> Labelled:
        """The decisions as a run, with a direction for every value, found or not."""
        votes = self.vote(rules).on
        decided = rules.decide(self.logits, len(self.gold)).on
        labels = pl.DataFrame(votes | {label: decided[label] for label in rules.labels})
        return Labelled(self.gold.origin, self.gold.fields.drop("hv_status", strict=False), labels)

    def scores(self, systems: Sequence[Rules]) -> Scores:
        """For a manifest."""
        figures = score(self.run(systems[0]), self.gold)
        attainment = figures["attainment"]
        return Scores(
            sentences=len(self.gold),
            mean_f1={rules.mode: round(self.mean_f1(rules), 4) for rules in systems},
            attainment_accuracy=attainment and round(attainment["accuracy"], 4),
            labels={
                label: LabelScores(*(round(each[key], 4) for key in LabelScores.__struct_fields__))
                for label in systems[0].labels
                if (each := figures["labels"].get(label))
            },
        )


def judged_labels(rules: Rules, gold: Labelled) -> list[str]:
    """The values, or all labels of a system that has none."""
    known = [label for label in rules.labels if label in gold.labels]
    return [label for label in known if label in rules.values] or known


def stored(logits: Mapping[str, ByOutput]) -> Logits:
    """From arrays by member and output."""
    return lambda member, rows: {name: each[rows] for name, each in logits[member].items()}


def from_arrays(gold: Labelled, logits: Mapping[str, ByOutput]) -> Scored:
    """Just the rows that all of the models have scored: a language model may have had a sample."""
    rows = np.all([~np.isnan(next(iter(each.values()))) for each in logits.values()], axis=0)
    kept = {m: {name: column[rows] for name, column in each.items()} for m, each in logits.items()}
    return Scored(gold.where(rows), stored(kept))


def remembered(logits: Logits) -> Logits:
    """Fitting asks for the same sentences many times; a live model scores each once."""
    done: dict[str, np.ndarray] = {}
    kept: dict[str, dict[str, np.ndarray]] = {}

    def recall(member: str, rows: np.ndarray) -> ByOutput:
        new = rows & ~done.setdefault(member, np.zeros_like(rows))
        if new.any() or member not in kept:
            for name, column in logits(member, new).items():
                kept.setdefault(member, {}).setdefault(name, np.zeros(len(rows)))[new] = column
            done[member] |= new
        return stored(kept)(member, rows)

    return recall
