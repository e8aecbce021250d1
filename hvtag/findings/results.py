"""What the three commands return, and how its numbers are spelt."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Findings:
    output: Path
    tables: dict[str, pl.DataFrame] = field(repr=False)
    summary: str = field(repr=False)  # what the command prints
    methods: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self.summary


def stack(parts: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """One table from several sets of columns. What could not be worked out is null."""
    frames = [pl.DataFrame(part) for part in parts]
    return pl.concat(frames, how="vertical_relaxed").fill_nan(None) if frames else pl.DataFrame()


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table for the terminal: the first column to the left, the others to the right."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=True)]
        ).rstrip()
        for line in lines
    )


def one_line(text: str, longest: int) -> str:
    """A group's name is the corpus's text, and must neither steer a terminal nor break XML."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def number(value: float | None, decimals: int = 2) -> str:
    return "–" if value is None else f"{value:z,.{decimals}f}".replace("-", "−")


def points(share: float | None) -> str:
    return number(None if share is None else 100 * share, 1)


def span(low: float | None, high: float | None) -> str:
    return "–" if low is None else f"{points(low)} to {points(high)}"


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)
