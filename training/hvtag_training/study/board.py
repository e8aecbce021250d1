"""A study's results: a row for each system, each comparison and each gate threshold."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hvtag import metrics
from hvtag.atomic import write_whole
from hvtag.decisions import Rules, Voter
from hvtag.evaluation import summary
from hvtag_training.deciding.scored import Scored, judged_labels
from hvtag_training.deciding.significance import ALPHA, bootstrap, mcnemar
from hvtag_training.deciding.thresholds import Method, fit_thresholds
from hvtag_training.run import Settings
from hvtag_training.study.models import Models


class Entry(NamedTuple):
    rules: Rules
    labels: Sequence[str]
    voters: list[Voter]  # it is judged on the rows that all of these have scored
    validation_mean_f1: float


class Board:
    def __init__(self, models: Models, folder: Path) -> None:
        self.models, self.folder = models, folder
        self.systems: dict[str, Entry] = {}
        self.tables: dict[str, list[dict[str, Any]]] = {}
        # A rerun passes through earlier rows again, and must not drop later ones on its way.
        self._earlier = {path.stem: pl.read_csv(path).height for path in folder.glob("*.csv")}

    def fit(self, system: str, task: str, rules: Rules, method: Method = "global") -> None:
        validation = self.models.scored("validation", rules.voters)
        self.add(system, task, fit_thresholds(rules, validation, method))

    def sweep(
        self,
        system: str,
        task: str,
        candidates: list[Rules],
        thresholds: Sequence[float],
        labels: Sequence[str],
    ) -> None:
        """Gating at its best: the candidate and gate threshold that validation prefers."""
        validation, test = (
            self.models.scored(s, candidates[0].voters) for s in ("validation", "test")
        )
        swept = []
        for rules in candidates:
            for threshold in thresholds:
                fitted = fit_thresholds(rules, validation, "global", threshold)
                swept.append((validation.mean_f1(fitted, labels), fitted))
                self.note(
                    "gate_sweep",
                    system=system,
                    gate_rule=_gate_rule(rules, labels),
                    gate_threshold=threshold,
                    validation_mean_f1=swept[-1][0],
                    mean_f1=test.mean_f1(fitted, labels),
                    **_in_gate(test, fitted, labels),
                )
        self.add(system, task, max(swept, key=lambda each: each[0])[1], labels)

    def add(
        self,
        system: str,
        task: str,
        rules: Rules,
        labels: Sequence[str] = (),
        beside: Sequence[Voter] = (),
    ) -> None:
        """`rules` were chosen on validation, and meet the test rows that `beside` scored too."""
        models, voters = self.models, [*rules.voters, *beside]
        validation, test = (models.scored(split, voters) for split in ("validation", "test"))
        labels = labels or judged_labels(rules, test.gold)
        entry = self.systems[system] = Entry(
            rules, labels, voters, validation.mean_f1(rules, labels)
        )
        members = [voter.member for voter in rules.voters]
        settings = [models.settings[member] for member in members]
        unparsable = [share for share in map(models.store.unparsable, members) if share is not None]
        self.note(
            "results",
            system=system,
            **summary(test.gold.on(labels), test.said(rules, labels)),
            validation_mean_f1=entry.validation_mean_f1,
            **{
                f"{split}_official_f1": models.scored(split, voters).official_f1(rules, labels)
                for split in models.splits
                if split not in ("train", "test")
            },
            **_in_gate(test, rules, labels),
            unparsable=max(unparsable, default=None),
            task=task,
            gate_rule=_gate_rule(rules, labels),
            models=" ".join(members),
            encoder=" ".join(dict.fromkeys(each.recipe.encoder for each in settings)),
            train_sentences=max(map(_sentences_learnt, settings)),
            test_sentences=len(test.gold),
        )

    def compare(self, question: str, system: str, baseline: str) -> None:
        entries = self.systems[system], self.systems[baseline]
        test = self.models.scored("test", [voter for each in entries for voter in each.voters])
        labels = entries[0].labels
        gold, (ours, theirs) = (
            test.gold.on(labels),
            (test.said(each.rules, labels) for each in entries),
        )
        (gain,) = bootstrap(gold, [ours], theirs)
        tests = mcnemar(gold, ours, theirs)
        better = tests.only_system_right > tests.only_baseline_right
        self.note(
            "comparisons",
            question=question,
            system=system,
            baseline=baseline,
            **asdict(gain),
            verdict="better"
            if gain.lower_bound > 0
            else "worse"
            if gain.upper_bound < 0
            else "unclear",
            fewer_errors=" ".join(np.array(labels)[(tests.q < ALPHA) & better]) or None,
            more_errors=" ".join(np.array(labels)[(tests.q < ALPHA) & ~better]) or None,
        )

    def best(self, systems: Sequence[str]) -> str:
        return max(systems, key=lambda system: self.systems[system].validation_mean_f1)

    def note(self, table: str, **row: Any) -> None:
        self.tables.setdefault(table, []).append(row)

    def table(self, name: str) -> pl.DataFrame:
        table = pl.DataFrame(self.tables[name], infer_schema_length=None)
        return table.select(column for column in table if not column.is_null().all())

    def write(self, final: bool = False) -> None:
        for name, rows in self.tables.items():
            if final or len(rows) >= self._earlier.get(name, 0):
                content = self.table(name).write_csv(float_precision=4).encode()
                write_whole(self.folder / f"{name}.csv", content)


def _sentences_learnt(settings: Settings) -> int:
    recipe = settings.recipe
    return (
        recipe.llm.shots if recipe.method in ("prompt", "reason") else settings.sentences["train"]
    )


def _gate_rule(rules: Rules, labels: Sequence[str]) -> str | None:
    return rules.gate_rule if len(rules.gates(labels[0])) > 1 else None


def _in_gate(scored: Scored, rules: Rules, labels: Sequence[str]) -> dict[str, float | None]:
    """The score among the sentences that the gates let by, and the share of positives there."""
    if not rules.gates(labels[0]):
        return {"in_gate_mean_f1": None, "gate_recall": None}
    passed, gold = ~np.isnan(scored.scores_of(rules, labels)), scored.gold.on(labels)
    return {
        "in_gate_mean_f1": metrics.mean_f1(gold & passed, scored.said(rules, labels) & passed),
        "gate_recall": float(metrics.recall(gold, passed).mean()),
    }
