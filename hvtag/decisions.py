"""The rules that turn a model's logits into labels. Export fits them; `annotate` applies them."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from hvtag.taxonomy import CATEGORIES, PRESENCE, constrained, parents, values_among

Mode = Literal["direct", "gated", "cascade"]


class Calibration(msgspec.Struct, frozen=True):
    """An output is on when sigmoid(slope * logit + intercept) >= threshold."""

    slope: float
    intercept: float
    threshold: float


@dataclass(frozen=True)
class Decisions:
    """One array of [sentences] per name."""

    on: dict[str, np.ndarray]  # by label, and by `<value>_con`
    probability: dict[str, np.ndarray]  # by label
    stopped: dict[str, np.ndarray]  # by label that stands behind a gate


class Rules(msgspec.Struct, frozen=True):
    outputs: dict[str, Calibration]  # in the order of the logits' columns
    default_mode: Mode = "direct"
    # Whether a value needs all of its categories open, or any one.
    gate_rule: Literal["all", "any"] = "all"
    # By mode and label: the label's rate among validation sentences that a gate stopped.
    stopped_rates: dict[Mode, dict[str, float]] = {}

    @property
    def labels(self) -> list[str]:
        directions = {constrained(name) for name in self.outputs}
        return [name for name in self.outputs if name not in directions]

    @property
    def values(self) -> list[str]:
        return values_among(self.labels)

    @property
    def directed_values(self) -> list[str]:
        return [value for value in self.values if constrained(value) in self.outputs]

    @property
    def modes(self) -> list[Mode]:
        """The modes for which the model has gates."""
        if not self.values or not self.outputs.keys() >= CATEGORIES.keys():
            return ["direct"]
        return ["direct", "gated", "cascade"] if PRESENCE in self.outputs else ["direct", "gated"]

    def probabilities(self, logits: np.ndarray) -> dict[str, np.ndarray]:
        """Every output's calibrated probability, before any gate."""
        return {
            name: sigmoid(fit.slope * column.astype(np.float64) + fit.intercept)
            for (name, fit), column in zip(self.outputs.items(), logits.T, strict=True)
        }

    def decide(self, logits: np.ndarray, mode: Mode) -> Decisions:
        scores = self.probabilities(logits)
        on = {name: scores[name] >= fit.threshold for name, fit in self.outputs.items()}
        probability = {label: scores[label] for label in self.labels}
        stopped = {}

        def gate(label: str, is_open: np.ndarray) -> None:
            on[label] &= is_open
            stopped[label] = ~is_open
            rate = self.stopped_rates.get(mode, {}).get(label, 0.0)
            probability[label] = np.where(is_open, scores[label], rate)

        if mode == "cascade":
            for category in CATEGORIES:
                gate(category, on[PRESENCE])
        if mode != "direct":
            combine = np.all if self.gate_rule == "all" else np.any
            for value in self.values:
                gate(value, combine([on[category] for category in parents(value)], axis=0))

        for value in self.values:
            for ancestor in on.keys() & {PRESENCE, *parents(value)}:
                on[ancestor] |= on[value]
        for value in self.directed_values:
            on[constrained(value)] &= on[value]
        return Decisions(on, probability, stopped)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
