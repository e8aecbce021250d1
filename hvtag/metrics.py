"""Scores of Boolean predictions against gold labels, both [sentences, labels]."""

import numpy as np


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.maximum(denominator, 1)


def precision(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _ratio((gold & predicted).sum(0), predicted.sum(0))


def recall(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _ratio((gold & predicted).sum(0), gold.sum(0))


def f1(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """One F1 per label; 0 where it is undefined."""
    return _ratio(2 * (gold & predicted).sum(0), gold.sum(0) + predicted.sum(0))


def mean_f1(gold: np.ndarray, predicted: np.ndarray) -> float:
    return float(f1(gold, predicted).mean())
