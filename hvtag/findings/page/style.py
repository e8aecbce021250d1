"""How every figure looks, and how it becomes SVG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hvtag.findings.labels import title
from hvtag.findings.results import one_line

# Okabe and Ito's palette for colour-blind readers. Shapes keep groups apart in grey print too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "osD^vP"
INK, MUTED, FAINT, BAND = "#1F2328", "#656D76", "#DDE1E6", "#F5F6F8"
SMALL_MARK, THIN_MARK = "†", "‡"
WIDTH = 9.0  # inches, as are the margins below
LEGEND_COLUMNS = 3
LEGEND_LINE = 0.22
LONGEST_NAME = 34
STYLE = {
    "svg.fonttype": "none",  # text stays text, for editors and screen readers
    "text.parse_math": False,  # a group may be called $5 to $10
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.monospace": ["Menlo", "Consolas", "Liberation Mono", "DejaVu Sans Mono"],
    "font.size": 9.5,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.titlesize": 9.5,
    "axes.titley": 1,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "xtick.labelsize": 8.5,
    "xtick.major.width": 0.6,
    "ytick.major.size": 0,
}


@dataclass(frozen=True)
class Series:
    """A group as the figures show it."""

    group: str
    number: int
    is_small: bool

    @property
    def colour(self) -> str:
        return COLOURS[self.number]

    @property
    def name(self) -> str:
        return one_line(self.group, LONGEST_NAME) + (f" {SMALL_MARK}" if self.is_small else "")

    def marker(self, size: float = 5, hollow: bool = False) -> dict[str, Any]:
        face = "white" if hollow or self.is_small else self.colour
        shape = MARKERS[self.number]
        size *= 0.88 if shape in "sD" else 1
        return {"marker": shape, "markersize": size, "color": self.colour, "markerfacecolor": face}


@dataclass(frozen=True)
class Cast:
    """The groups that the figures show, and the values that carry a mark."""

    series: list[Series]
    thinly_tested: list[str]

    def label(self, label: str) -> str:
        return one_line(title(label), 60) + (f" {THIN_MARK}" if label in self.thinly_tested else "")


def percent(table: pl.DataFrame, column: str) -> np.ndarray:
    return 100 * table[column].cast(pl.Float64).to_numpy()


def in_order(table: pl.DataFrame, labels: Sequence[str]) -> pl.DataFrame:
    """A row for each label, with nulls where the table has none."""
    return pl.DataFrame({"label": labels}).join(table, "label", "left", maintain_order="left")


def new_figure(height: float, series: Sequence[Series]) -> tuple[Figure, float]:
    """A figure with the legend above `height` inches of room; and the room's top, from 0 to 1."""
    columns = len(series) if sum(len(each.name) for each in series) < 80 else LEGEND_COLUMNS
    lines = -(-len(series) // columns) if len(series) > 1 else 0
    total = height + lines * LEGEND_LINE + 0.15
    figure = Figure((WIDTH, total))
    if lines:
        handles = [Line2D([], [], linewidth=1.4, **each.marker(6)) for each in series]
        legend = figure.legend(
            handles,
            ["?"] * len(series),
            loc="upper center",
            ncols=columns,
            frameon=False,
            borderaxespad=0,
        )
        # Given at once, a name that begins with an underscore would be left out.
        for text, each in zip(legend.get_texts(), series, strict=True):
            text.set_text(each.name)
    return figure, height / total


def margins(figure: Figure, left: float, right: float, bottom: float) -> dict[str, float]:
    """From inches. Fixed margins, because fitting them takes longer than all the drawing."""
    height = figure.get_figheight()
    return {"left": left / WIDTH, "right": 1 - right / WIDTH, "bottom": bottom / height}


def label_rows(axes: Axes, names: Sequence[str], ticks: int = 8) -> None:
    """Rows from the top, every other one shaded."""
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for row, name in enumerate(names):
        if name:
            axes.text(-0.02, row, name, transform=beside, ha="right", va="center", linespacing=1.3)
    shaded = range(0, len(names), 2)
    for row in shaded:
        axes.fill(
            [0, 1, 1, 0], np.repeat([row - 0.5, row + 0.5], 2), BAND, transform=beside, zorder=0
        )
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")


def as_svg(name: str, draw: Callable[[], Figure]) -> str:
    file = io.StringIO()
    # The salt keeps ids equal from run to run, and distinct among the figures of one page.
    style = matplotlib.style.context(["default", STYLE | {"svg.hashsalt": name}])
    with style, warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently"
        )  # the reader's fonts draw it
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        draw().savefig(file, format="svg", metadata=nothing)
    svg = file.getvalue()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
