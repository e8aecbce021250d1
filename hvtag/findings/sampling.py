"""`hvtag sample`: draw sentences for people to code."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hvtag.atomic import write_json, write_whole
from hvtag.columns import probability_column, share_column
from hvtag.errors import UsageError
from hvtag.findings.coding import codebook, sheets
from hvtag.findings.coding.corrected_tables import coded_samples
from hvtag.findings.coding.correction import FEWEST_CODED
from hvtag.findings.coding.drawing import draw, plan_sample
from hvtag.findings.coding.passages import Passage, find_passages, model_scores
from hvtag.findings.corpus.corpus import Corpus
from hvtag.findings.corpus.loading import load
from hvtag.findings.intervals import half_width
from hvtag.findings.printing import describe_sample
from hvtag.findings.results import Findings, stack
from hvtag.findings.scope import existing_paths, output_path, parse_scope
from hvtag.findings.stored import DESIGN_SUFFIX, Design, Drawn
from hvtag.options import AnyPath

MOST_SENTENCES = 50_000
MOST_CONTEXT = 10


def sample(
    annotated: AnyPath | Iterable[AnyPath],
    output: AnyPath = "sample.xlsx",
    *,
    size: int = 600,
    seed: int = 0,
    values: str | Sequence[str] = (),
    oversample: bool = True,
    context: int = 1,
    model: AnyPath | None = None,
    **scope: Any,
) -> Findings:
    """Write a coding sheet and its design. The options are those of `hvtag sample`."""
    sheet = output_path(output, ".xlsx", ".csv")
    design_file, codebook_file = (sheet.with_suffix(s) for s in (DESIGN_SUFFIX, ".codebook.txt"))
    for path in (sheet, design_file):
        if path.exists():
            raise UsageError(f"{path} exists, and may stand for hours of coding; choose another -o")
    if not FEWEST_CODED <= size <= MOST_SENTENCES:
        raise UsageError(f"--size must be from {FEWEST_CODED} to {MOST_SENTENCES:,}")
    if seed < 0 or not 0 <= context <= MOST_CONTEXT:
        raise UsageError(f"--seed must be 0 or more, and --context from 0 to {MOST_CONTEXT}")
    corpus = load(existing_paths(annotated), parse_scope(scope), most_text=np.inf)
    chosen = _values_to_code(corpus, values)

    plan = plan_sample(corpus, size, chosen if oversample else ())
    rows, slots = draw(plan, seed)
    passages = find_passages(corpus, rows, slots, context)
    scores = model_scores(corpus, rows, passages, model)
    decided = [label for label in corpus.labels if share_column(label) in scores]
    design = Design(
        model=corpus.model,
        fingerprint=corpus.fingerprint(),
        scope=corpus.scope,
        seed=seed,
        oversample=oversample,
        annotated=[_seen_from(sheet.parent, each.path) for each in corpus.files],
        values=chosen,
        labels=corpus.labels,
        decided=decided,
        sentences=_drawn(corpus, rows, plan.chances[rows], passages, scores, decided),
    )

    is_csv = sheet.suffix.lower() == ".csv"
    write_whole(sheet, (sheets.as_csv if is_csv else sheets.as_workbook)(passages, chosen))
    write_json(design_file, design)
    if is_csv and not codebook_file.exists():
        write_whole(codebook_file, codebook.as_text(chosen).encode())
    margins = _expected_margins(corpus, rows, plan.chances[rows], scores, chosen)
    written = [sheet, codebook_file] if is_csv else [sheet]
    return Findings(sheet, {"margins": margins}, describe_sample(margins, written, design_file))


def _values_to_code(corpus: Corpus, wishes: str | Sequence[str]) -> list[str]:
    if not corpus.has_text:
        raise UsageError("a sample needs the text; name its column with --text, or keep it")
    if not (corpus.has_probabilities and corpus.values):
        raise UsageError("a sample needs the values' _p columns, which --columns left out")
    wishes = wishes.replace(",", " ").split() if isinstance(wishes, str) else wishes
    wanted = {wish.removeprefix("hv_") for wish in wishes}
    if unknown := wanted - set(corpus.values):
        raise UsageError(f"--values: {min(unknown)!r} is not one of {', '.join(corpus.values)}")
    return [value for value in corpus.values if value in wanted or not wanted]


def _seen_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another of Windows' drives
        return str(file.resolve())


def _drawn(
    corpus: Corpus,
    rows: np.ndarray,
    chances: np.ndarray,
    passages: list[Passage],
    scores: dict[str, np.ndarray],
    decided: list[str],
) -> list[Drawn]:
    probabilities = np.array([scores[probability_column(label)] for label in corpus.labels]).T
    names = corpus.names
    return [
        Drawn(
            id=n + 1,
            hv_file=row["file"],
            hv_row=row["row"],
            hv_sentence_index=passages[n].number,
            group=names[row["group"]],
            inclusion_probability=float(chances[n]),
            position=int(rows[n]),
            digest=sheets.digest(passages[n].sentence),
            probabilities=probabilities[n].round(4).tolist(),
            found=[label for label in decided if scores[share_column(label)][n] > 0],
        )
        for n, row in enumerate(corpus.rows[rows].iter_rows(named=True))
    ]


def _expected_margins(
    corpus: Corpus,
    rows: np.ndarray,
    chances: np.ndarray,
    scores: dict[str, np.ndarray],
    values: list[str],
) -> pl.DataFrame:
    """Half the width of each interval for this corpus, if the model's probabilities hold here."""
    samples = coded_samples(corpus, rows, chances)
    parts = []
    for value in values:
        everywhere, drawn = corpus.score(value), scores[probability_column(value)]
        for names, coded in samples:
            margin = half_width(coded.variance(drawn * (1 - drawn)), coded.freedom)
            parts.append(
                {"group": names, "label": value, "drawn": coded.counts}
                | {"uncorrected": coded.grouping.means(everywhere).estimate}
                | {"margin": np.where(coded.enough, margin, np.nan)}
            )
    return stack(parts)
