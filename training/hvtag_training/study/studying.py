"""`hvtag study`: from a data folder to a paper's tables and bundles."""

import logging
from contextlib import closing
from pathlib import Path

import polars as pl

import hvtag
from hvtag.atomic import write_whole
from hvtag.bundle import MANIFEST, open_bundle
from hvtag.decisions import Rules
from hvtag.options import checked
from hvtag_training.arguments import Paths, listed
from hvtag_training.data import read_splits
from hvtag_training.deciding.calibration import fit_probabilities
from hvtag_training.deciding.frozen import Team, open_team
from hvtag_training.recipe import Count
from hvtag_training.study.board import Board
from hvtag_training.study.contest import Contest
from hvtag_training.study.experiments import Experiments
from hvtag_training.study.formulations import Formulations
from hvtag_training.study.hierarchy import Hierarchy
from hvtag_training.study.models import Models
from hvtag_training.study.plan import load_plan
from hvtag_training.study.store import Store
from hvtag_training.study.tables import page

log = logging.getLogger("hvtag")

EXPERIMENTS: dict[str, type[Experiments]] = {
    "hierarchy": Hierarchy,
    "formulations": Formulations,
    "contest": Contest,
}


def study(
    recipe: str | Path = "hierarchy",
    *,
    data: str | Path,
    output: str | Path | None = None,
    results: str | Path | None = None,
    lexica: Paths = (),
    valuenet: str | Path | None = None,
    jobs: int = 1,
    bundles: bool = True,
    quiet: bool = False,
) -> dict[str, pl.DataFrame]:
    """Run a study, or go on with one from its stored scores. Returns its tables by name."""
    files = list(map(str, listed(lexica) if lexica else ())), str(valuenet) if valuenet else None
    plan = load_plan(recipe).with_files(*files)
    kind, folder = EXPERIMENTS[plan.experiments], Path(output or Path("runs") / plan.model.name)
    store = Store(Path(results or folder / "results"))
    models = Models(kind.recipes(plan), read_splits(data), folder / "models", store, quiet)
    board = Board(models, store.folder)
    experiments = kind(plan, board)
    with closing(models):
        if checked(jobs, Count, "jobs") > 1:
            models.train_ahead(jobs)
        for _ in experiments.run():
            board.write()
    board.write(final=True)
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / "tables.md", page(board).encode())
    log.info("The tables are in %s, and as CSV in %s", folder / "tables.md", store.folder)
    for name, systems in experiments.bundles().items():
        if _freeze(name, systems, models, folder) and bundles:
            _export(folder / "systems" / name, folder / "bundles" / name)
    return {name: board.table(name) for name in board.tables}


def _freeze(name: str, systems: list[Rules], models: Models, folder: Path) -> bool:
    runs = {voter.member: models.runs[voter.member] for rules in systems for voter in rules.voters}
    if absent := [member for member, run in runs.items() if not models.store.is_from(member, run)]:
        log.warning(
            "No %s bundle: %s has no weights for %s. Delete their scores to train them again",
            *(name, folder, ", ".join(absent)),
        )
        return False
    if not any(run.settings.recipe.learn_validation for run in runs.values()):
        systems = [
            fit_probabilities(each, models.scored("validation", each.voters)) for each in systems
        ]
    Team(runs).freeze(systems, folder / "systems" / name)
    return True


def _export(system: Path, bundle: Path) -> None:
    frozen = list(open_team([system]).systems)
    if not (bundle / MANIFEST).exists() or open_bundle(bundle).manifest.systems != frozen:
        hvtag.export(system, bundle)
    log.info("The bundle %s is ready", bundle)
