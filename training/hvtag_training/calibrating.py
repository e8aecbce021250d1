"""`hvtag calibrate`: fit rules to runs, or refit a bundle's to the user's labelled sample."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hvtag.decisions import GateRule, Rules
from hvtag.errors import UsageError
from hvtag.options import checked
from hvtag_training.arguments import Paths, listed
from hvtag_training.deciding.calibration import fit_systems
from hvtag_training.deciding.frozen import is_system, open_team
from hvtag_training.deciding.refitting import refit
from hvtag_training.deciding.scored import Scored
from hvtag_training.deciding.systems import arrangements
from hvtag_training.deciding.thresholds import PRECISION_FLOOR, Method
from hvtag_training.recipe import Share
from hvtag_training.run import Run


def calibrate(
    models: Paths | None = None,
    *,
    output: str | Path,
    gold: str | Path | None = None,
    thresholds: Method = "global",
    precision_floor: float = PRECISION_FLOOR,
    gate_threshold: float | None = None,
    gate_rule: GateRule | None = None,
) -> dict[str, Any]:
    """Runs give a system folder for `export`. A bundle, or none, with `gold` gives a new bundle."""
    how = {
        "method": checked(thresholds, Method, "thresholds"),
        "precision_floor": checked(precision_floor, Share, "precision_floor"),
        "gate_threshold": checked(gate_threshold, Share | None, "gate_threshold"),
    }
    gate_rule = checked(gate_rule, GateRule | None, "gate_rule")
    paths = listed(models) if models else []
    if not any(Run(Path(path)).begun or is_system(path) for path in paths):
        if gold is None or len(paths) > 1:
            raise UsageError("give run folders, or one bundle with a labelled sample as --gold")
        return outcome(*refit(next(iter(paths), None), gold, Path(output), gate_rule, how))
    if gold is not None:
        raise UsageError("runs are fitted to their validation split; export them to use --gold")
    team = open_team(paths)
    validation = team.scored("validation")
    systems = fit_systems(arrangements(team.voters, gate_rule), validation, **how)
    team.freeze(systems, Path(output))
    return outcome(systems, validation)


def outcome(systems: Sequence[Rules], fitted_to: Scored) -> dict[str, Any]:
    return {
        "sentences": len(fitted_to.gold),
        "members": [voter.member for voter in systems[0].voters],
        "default_mode": systems[0].mode,
        "gate_rule": systems[0].gate_rule,
        "mean_f1": {rules.mode: fitted_to.mean_f1(rules) for rules in systems},
    }
