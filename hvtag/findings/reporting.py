"""`hvtag report`: one HTML page that compares groups and periods."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from hvtag.atomic import write_whole
from hvtag.errors import UsageError
from hvtag.fields import utf8
from hvtag.findings.corpus.cells import WHOLE_CORPUS
from hvtag.findings.corpus.corpus import Corpus
from hvtag.findings.corpus.dates import PERIODS, Period
from hvtag.findings.corpus.loading import FEW_DOCUMENTS, load
from hvtag.findings.exporting import export_files
from hvtag.findings.methods import methods_paragraph
from hvtag.findings.model_facts import is_default_model, scores_on_test
from hvtag.findings.page.figures import choose_cast, draw_figures
from hvtag.findings.page.periods import choose_period, period_starts
from hvtag.findings.page.quotes import quote_tables
from hvtag.findings.page.rendering import render
from hvtag.findings.page.style import Cast
from hvtag.findings.page.tables import attainment_table, profile_tables, trend_table
from hvtag.findings.results import Findings
from hvtag.findings.scope import existing_paths, output_path, parse_scope
from hvtag.findings.stored import Estimates, read_stored
from hvtag.options import AnyPath
from hvtag.running.summary import counted

log = logging.getLogger(__name__)

CORRECTED = ("shares", "differences")


def report(
    annotated: AnyPath | Iterable[AnyPath],
    output: AnyPath = "report.html",
    *,
    period: Period | None = None,
    estimates: AnyPath | None = None,
    quotes: bool = True,
    title: str | None = None,
    export: AnyPath | None = None,
    **scope: Any,
) -> Findings:
    """Write the page, and return its tables. The options are those of `hvtag report`."""
    target = output_path(output, ".html", ".htm")
    coded = read_stored(existing_paths(estimates)[0], Estimates) if estimates else None
    chosen = parse_scope(scope, coded.scope if coded else None)
    if period and (period not in PERIODS or not chosen.date):
        raise UsageError(f"--period needs --date, and is one of {', '.join(PERIODS)}")
    corpus = load(existing_paths(annotated), chosen)
    if coded and coded.fingerprint != corpus.fingerprint("group", "cluster", "weight"):
        raise UsageError(
            f"{estimates} is for other rows, groups, clusters or weights. Leave those options out "
            "here, or give the same ones to `hvtag estimate`"
        )

    cast = choose_cast(corpus)
    charted = [each.group for each in cast.series]
    # NumPy lets go of the interpreter, so a second thread can work beside the drawing.
    with ThreadPoolExecutor(1) as thread:
        profiles = thread.submit(profile_tables, corpus)
        quoted = thread.submit(quote_tables, corpus, charted) if quotes else None
        period, trends = _trends(corpus, period, charted)
        tables = {"trends": trends, "attainment": attainment_table(corpus), **profiles.result()}
        for name, rows in coded.tables.items() if coded else ():
            tables[name] = pl.DataFrame(rows, infer_schema_length=None)
        tables = {name: _marked(table, corpus, cast) for name, table in tables.items()}
        lead = tables | {name: tables[f"corrected_{name}"] for name in CORRECTED if coded}
        measure = "mean probability" if corpus.has_probabilities else "share tagged"
        axis = f"Per cent of sentences ({'corrected' if coded else measure})"
        figures = draw_figures(lead, cast, axis)
        tables |= {"groups": corpus.groups, **(quoted.result() if quoted else {})}
    methods = methods_paragraph(corpus, coded, has_tests=len(lead["differences"]) > 0)
    page = render(
        title=title,
        corpus=corpus,
        cast=cast,
        period=period,
        coded=coded,
        quotes=quotes,
        tables=tables,
        lead=lead,
        figures=figures,
        methods=methods,
        tested=scores_on_test(corpus),
        is_default_model=is_default_model(corpus),
    )
    tables = {name: table for name, table in tables.items() if len(table)}
    if export:
        drawings = {f"{name}.svg": each.svg for name, each in figures.items()}
        export_files(export, tables, drawings | {"methods.txt": methods})
    write_whole(target, utf8(page))
    documents = counted(int(corpus.groups["documents"].sum()), "document")
    groups = f" in {counted(len(corpus.groups), 'group')}" if chosen.by else ""
    return Findings(target, tables, f"Wrote {target}: {documents}{groups}", methods)


def _trends(
    corpus: Corpus, period: Period | None, charted: list[str]
) -> tuple[Period | None, pl.DataFrame]:
    if not corpus.rows["day"].count():
        if corpus.scope.date:
            log.warning("%s is empty in every row, so there are no trends", corpus.scope.date)
        return None, pl.DataFrame()
    if not period:
        firsts = corpus.rows.select("document", "group", "day", "span").drop_nulls()
        period = choose_period(firsts.filter(pl.col("document").is_first_distinct()))
    starts = period_starts(corpus.rows, period, corpus.scope.date or "")
    return period, trend_table(corpus, starts, charted)


def _marked(table: pl.DataFrame, corpus: Corpus, cast: Cast) -> pl.DataFrame:
    """The page's marks, so that they travel with the numbers."""
    if not {"group", "low"} <= set(table.columns):
        return table
    small = corpus.groups.filter("small")["group"].to_list()
    if corpus.groups["documents"].sum() < FEW_DOCUMENTS:
        small.append(WHOLE_CORPUS)
    if "small" not in table.columns:
        table = table.with_columns(small=pl.any_horizontal(pl.col("^(group|other)$").is_in(small)))
    return table.with_columns(few_test_positives=pl.col("label").is_in(cast.thinly_tested))
