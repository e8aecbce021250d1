"""What export starts from: runs, a frozen system, or outside checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from tokenizers import Tokenizer

from hvtag.decisions import Rules, Voter
from hvtag.errors import UsageError
from hvtag.inputs import Inputs
from hvtag.labels.files import read_split
from hvtag.labels.labelled import Labelled
from hvtag_export.importing import Checkpoint
from hvtag_training.deciding.frozen import is_system, member_names, open_team
from hvtag_training.learning.network import Network, trained_network
from hvtag_training.run import Run

HELD_OUT = ("validation", "test")


@dataclass(frozen=True)
class Encoder:
    voter: Voter
    name: str
    licence: str
    max_tokens: int
    tokenizer: Tokenizer
    network: Callable[[], Network]  # loaded when its turn comes, since a cascade has thirteen
    provenance: dict[str, Any]
    inputs: Inputs = field(default_factory=Inputs)
    template: str | None = None


@dataclass(frozen=True)
class Sources:
    name: str
    encoders: list[Encoder]
    frozen: Sequence[Rules]
    gold: dict[str, Labelled]  # by held-out split
    # By member, where training has already scored these validation sentences.
    runs: dict[str, Run]


def open_sources(models: Sequence[str | Path], data: str | Path | None) -> Sources:
    ours = [path for path in models if Run(Path(path)).begun or is_system(path)]
    runs: dict[str, Run] = {}
    frozen: Sequence[Rules] = ()
    if len(ours) == len(models):
        team = open_team(ours)
        runs, frozen = team.runs, team.systems
        encoders = [_from_run(member, run) for member, run in runs.items()]
    else:
        encoders = [
            _from_run(member, open_team([path]).runs.popitem()[1])
            if path in ours
            else _from_checkpoint(member, Checkpoint(path))
            for member, path in zip(member_names(models), models, strict=True)
        ]
    if len({encoder.template for encoder in encoders}) > 1:
        raise UsageError("the models of one bundle must have the same template")
    if data:
        gold, runs = {split: read_split(data, split) for split in HELD_OUT}, {}
    else:
        gold = {split: run.gold(split) for run in list(runs.values())[:1] for split in HELD_OUT}
    name = (
        Path(models[0]).resolve().name
        if frozen
        else "+".join(dict.fromkeys(e.name for e in encoders))
    )
    return Sources(name, encoders, frozen, gold, runs)


def _from_run(member: str, run: Run) -> Encoder:
    recipe = run.settings.recipe
    if reason := recipe.why_not_exportable:
        raise UsageError(f"{member} cannot be exported: a bundle cannot run {reason}")
    return Encoder(
        run.settings.voter(member),
        recipe.name,
        recipe.licence,
        recipe.max_tokens,
        Tokenizer.from_file(str(run.tokenizer_file)),
        partial(trained_network, run),
        msgspec.to_builtins(run.settings),
        Inputs.read(run.inputs_file),
        recipe.template,
    )


def _from_checkpoint(member: str, checkpoint: Checkpoint) -> Encoder:
    return Encoder(
        Voter(member, checkpoint.outputs, checkpoint.gate),
        member,
        "unspecified",
        checkpoint.max_tokens,
        checkpoint.tokenizer,
        checkpoint.network,
        {"checkpoint_sha256": checkpoint.sha256},
    )
