"""What `sample` and `estimate` print."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hvtag.findings.coding.correction import FEWEST_CODED
from hvtag.findings.coding.validation import POOLED_VALUES
from hvtag.findings.corpus.cells import WHOLE_CORPUS
from hvtag.findings.corpus.corpus import Corpus
from hvtag.findings.labels import BALANCES
from hvtag.findings.results import aligned, number, one_line, p_value, points, span
from hvtag.findings.stored import Estimates
from hvtag.running.summary import counted
from hvtag.taxonomy import values_among

MOST_GROUPS = 5
MOST_DIFFERENCES = 8
LONGEST_NAME = 16


def describe_sample(margins: pl.DataFrame, for_coders: Sequence[Path], design: Path) -> str:
    groups = margins.unique("group", keep="first", maintain_order=True)
    shown = groups.drop_nulls("margin").head(1 + MOST_GROUPS)
    lines = [["sentences drawn", "", *(f"{count:,}" for count in shown["drawn"])]]
    for (label,), own in margins.group_by("label", maintain_order=True):
        widths = own.filter(pl.col("group").is_in(shown["group"].to_list()))["margin"]
        lines.append([label, points(own["uncorrected"][0]), *(f"±{points(w)}" for w in widths)])
    return _paragraphs(
        "The 95% intervals to expect for this corpus, in percentage points:",
        aligned(["", "model %", *map(_short, shown["group"])], lines),
        "A difference between two groups has about 1.4 times their margin. Four times the --size "
        "halves\nevery margin.",
        _too_few(groups.filter(pl.col("margin").is_null())["group"], "will get"),
        f"Wrote {' and '.join(map(str, for_coders))}: give each coder a copy.\n"
        f"Keep {design}, which holds the model's scores, for `hvtag estimate`.",
    )


def describe_estimates(
    corpus: Corpus, estimates: Estimates, tables: dict[str, pl.DataFrame], target: Path
) -> str:
    shares = tables["corrected_shares"]
    groups = shares.unique("group", keep="first", maintain_order=True)
    twice = f"; {estimates.coded_twice:,} more than once" if estimates.coders > 1 else ""
    return _paragraphs(
        f"{counted(estimates.coders, 'coder')} coded {estimates.coded:,} of "
        f"{counted(estimates.drawn, 'sentence')}{twice}.",
        f"Per cent of sentences, with {corpus.scope.weight}s weighted equally. The first 95% "
        f"interval is for this corpus;\nthe second also treats each {corpus.scope.unit} as a "
        "draw from more like it.",
        _overall(tables),
        _accuracy_by_group(tables["accuracy"]),
        _differences(tables["corrected_differences"]),
        _too_few(groups.filter(pl.col("estimate").is_null())["group"], "get"),
        "" if estimates.coded_twice else "Agreement needs a second coder on some of the same rows.",
        f"Wrote {target}. For every group and the figures, give it to `hvtag report --estimates`.",
    )


def _overall(tables: dict[str, pl.DataFrame]) -> str:
    accuracy = {
        row["label"]: row for row in tables["accuracy"].to_dicts() if row["group"] == WHOLE_CORPUS
    }
    alphas = {row["label"]: row["alpha"] for row in tables["agreement"].to_dicts()}
    lines = []
    for row in tables["corrected_shares"].filter(group=WHOLE_CORPUS).to_dicts():
        if values_among([label := row["label"]]) and label not in BALANCES:
            own = accuracy.get(label, {})
            lines.append(
                [
                    *(label, points(row["uncorrected"]), points(row["estimate"])),
                    *(span(row["corpus_low"], row["corpus_high"]), span(row["low"], row["high"])),
                    *map(number, (own.get("precision"), own.get("recall"), alphas.get(label))),
                ]
            )
    header = ["", "model", "corrected", "this corpus", "in general", "precision", "recall", "alpha"]
    return aligned(header, lines)


def _accuracy_by_group(accuracy: pl.DataFrame) -> str:
    if accuracy.is_empty():
        return ""
    pooled = accuracy.filter(pl.col("coded") >= FEWEST_CODED, label=POOLED_VALUES).to_dicts()
    rates = ("precision", "recall")
    lines = [
        [
            *(_short(row["group"]), f"{row['coded']:,}"),
            *(
                f"{number(row[r])} ({number(row[f'{r}_low'])} to {number(row[f'{r}_high'])})"
                for r in rates
            ),
        ]
        for row in pooled
    ]
    return aligned(["Over all values", "coded", *rates], lines)


def _differences(differences: pl.DataFrame) -> str:
    lines = [
        [
            f"{row['label']}: {_short(row['group'])} − {_short(row['other'])}",
            *(points(row["difference"]), span(row["corpus_low"], row["corpus_high"])),
            *(span(row["low"], row["high"]), p_value(row["p_adjusted"])),
        ]
        for row in differences.iter_rows(named=True)
        if row["label"] not in BALANCES
    ][:MOST_DIFFERENCES]
    header = ["Largest differences", "points", "this corpus", "in general", "Holm's p"]
    return aligned(header, lines) if lines else ""


def _too_few(groups: pl.Series, verb: str) -> str:
    names = ", ".join(map(_short, groups.head(MOST_GROUPS)))
    more = f" and {len(groups) - MOST_GROUPS} more" if len(groups) > MOST_GROUPS else ""
    fault = f"Groups with under {FEWEST_CODED} sentences in the sample {verb} no estimate"
    return f"{fault}: {names}{more}." if len(groups) else ""


def _short(name: str) -> str:
    return one_line(name, LONGEST_NAME)


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
