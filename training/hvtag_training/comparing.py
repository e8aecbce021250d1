"""`hvtag compare`: is one system better than another?"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from hvtag import metrics
from hvtag.errors import UsageError
from hvtag.evaluation import main_labels
from hvtag.labels.files import read_gold, read_run
from hvtag.labels.labelled import Labelled
from hvtag.labels.matching import aligned
from hvtag.options import checked
from hvtag_training.deciding.calibration import fit_systems
from hvtag_training.deciding.frozen import open_team
from hvtag_training.deciding.significance import ALPHA, RESAMPLES, bootstrap, mcnemar
from hvtag_training.deciding.systems import arrangements
from hvtag_training.recipe import Count


def compare(
    system: str | Path,
    baseline: str | Path,
    gold: str | Path | None = None,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Any]:
    """Each is a file that `evaluate` reads, or a run or system folder, judged on its test split."""
    folders = [path for path in (system, baseline) if Path(path).is_dir()]
    if gold is None and not folders:
        raise UsageError("comparing two files needs their labels as --gold")
    truth = read_gold(gold) if gold else open_team(folders[:1]).scored("test").gold
    runs = [aligned(_predictions(Path(path)), truth) for path in (system, baseline)]
    labels = [name for name in main_labels(runs[0], truth) if name in main_labels(runs[1], truth)]
    if not labels:
        raise UsageError(f"{system} and {baseline} have no label in common")
    due, ours, theirs = (each.on(labels) for each in (truth, *runs))
    (gain,) = bootstrap(due, [ours], theirs, checked(resamples, Count, "resamples"), seed)
    tests = asdict(mcnemar(due, ours, theirs))
    return {
        "rows": len(truth),
        "system_mean_f1": metrics.mean_f1(due, ours),
        "baseline_mean_f1": metrics.mean_f1(due, theirs),
        **asdict(gain),
        "labels": {
            label: {name: column[place].item() for name, column in tests.items()}
            for place, label in enumerate(labels)
        },
    }


def _predictions(path: Path) -> Labelled:
    if not path.is_dir():
        return read_run(path)
    team = open_team([path])
    systems = team.systems or fit_systems(arrangements(team.voters), team.scored("validation"))
    return team.scored("test").run(systems[0])


def as_text(result: dict[str, Any]) -> str:
    head = (
        "mean F1 {system_mean_f1:.3f} against {baseline_mean_f1:.3f} on {rows:,} rows\n"
        "difference {difference:+.3f}, one-sided 95% lower bound {lower_bound:+.3f}, p = {p:.4f}\n"
    ).format(**result)
    lines = [
        f"{label:<26}{test['only_system_right']:>14}{test['only_baseline_right']:>16}"
        f"{test['p']:>9.4f}{test['q']:>9.4f}{'  *' * (test['q'] < ALPHA)}"
        for label, test in result["labels"].items()
    ]
    title = f"{'McNemar: right only in':<26}{'the system':>14}{'the baseline':>16}{'p':>9}{'q':>9}"
    return "\n".join([head, title, *lines])
