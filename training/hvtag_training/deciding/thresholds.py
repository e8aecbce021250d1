"""Choose a system's thresholds on validation sentences."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from msgspec.structs import replace

from hvtag import metrics
from hvtag.decisions import Calibration, Rules
from hvtag_training.deciding.scored import Scored

Method = Literal["fixed", "global", "per-label", "stage-aware"]

GLOBAL_GRID = np.arange(1, 100) / 100
LABEL_GRID = np.arange(10, 90) / 100
PRECISION_FLOOR = 0.4


def fit_thresholds(
    rules: Rules,
    validation: Scored,
    method: Method = "global",
    gate_threshold: float | None = None,
    precision_floor: float = PRECISION_FLOOR,
) -> Rules:
    """Presence, then categories, then values. A label that `validation` lacks keeps its own."""
    all_open = with_thresholds(rules, dict.fromkeys(rules.labels, 0.0))
    for stage in rules.stages:
        labels = [name for name in stage if name in rules.labels and name in validation.gold.labels]
        if not labels:
            continue
        is_gate = stage != rules.values and bool(rules.values or stage != rules.stages[-1])
        scores = validation.scores_of(all_open if method == "per-label" else rules, labels)
        gold = validation.gold.on(labels)
        if is_gate and gate_threshold is not None:
            chosen = [gate_threshold] * len(labels)
        elif method == "fixed":
            chosen = [0.5] * len(labels)
        elif method != "global":
            chosen = most_recall(scores, gold, precision_floor)
        elif stage == rules.values:
            # One for all, since a rare value has too few positives to set its own.
            chosen = [best_f1(scores, gold)] * len(labels)
        else:
            chosen = [best_f1(scores[:, [n]], gold[:, [n]]) for n in range(len(labels))]
        rules = with_thresholds(rules, dict(zip(labels, chosen, strict=True)))
    return rules


def best_f1(
    scores: np.ndarray, gold: np.ndarray, f1: Callable[..., float] = metrics.mean_f1
) -> float:
    """Of equally good thresholds, the nearest to 0.5."""
    return float(max(GLOBAL_GRID, key=lambda t: (f1(gold, scores >= t), -abs(t - 0.5))))


def most_recall(scores: np.ndarray, gold: np.ndarray, precision_floor: float) -> list[float]:
    """For each label, the lowest threshold that is precise enough, or else 0.5."""
    precise = np.array(
        [metrics.precision(gold, scores >= t) >= precision_floor for t in LABEL_GRID]
    )
    return np.where(precise.any(0), LABEL_GRID[precise.argmax(0)], 0.5).tolist()


def with_thresholds(rules: Rules, thresholds: Mapping[str, float]) -> Rules:
    changed: dict[str, Calibration] = {
        name: replace(rules.outputs[name], threshold=each) for name, each in thresholds.items()
    }
    return replace(rules, outputs=rules.outputs | changed)
