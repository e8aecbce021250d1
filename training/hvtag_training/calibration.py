"""Fit a model's decision rules to its scores on validation sentences."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from hvtag.decisions import Calibration, Mode, Rules, sigmoid
from hvtag.metrics import mean_f1
from hvtag.taxonomy import VALUES, constrained
from hvtag_training.data import Labelled
from hvtag_training.evaluation import value_f1

THRESHOLDS = np.arange(1, 100) / 100
# Keeps a calibration increasing even for a label that the model has not learnt.
LEAST_SLOPE = 0.01


def fit_rules(outputs: Sequence[str], logits: np.ndarray, gold: Labelled) -> Rules:
    """Calibrate each output, freeze the thresholds, and choose the mode that scores best."""
    targets = gold.targets(outputs)
    fits: dict[str, Calibration] = {}

    directions = [n for n, name in enumerate(outputs) if name in map(constrained, VALUES)]
    if directions:
        # Together, since a rare value has only a handful of sentences with a direction.
        known = ~np.isnan(targets[:, directions])
        shared = platt(logits[:, directions][known], targets[:, directions][known] == 1)
        fits |= {outputs[place]: Calibration(*shared, threshold=0.5) for place in directions}

    values = [place for place, name in enumerate(outputs) if name in VALUES]
    others = [[place] for place in range(len(outputs)) if place not in (*directions, *values)]
    # One threshold for all values, for the same reason.
    for places in filter(None, [values, *others]):
        is_gold = targets[:, places] == 1
        cut = _best_cut(logits[:, places], is_gold)
        for place, column in zip(places, is_gold.T, strict=True):
            slope, intercept = platt(logits[:, place], column)
            threshold = float(sigmoid(np.array(slope * cut + intercept)))
            fits[outputs[place]] = Calibration(slope, intercept, threshold)

    return _fit_gates(Rules({name: fits[name] for name in outputs}), logits, gold)


def platt(logits: np.ndarray, gold: np.ndarray) -> tuple[float, float]:
    """Slope and intercept by Platt's method, whose soft targets suit labels with few positives."""
    if len(gold) == 0:
        return 1.0, 0.0
    positives, negatives = gold.sum(), (~gold).sum()
    soft = np.where(gold, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    fit = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(
        np.tile(logits.astype(np.float64), 2)[:, None],
        np.repeat([1, 0], len(gold)),
        sample_weight=np.concatenate([soft, 1 - soft]),
    )
    slope, intercept = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    if slope < LEAST_SLOPE:
        return LEAST_SLOPE, float(logit(soft.mean()) - LEAST_SLOPE * logits.mean())
    return slope, intercept


def _best_cut(logits: np.ndarray, gold: np.ndarray) -> float:
    return float(max(logit(THRESHOLDS), key=lambda cut: mean_f1(gold, logits >= cut)))


def _fit_gates(rules: Rules, logits: np.ndarray, gold: Labelled) -> Rules:
    if rules.modes == ["direct"]:
        return rules
    candidates = [msgspec.structs.replace(rules, gate_rule=rule) for rule in ("all", "any")]
    rules = max(candidates, key=lambda each: value_f1(each, logits, gold, "gated"))
    stopped_rates: dict[Mode, dict[str, float]] = {}
    for mode in rules.modes[1:]:
        stopped_rates[mode] = {
            label: float(gold.targets([label])[stopped].sum() / max(1, stopped.sum()))
            for label, stopped in rules.decide(logits, mode).stopped.items()
        }
    best = max(rules.modes, key=lambda mode: value_f1(rules, logits, gold, mode))
    return msgspec.structs.replace(rules, default_mode=best, stopped_rates=stopped_rates)
