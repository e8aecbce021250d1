"""Fit whole systems: thresholds, probabilities, and the choice among modes and gate rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from hvtag.decisions import Rules, logit
from hvtag_training.deciding.scored import Scored
from hvtag_training.deciding.thresholds import fit_thresholds

# Keeps a calibration increasing even for a label that the model has not learnt.
LEAST_SLOPE = 0.01
# A gate gives all that it stops one probability, which blurs `_p`. A gain in F1 must pay for that.
DIRECT_HEAD_START = 0.005


def fit_systems(candidates: Sequence[Rules], validation: Scored, **how: Any) -> list[Rules]:
    """The best candidate of each mode, the best of all first. `how` goes to `fit_thresholds`."""

    def merit(rules: Rules) -> float:
        return validation.mean_f1(rules) + DIRECT_HEAD_START * (rules.mode == "direct")

    fitted = [fit_thresholds(rules, validation, **how) for rules in candidates]
    best: dict[str, Rules] = {}
    for rules in sorted(fitted, key=merit, reverse=True):
        best.setdefault(rules.mode, rules)
    return [fit_probabilities(rules, validation) for rules in best.values()]


def fit_probabilities(rules: Rules, validation: Scored) -> Rules:
    """Changes what `_p` says, and no decision."""
    gold, scores = validation.gold, validation.vote(rules).scores
    outputs = dict(rules.outputs)
    for label in filter(gold.labels.columns.__contains__, rules.labels):
        truth, stopped = gold.on([label])[:, 0], np.isnan(scores[label])
        slope, intercept = platt(logit(scores[label][~stopped]), truth[~stopped])
        rate = float(truth[stopped].sum() / max(1, stopped.sum()))
        outputs[label] = replace(
            outputs[label], slope=slope, intercept=intercept, stopped_rate=rate
        )
    return replace(rules, outputs=outputs)


def platt(logits: np.ndarray, gold: np.ndarray) -> tuple[float, float]:
    """Slope and intercept by Platt's method, whose soft targets suit labels with few positives."""
    if len(gold) == 0:
        return 1.0, 0.0
    positives, negatives = gold.sum(), (~gold).sum()
    soft = np.where(gold, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    fit = LogisticRegression(alpha=1e-6, tol=1e-8, max_iter=1000).fit(
        np.tile(logits.astype(np.float64), 2)[:, None],
        np.repeat([1, 0], len(gold)),
        sample_weight=np.concatenate([soft, 1 - soft]),
    )
    slope, intercept = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    if slope < LEAST_SLOPE:
        return LEAST_SLOPE, float(logit(np.array(soft.mean())) - LEAST_SLOPE * logits.mean())
    return slope, intercept
