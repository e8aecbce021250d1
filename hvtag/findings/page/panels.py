"""Figures of several small panels: trends, and attained against constrained."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import polars as pl
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hvtag.columns import ATTAINMENT_NOTE
from hvtag.findings.corpus.cells import WHOLE_CORPUS
from hvtag.findings.labels import BALANCES
from hvtag.findings.page.style import (
    INK,
    MUTED,
    Cast,
    Series,
    in_order,
    label_rows,
    margins,
    new_figure,
    percent,
)
from hvtag.findings.results import one_line

PANEL_HEIGHT = 1.6
TITLE_ROOM = 0.25
# An interval from fewer clusters would fill the panel.
FEWEST_SHADED = 5


def trends(table: pl.DataFrame, cast: Cast, labels: Sequence[str]) -> Figure:
    """A line breaks where other groups have documents and its own has none."""
    periods = table.select(pl.col("period").unique().sort())
    x = dates.date2num(periods["period"].to_numpy())
    columns = 2 if len(labels) < 5 else 3 if len(x) > 30 else 4
    lines = ceil(len(labels) / columns)
    height = PANEL_HEIGHT * (1.25 if columns == 2 else 1)
    figure, top = new_figure(lines * height, cast.series)
    top -= TITLE_ROOM / figure.get_figheight()
    room = margins(figure, 0.5, 0.25, 0.3)
    grid = figure.add_gridspec(lines, columns, top=top, hspace=0.55, wspace=0.075 * columns, **room)
    ticks, names = _date_ticks(x, most=4 if columns == 4 else 5)
    pad = max(1, x[-1] - x[0]) * 0.04
    opacity = 0.2 / len(cast.series) ** 0.6
    cells = table.partition_by("label", "group", as_dict=True)
    for place, label in enumerate(labels):
        axes = figure.add_subplot(grid[place])
        for each in cast.series:
            if (own := cells.get((label, each.group))) is not None:
                own = periods.join(own, "period", "left", maintain_order="left")
                _line(axes, x, own, each, opacity)
        axes.set_title(cast.label(label), loc="left", pad=5)
        axes.set_xticks(ticks, names)
        axes.set_xlim(x[0] - pad, x[-1] + pad)
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=3))
        axes.tick_params(axis="y", labelsize=8.5, labelcolor=MUTED)
        axes.grid(axis="y")
        if label in BALANCES:
            axes.axhline(0, color=MUTED, linewidth=0.8)
        else:
            axes.yaxis.set_major_formatter("{x:g}%")
            axes.set_ylim(0, None)
    return figure


def attainment(table: pl.DataFrame, cast: Cast, values: Sequence[str]) -> Figure:
    columns = len(cast.series) if len(cast.series) < 4 else ceil(len(cast.series) / 2)
    lines = ceil(len(cast.series) / columns)
    figure, top = new_figure(lines * (0.2 * len(values) + 0.85) + 0.25, [])
    figure.text(0.5, 0.005, ATTAINMENT_NOTE, ha="center", va="bottom", size=8.5, color=MUTED)
    top -= (TITLE_ROOM - 0.1) / figure.get_figheight()
    room, gap = margins(figure, 2.0, 0.15, 0.75), 4.6 / len(values)
    grid = figure.add_gridspec(lines, columns, top=top, hspace=gap, wspace=0.08, **room)
    shown = table.filter(pl.col("group").is_in([each.group for each in cast.series]))
    left, right = (
        1.2 * max(percent(shown.filter(state=state), "estimate").max(), 1)
        for state in ("constrained", "attained")
    )
    rows = np.arange(len(values))
    for place, each in enumerate(cast.series):
        axes = figure.add_subplot(grid[place])
        label_rows(axes, [cast.label(v) if place % columns == 0 else "" for v in values], ticks=6)
        for state, sign, opacity in (("constrained", -1, 0.4), ("attained", 1, 1)):
            own = in_order(table.filter(group=each.group, state=state), values)
            low, high, share = (sign * percent(own, end) for end in ("low", "high", "estimate"))
            axes.hlines(rows, 0, share, color=each.colour, alpha=opacity, linewidth=9.5)
            axes.hlines(rows, low, high, color=INK, linewidth=0.7)
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):g}%"))
        axes.set_xlim(-max(left, right / 2), max(right, left / 2))
        for words, side, shift in (("← constrained", "right", -4), ("attained →", "left", 4)):
            where = ((0, 0), (shift, -27), ("data", "axes fraction"), "offset points")
            axes.annotate(words, *where, ha=side, size=8.5, color=MUTED)
        axes.set_title("" if each.group == WHOLE_CORPUS else one_line(each.name, 30), weight="bold")
    return figure


def _line(axes: Axes, x: np.ndarray, own: pl.DataFrame, series: Series, opacity: float) -> None:
    y, small = percent(own, "estimate"), own["small"].fill_null(True).to_numpy()
    shaded = (own["clusters"] >= FEWEST_SHADED).fill_null(False).to_numpy()
    low, high = percent(own, "low"), percent(own, "high")
    limits = axes.dataLim.frozen()
    axes.fill_between(x, low, high, shaded, color=series.colour, alpha=opacity, linewidth=0)
    # The scale fits a band of the usual width, so that one thin period does not flatten the rest.
    axes.dataLim.set(limits)
    if len(widths := (high - y)[shaded & np.isfinite(high)]):
        usual = 1.2 * np.median(widths)
        axes.update_datalim([(x[0], np.nanmin(y) - usual), (x[0], np.nanmax(y) + usual)])
    axes.plot(x, y, color=series.colour, linewidth=1.2 if len(x) <= 30 else 0.9)
    size = 3.5 if len(x) <= 30 else 2 if len(x) <= 100 else 1
    for chosen, hollow in ((small, True), (~small, False)):
        axes.plot(
            x[chosen], y[chosen], linestyle="", markeredgewidth=0.7, **series.marker(size, hollow)
        )


def _date_ticks(x: np.ndarray, most: int) -> tuple[np.ndarray, list[str]]:
    first, last = dates.num2date([x[0], x[-1]])
    if x[-1] - x[0] >= 2 * 365:
        years = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]).tick_values(
            first.year, last.year
        )
        ticks = dates.date2num([np.datetime64(f"{year:04.0f}-01-01") for year in years])
        ticks, spelling = ticks[(ticks >= x[0]) & (ticks <= x[-1])], "%Y"
    else:
        ticks = x[[0, -1]] if len(x) > 1 else x
        spelling = "%b %Y" if (first.day, last.day) == (1, 1) else "%d %b %Y"
    return ticks, [day.strftime(spelling) for day in dates.num2date(ticks)]
