"""Score a model's logits against labelled sentences, under the rules that `annotate` applies."""

from collections.abc import Sequence

import numpy as np

from hvtag import metrics
from hvtag.bundle import LabelScores, Scores
from hvtag.decisions import Mode, Rules
from hvtag.taxonomy import constrained
from hvtag_training.data import Labelled


def predictions(rules: Rules, logits: np.ndarray, mode: Mode, names: Sequence[str]) -> np.ndarray:
    on = rules.decide(logits, mode).on
    return np.column_stack([on[name] for name in names])


def value_f1(rules: Rules, logits: np.ndarray, gold: Labelled, mode: Mode) -> float:
    """Mean F1 over the values, or over all labels for a model that has no value head."""
    labels = rules.values or rules.labels
    return metrics.mean_f1(gold.targets(labels) == 1, predictions(rules, logits, mode, labels))


def attainment_accuracy(rules: Rules, logits: np.ndarray, gold: Labelled) -> float | None:
    """Over the values labelled with a direction, whether or not the model found them."""
    names = [constrained(value) for value in rules.directed_values]
    if not names:
        return None
    probabilities = rules.probabilities(logits)
    said = np.column_stack([probabilities[name] >= rules.outputs[name].threshold for name in names])
    targets = gold.targets(names)
    known = ~np.isnan(targets)
    return float((said == targets)[known].mean()) if known.any() else None


def evaluate(rules: Rules, logits: np.ndarray, gold: Labelled) -> Scores:
    truth = gold.targets(rules.labels) == 1
    said = predictions(rules, logits, rules.default_mode, rules.labels)
    measures = [
        each(truth, said).round(4) for each in (metrics.precision, metrics.recall, metrics.f1)
    ]
    accuracy = attainment_accuracy(rules, logits, gold)
    return Scores(
        sentences=len(truth),
        mean_f1={mode: round(value_f1(rules, logits, gold, mode), 4) for mode in rules.modes},
        attainment_accuracy=accuracy and round(accuracy, 4),
        labels={
            label: LabelScores(int(positives), *map(float, scores))
            for label, positives, *scores in zip(rules.labels, truth.sum(0), *measures, strict=True)
        },
    )
