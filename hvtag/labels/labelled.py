"""The one type for gold labels and for predictions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hvtag.errors import InputError
from hvtag.inputs import NONE, Passages
from hvtag.labels.names import plain
from hvtag.taxonomy import ALL_VALUES
from hvtag.template import fields_of, fill

# The columns that name a sentence's document, and then its number there.
PLACES = (("text_id", "sentence_id"), ("source", "doc", "n"), ("doc", "n"))


@dataclass(frozen=True)
class Labelled:
    """Two tables with the same rows."""

    origin: str  # for messages
    fields: pl.DataFrame  # strings: `text`, ids, and whatever else the file held
    labels: pl.DataFrame  # Booleans, by label and `<value>_con`; null where unknown

    def __len__(self) -> int:
        return max(self.fields.height, self.labels.height)

    @property
    def texts(self) -> list[str]:
        if "text" not in self.fields:
            raise InputError(f"{self.origin} needs the texts, in a column called 'text'")
        return self.fields["text"].to_list()

    def passages(self, template: str | None = None) -> Passages:
        """The texts as a model reads them. Ids tell which sentences are neighbours."""
        texts = self._filled(template) if template else self.texts
        for *document, number in PLACES:
            if {*document, number} <= set(self.fields.columns):
                places = self.fields.select(
                    *document, pl.col(number).cast(pl.Int64, strict=False)
                ).rows()
                row_at = {place: row for row, place in enumerate(places) if all(place[:-1])}
                previous = [
                    row_at.get((*doc, n - 1), NONE) if n and row_at.get((*doc, n)) == row else NONE
                    for row, (*doc, n) in enumerate(places)
                ]
                return Passages(texts, np.array(previous, dtype=int))
        return Passages.unrelated(texts)

    def _filled(self, template: str) -> list[str]:
        names = [plain(field) for field in fields_of(template)]
        if missing := [name for name in names if name not in self.fields]:
            raise InputError(f"{self.origin} has no column {missing[0]}, which the template names")
        return [fill(template, row) for row in self.fields.select(names).iter_rows()]

    @property
    def values(self) -> list[str]:
        return [value for value in ALL_VALUES if value in self.labels]

    def targets(self, names: Sequence[str]) -> np.ndarray:
        """[rows, names] of 0 and 1, with NaN where unknown."""
        targets = np.full((len(self), len(names)), np.nan, dtype=np.float32)
        for place, name in enumerate(names):
            if name in self.labels:
                targets[:, place] = self.labels[name].cast(pl.Float32).to_numpy()
        return targets

    def on(self, names: Sequence[str]) -> np.ndarray:
        """[rows, names] of Booleans, false where unknown."""
        return self.targets(names) == 1

    def where(self, keep: np.ndarray | pl.Series) -> Labelled:
        tables = (each.filter(keep) if each.width else each for each in (self.fields, self.labels))
        return Labelled(self.origin, *tables)

    def digest(self) -> str:
        content = self.labels.with_columns(text=pl.Series(self.texts)).write_csv()
        return hashlib.sha256(content.encode()).hexdigest()
