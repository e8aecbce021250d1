"""`hvtag estimate`: check the model against filled sheets, and correct its shares."""

import logging
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hvtag.atomic import write_json
from hvtag.columns import probability_column
from hvtag.errors import InputError, UsageError
from hvtag.findings.coding.codes import read_codes
from hvtag.findings.coding.corrected_tables import coded_samples, corrected_tables
from hvtag.findings.coding.correction import FEWEST_CODED
from hvtag.findings.coding.validation import accuracy, agreement
from hvtag.findings.corpus.corpus import Corpus
from hvtag.findings.corpus.loading import load
from hvtag.findings.exporting import export_files
from hvtag.findings.methods import methods_paragraph
from hvtag.findings.printing import describe_estimates
from hvtag.findings.results import Findings
from hvtag.findings.scope import existing_paths, output_path, parse_scope
from hvtag.findings.stored import (
    DESIGN_SUFFIX,
    ESTIMATES_SUFFIX,
    Design,
    Drawn,
    Estimates,
    read_stored,
)
from hvtag.options import AnyPath

log = logging.getLogger(__name__)

# The other options chose the rows from which the sample was drawn.
CHANGEABLE = {"by", "cluster", "weight"}


def estimate(
    sheets: AnyPath | Iterable[AnyPath],
    output: AnyPath | None = None,
    *,
    design: AnyPath | None = None,
    annotated: AnyPath | Iterable[AnyPath] = (),
    skip_blank: bool = False,
    export: AnyPath | None = None,
    **scope: Any,
) -> Findings:
    """Read one filled sheet for each coder. The options are those of `hvtag estimate`."""
    if fixed := scope.keys() - CHANGEABLE:
        raise UsageError(f"estimate has no option {min(fixed)}")
    paths = existing_paths(sheets)
    design_file = existing_paths(design)[0] if design else _design_beside(paths[0])
    target = _target(output, design_file)
    plan = read_stored(design_file, Design)
    codes = read_codes(paths, plan, skip_blank)
    marks = np.array(list(codes.values()))  # [labels, coders, sentences]
    for one, other in combinations(range(len(paths)), 2):
        if np.array_equal(marks[:, one], marks[:, other], equal_nan=True):
            log.warning("%s and %s have the very same codes", paths[one], paths[other])
    coders = np.isfinite(marks[0]).sum(0)
    drawn = [each for each, count in zip(plan.sentences, coders, strict=True) if count]
    if len(drawn) < min(FEWEST_CODED, len(plan.sentences)):
        raise InputError(f"only {len(drawn)} rows are coded, and it takes at least {FEWEST_CODED}")
    corpus = _corpus(annotated, plan, design_file, scope)

    coded = {label: np.nanmean(each[:, coders > 0], axis=0) for label, each in codes.items()}
    model = dict(zip(plan.labels, np.array([each.probabilities for each in drawn]).T, strict=True))
    found = {label: np.array([label in each.found for each in drawn]) for label in plan.decided}
    # The sheet is in random order, so its coded part is a sample of the sample.
    chances = np.array([each.inclusion_probability for each in drawn]) * len(drawn) / len(coders)
    rows = np.array([each.position for each in drawn])
    samples = coded_samples(corpus, rows, chances)
    tables = corrected_tables(corpus, samples, model, coded)
    tables |= {"accuracy": accuracy(samples, found, coded), "agreement": agreement(codes)}
    estimates = Estimates(
        model=corpus.model,
        fingerprint=corpus.fingerprint("group", "cluster", "weight"),
        scope=corpus.scope,
        seed=plan.seed,
        oversample=plan.oversample,
        strata=list(plan.scope.by),
        drawn=len(coders),
        coded=len(drawn),
        coded_twice=int((coders > 1).sum()),
        coders=len(paths),
        tables={name: table.to_dicts() for name, table in tables.items()},
    )
    write_json(target, estimates)

    tables["codes"] = _code_table(corpus, drawn, chances).with_columns(
        *(pl.Series(label, coded[label]) for label in coded),
        *(pl.Series(probability_column(label), model[label]) for label in coded),
    )
    methods = methods_paragraph(
        corpus, estimates, has_tests=len(tables["corrected_differences"]) > 0
    )
    if export:
        export_files(export, tables, {"methods.txt": methods})
    return Findings(target, tables, describe_estimates(corpus, estimates, tables, target), methods)


def _design_beside(sheet: Path) -> Path:
    """The folder's only design, or the one whose name the sheet's begins with."""
    found = {
        each.name.removesuffix(DESIGN_SUFFIX): each
        for each in sheet.parent.glob(f"*{DESIGN_SUFFIX}")
    }
    fitting = [name for name in found if sheet.name.startswith(name) or len(found) == 1]
    if not fitting:
        raise UsageError(f"name the {DESIGN_SUFFIX} file that belongs to {sheet} with --design")
    return found[max(fitting, key=len)]


def _target(output: AnyPath | None, design_file: Path) -> Path:
    stem = design_file.name.removesuffix(DESIGN_SUFFIX)
    target = output_path(output or design_file.with_name(stem + ESTIMATES_SUFFIX), ".json")
    if target.exists():
        try:
            read_stored(target, Estimates)
        except InputError:
            raise UsageError(
                f"{target} exists and holds something else; choose another -o"
            ) from None
    return target


def _corpus(
    annotated: AnyPath | Iterable[AnyPath], plan: Design, design_file: Path, scope: dict[str, Any]
) -> Corpus:
    try:
        paths = existing_paths(annotated or [design_file.parent / each for each in plan.annotated])
    except UsageError as error:
        raise UsageError(f"{error}; say where the corpus is with --annotated") from None
    corpus = load(paths, parse_scope(scope, plan.scope))
    if corpus.fingerprint() != plan.fingerprint or not set(plan.labels) <= set(corpus.labels):
        hint = (
            ". With --drop-duplicates, --by decides the rows" if plan.scope.drop_duplicates else ""
        )
        raise UsageError(f"{paths[0]} no longer has the rows and scores of {design_file}{hint}")
    return corpus


def _code_table(corpus: Corpus, drawn: list[Drawn], chances: np.ndarray) -> pl.DataFrame:
    """What another package needs for regressions: the keys, the chances and the weights."""
    keys = ("id", "hv_file", "hv_row", "hv_sentence_index")
    rows = corpus.rows[[each.position for each in drawn]]
    return pl.DataFrame(
        {key: [getattr(each, key) for each in drawn] for key in keys}
        | {"group": corpus.groups["group"].gather(rows["group"])}
        | {"inclusion_probability": chances, "weight": rows["weight"] / rows["sentences"]}
    )
