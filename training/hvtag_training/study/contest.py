"""An entry for ValueEval'23. Only the finished entry meets the test labels."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from hvtag.decisions import Rules
from hvtag.evaluation import summary
from hvtag.labels.labelled import Labelled
from hvtag.labels.run_files import run_ids, write_run
from hvtag.prediction import confidence
from hvtag_training.deciding.calibration import fit_probabilities
from hvtag_training.deciding.official import cross_validated, official_thresholds
from hvtag_training.deciding.significance import official_f1_interval
from hvtag_training.deciding.systems import arrange
from hvtag_training.deciding.thresholds import with_thresholds
from hvtag_training.recipe import Recipe
from hvtag_training.study.experiments import Experiments
from hvtag_training.study.plan import Plan, derived

REACHES = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
MOST_MEAN_F1_LOSS = 0.02


class Contest(Experiments):
    @staticmethod
    def recipes(plan: Plan) -> dict[str, Recipe]:
        """Each variant has a twin that learns the validation split too."""
        twins = {
            _twin(name): own | {"learn_validation": True} for name, own in plan.variants.items()
        }
        return derived(plan.model, plan.variants, twins)

    def run(self) -> Iterator[None]:
        for name in self._plan.variants:
            self._candidate(name, arrange([self._models[name]], "direct"), reach=0)
            yield
        vote = self._fitted(arrange([self._models[name] for name in self._plan.variants], "direct"))
        # The twins have seen validation, so they take the thresholds that were fitted without them.
        twins = [self._models[_twin(name)] for name in self._plan.variants]
        self._entry = replace(vote, voters=[*vote.voters, *twins])
        for split in self._models.splits:
            if split.startswith("test"):
                self._submit(self._entry, split)

    def bundles(self) -> dict[str, list[Rules]]:
        return {"entry": [self._entry]}

    def _fitted(self, vote: Rules) -> Rules:
        """At the reach with the best official F1, of those that leave each label about as good."""
        figures = {reach: self._candidate("soft_vote", vote, reach) for reach in REACHES}
        least = figures[0]["mean_f1"] - MOST_MEAN_F1_LOSS
        reach = max(
            (reach for reach, each in figures.items() if each["mean_f1"] >= least),
            key=lambda reach: figures[reach]["official_f1"],
        )
        validation = self._models.scored("validation", vote.voters)
        gold = validation.gold.on(vote.values)
        thresholds = official_thresholds(validation.scores_of(vote, vote.values), gold, reach)
        by_value = dict(zip(vote.values, thresholds.tolist(), strict=True))
        for value, threshold in by_value.items():
            self._board.note("thresholds", value=value, threshold=threshold, reach=reach)
        return fit_probabilities(with_thresholds(vote, by_value), validation)

    def _candidate(self, name: str, rules: Rules, reach: float) -> dict[str, float]:
        validation = self._models.scored("validation", rules.voters)
        scores, gold = validation.scores_of(rules, rules.values), validation.gold.on(rules.values)
        figures = summary(gold, cross_validated(scores, gold, _topics(validation.gold), reach))
        named = {f"validation_{key}": figure for key, figure in figures.items()}
        self._board.note("candidates", system=name, reach=reach, **named)
        return figures

    def _submit(self, entry: Rules, split: str) -> None:
        test = self._models.scored(split, entry.voters)
        write_run(
            self._board.folder / f"{split}.tsv",
            run_ids(test.gold.fields),
            confidence(entry, test.vote(entry)),
        )
        gold, said = test.gold.on(entry.values), test.said(entry, entry.values)
        low, high = official_f1_interval(gold, said, _topics(test.gold))
        self._board.note(
            "entry", split=split, **summary(gold, said), official_f1_low=low, official_f1_high=high
        )


def _topics(gold: Labelled) -> np.ndarray:
    """Arguments about one conclusion are alike, so they are held out and drawn together."""
    fields = gold.fields
    return fields["conclusion"].to_numpy() if "conclusion" in fields else np.arange(len(gold))


def _twin(name: str) -> str:
    return f"{name}_refit"
