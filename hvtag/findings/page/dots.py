"""Figures of estimates with their intervals, one row for each thing estimated."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hvtag.findings.labels import BALANCES, title
from hvtag.findings.page.style import (
    INK,
    MUTED,
    Cast,
    in_order,
    label_rows,
    margins,
    new_figure,
    percent,
)
from hvtag.findings.results import one_line

SIGNIFICANCE = 0.05
AXIS_ROOM = 0.5  # inches
LETTER_WIDTH = 0.065


def ranked(shares: pl.DataFrame, cast: Cast, labels: Sequence[str], axis: str) -> Figure:
    figure, axes = _rows(shares, cast, labels, [cast.label(label) for label in labels], right=0.2)
    axes.set(xlabel=axis, xlim=(0, None))
    return figure


def balances(shares: pl.DataFrame, cast: Cast) -> Figure:
    labels = [label for label in BALANCES if label in shares["label"]]
    figure, axes = _rows(
        shares, cast, labels, [title(BALANCES[label][1]) for label in labels], right=1.9
    )
    for row, label in enumerate(labels):
        pole = title(BALANCES[label][0])
        axes.text(1.02, row, pole, transform=axes.get_yaxis_transform(), va="center")
    reach = max(map(abs, axes.get_xlim()))
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set(xlabel="Right pole minus left pole, in percentage points", xlim=(-reach, reach))
    return figure


def largest_differences(differences: pl.DataFrame, cast: Cast) -> Figure:
    """`differences` has the higher group first."""
    named = differences.select("group", "other").rows()
    pairs = [" − ".join(one_line(name, 26) for name in pair) for pair in named]
    right = 0.3 + LETTER_WIDTH * max(map(len, pairs))
    figure, top = new_figure(0.36 * len(differences) + AXIS_ROOM, [])
    axes = figure.subplots(gridspec_kw={**margins(figure, 2.1, right, AXIS_ROOM), "top": top})
    label_rows(
        axes, [cast.label(label).replace(" − ", " −\n") for label in differences["label"]], ticks=6
    )
    holds = (differences["p_adjusted"] < SIGNIFICANCE).fill_null(False).to_numpy()
    for chosen, colour, face in ((holds, INK, INK), (~holds, MUTED, "white")):
        marker = {"marker": "o", "markersize": 5.5, "color": colour, "markerfacecolor": face}
        _draw(axes, differences.filter(chosen), "difference", np.flatnonzero(chosen), marker)
    for row, pair in enumerate(pairs):
        axes.text(1.03, row, pair, transform=axes.get_yaxis_transform(), va="center", color=MUTED)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.set_xlabel("Difference in percentage points")
    return figure


def _rows(
    shares: pl.DataFrame, cast: Cast, labels: Sequence[str], names: Sequence[str], right: float
) -> tuple[Figure, Axes]:
    count = len(cast.series)
    row_height = 0.16 + 0.075 * count + (0.15 if len(labels) < 5 else 0)
    figure, top = new_figure(row_height * len(labels) + AXIS_ROOM, cast.series)
    axes = figure.subplots(gridspec_kw={**margins(figure, 2.1, right, AXIS_ROOM), "top": top})
    label_rows(axes, names)
    for place, each in enumerate(cast.series):
        own = in_order(shares.filter(group=each.group), labels)
        rows = np.arange(len(labels)) + (place - (count - 1) / 2) * 0.8 / (count + 0.3)
        _draw(axes, own, "estimate", rows, each.marker(), sets_scale=not each.is_small)
    return figure, axes


def _draw(
    axes: Axes,
    table: pl.DataFrame,
    column: str,
    rows: np.ndarray,
    marker: dict[str, Any],
    sets_scale: bool = True,
) -> None:
    """A small group's interval may run off the figure, so that it does not squeeze the others."""
    for prefix, width in (("", 1), ("corpus_", 2.6)):
        if f"{prefix}low" in table.columns:
            ends = np.stack([percent(table, prefix + "low"), percent(table, prefix + "high")], 1)
            lines = np.stack([ends, np.stack([rows, rows], 1)], 2)
            whiskers = LineCollection(list(lines), color=marker["color"], linewidth=width)
            axes.add_collection(whiskers, autolim=sets_scale)
    if "uncorrected" in table.columns:
        axes.plot(percent(table, "uncorrected"), rows, "|", color=INK, markersize=6, zorder=3)
    axes.plot(percent(table, column), rows, linestyle="", **marker)
