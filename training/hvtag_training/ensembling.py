"""`hvtag ensemble`: let several runs vote."""

from pathlib import Path
from typing import Any

from hvtag.errors import UsageError
from hvtag.options import checked
from hvtag_training.arguments import Paths, listed
from hvtag_training.calibrating import outcome
from hvtag_training.deciding.calibration import fit_probabilities
from hvtag_training.deciding.ensembles import Ensembler, Vote
from hvtag_training.deciding.frozen import open_team
from hvtag_training.deciding.thresholds import Method


def ensemble(
    runs: Paths,
    output: str | Path,
    *,
    vote: Vote = "soft",
    select: bool = False,
    thresholds: Method = "global",
) -> dict[str, Any]:
    """Freeze an ensemble of runs into the system folder `output`, which `export` takes."""
    team = open_team(listed(runs))
    if any(voter.gate or voter.outputs != team.voters[0].outputs for voter in team.voters):
        raise UsageError(
            "an ensemble's runs need the same labels and no gate; `hvtag calibrate` joins "
            "gates and heads"
        )
    validation = team.scored("validation")
    ensembler = Ensembler(
        team.voters,
        validation,
        checked(vote, Vote, "vote"),
        checked(thresholds, Method, "thresholds"),
    )
    rules = fit_probabilities(ensembler.selected() if select else ensembler.of_all(), validation)
    team.freeze([rules], Path(output))
    return outcome([rules], validation)
