"""Labels as people read them, and the quantities that are estimated from labels."""

from collections.abc import Callable, Iterable

import numpy as np

from hvtag.labels.names import published_name
from hvtag.taxonomy import CATEGORIES, PAIRS, PRESENCE

# Each is the first pole's share minus the second's.
BALANCES = {f"balance_{name}": poles for name, poles in PAIRS.items()}


def title(label: str) -> str:
    if label in BALANCES:
        return " − ".join(map(title, BALANCES[label]))
    if label == PRESENCE:
        return "Any value"
    if label in CATEGORIES:
        return label.removeprefix("ho_").replace("self_", "self-").replace("_", " ").capitalize()
    return published_name(label)


def with_balances(labels: Iterable[str]) -> list[str]:
    labels = list(labels)
    return [*labels, *(name for name, poles in BALANCES.items() if set(poles) <= set(labels))]


def quantity(label: str, score: Callable[[str], np.ndarray]) -> np.ndarray:
    """A label's scores, or a balance's."""
    if label in BALANCES:
        first, second = BALANCES[label]
        return score(first) - score(second)
    return score(label)


def lowest(label: str) -> float:
    return -1.0 if label in BALANCES else 0.0
