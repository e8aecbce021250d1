"""The experiments of Hitachi at SemEval-2023: one task, put to models in several ways."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace
from scipy import stats

from hvtag import metrics
from hvtag.decisions import Rules
from hvtag_training.deciding.systems import arrange
from hvtag_training.deciding.thresholds import with_thresholds
from hvtag_training.recipe import Recipe
from hvtag_training.study.experiments import Experiments
from hvtag_training.study.plan import Plan, derived

PLAIN = "classification"
TASK = "formulations"


class Formulations(Experiments):
    @staticmethod
    def recipes(plan: Plan) -> dict[str, Recipe]:
        return derived(plan.model, {PLAIN: {}}, plan.variants)

    def run(self) -> Iterator[None]:
        """The paper names no threshold, so every system decides at 0.5."""
        board, models = self._board, self._models
        plain = arrange([models[PLAIN]], "direct")
        board.add("all_ones", TASK, with_thresholds(plain, dict.fromkeys(plain.labels, 0.0)))
        board.add(PLAIN, TASK, plain)
        for name in self._plan.variants:
            board.add(name, TASK, arrange([models[name]], "direct"))
            board.compare(TASK, name, PLAIN)
            yield
        # Reasoning costs so much that it sees too few arguments to be ranked value by value.
        trained = [name for name, each in models.settings.items() if each.recipe.method != "reason"]
        board.add("mixture", TASK, self._mixture(trained))
        board.compare(TASK, "mixture", PLAIN)
        self._gains_by_frequency([name for name in (*trained, "mixture") if name != PLAIN])

    def bundles(self) -> dict[str, list[Rules]]:
        encoders = [
            n for n, each in self._models.settings.items() if not each.recipe.why_not_exportable
        ]
        return {name: [self._board.systems[name].rules] for name in encoders}

    def _mixture(self, systems: list[str]) -> Rules:
        """Each value goes to the model with the best validation F1 on it."""
        f1 = self._f1_by_value(systems, "validation")
        winners = {value: max(f1, key=lambda name: f1[name].get(value, -1)) for value in f1[PLAIN]}
        shares = [
            replace(voter, outputs=tuple(v for v in voter.outputs if winners[v] == voter.member))
            for voter in map(self._models.__getitem__, systems)
        ]
        return arrange(shares, "direct")

    def _gains_by_frequency(self, systems: list[str]) -> None:
        for system in systems:
            baseline = (
                "adjusted_loss" if system == "valuenet" and "adjusted_loss" in systems else PLAIN
            )
            ours, theirs = self._f1_by_value([system, baseline], "test").values()
            gains = [ours[value] - theirs[value] for value in ours]
            frequencies = self._models.splits["train"].on(list(ours)).mean(0)
            if np.ptp(gains) and np.ptp(frequencies):
                pearson, spearman = (
                    stats.pearsonr(frequencies, gains),
                    stats.spearmanr(frequencies, gains),
                )
                self._board.note(
                    "gain_by_frequency",
                    system=system,
                    baseline=baseline,
                    values=len(gains),
                    pearson=pearson.statistic,
                    pearson_p=pearson.pvalue,
                    spearman=spearman.statistic,
                    spearman_p=spearman.pvalue,
                )

    def _f1_by_value(self, systems: list[str], split: str) -> dict[str, dict[str, float]]:
        """By system, on the arguments that all of them have scored."""
        entries = {system: self._board.systems[system] for system in systems}
        scored = self._models.scored(split, [v for each in entries.values() for v in each.voters])
        return {
            system: dict(
                zip(
                    labels,
                    metrics.f1(scored.gold.on(labels), scored.said(rules, labels)),
                    strict=True,
                )
            )
            for system, (rules, labels, _, _) in entries.items()
        }
