"""A threshold for each label, fitted to ValueEval's official F1.

That score pools precision and recall over the labels, so it rises when some labels lean to one and
some to the other. Left free, this ends in labels that are always on or never on. Each threshold
therefore stays within a reach of the global one.
"""

import numpy as np
from sklearn.model_selection import GroupKFold

from hvtag import metrics
from hvtag.errors import InputError
from hvtag_training.deciding.thresholds import GLOBAL_GRID, best_f1

FOLDS = 5
WEIGHTS_OF_PRECISION = np.arange(1, 50) / 50


def official_thresholds(scores: np.ndarray, gold: np.ndarray, reach: float) -> np.ndarray:
    """At the optimum, each label has its most of one weighted sum of precision and recall."""
    distance = np.abs(GLOBAL_GRID - best_f1(scores, gold, metrics.official_f1)).round(2)
    grid = GLOBAL_GRID[np.argsort(distance, kind="stable")[: (distance <= reach).sum()]]
    precision, recall = (
        np.array([measure(gold, scores >= each) for each in grid])
        for measure in (metrics.precision, metrics.recall)
    )
    candidates = [grid[(w * precision + (1 - w) * recall).argmax(0)] for w in WEIGHTS_OF_PRECISION]
    return max(candidates, key=lambda each: metrics.official_f1(gold, scores >= each))


def cross_validated(
    scores: np.ndarray, gold: np.ndarray, groups: np.ndarray, reach: float
) -> np.ndarray:
    """Each group's decisions, under thresholds that were fitted to other groups."""
    if len(set(groups)) < FOLDS:
        raise InputError(f"fitting these thresholds needs {FOLDS} conclusions in validation")
    said = np.zeros_like(gold)
    for fitted, judged in GroupKFold(FOLDS).split(scores, groups=groups):
        said[judged] = scores[judged] >= official_thresholds(scores[fitted], gold[fitted], reach)
    return said
