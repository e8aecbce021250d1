"""What an encoder is given besides a sentence. Training and `annotate` both build it here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import msgspec
import numpy as np

from hvtag.atomic import write_whole
from hvtag.lexicon import Lexicon
from hvtag.windows import Windows, WindowTokenizer

CONTEXT, LEXICA = "context", "lexica"
NONE = -1


@dataclass(frozen=True)
class Passages:
    texts: Sequence[str]
    previous: np.ndarray  # the index of the sentence before each in its document, or NONE

    @staticmethod
    def unrelated(texts: Sequence[str]) -> Passages:
        return Passages(texts, np.full(len(texts), NONE))

    def two_before(self) -> np.ndarray:
        """[sentences, 2], the nearer first."""
        return np.column_stack([self.previous, np.append(self.previous, NONE)[self.previous]])

    def labels_before(self, labels: np.ndarray) -> np.ndarray:
        """The labels of the two sentences before each, with zeros where a document starts."""
        return _with_zeros(labels)[self.two_before()].reshape(len(labels), -1)


class Layer(msgspec.Struct, frozen=True):
    weight: list[list[float]]  # [outputs, inputs]
    bias: list[float]


class Inputs(msgspec.Struct, frozen=True, omit_defaults=True):
    # One for each output. Each is appended to the text in a pass of its own.
    questions: list[str] = []
    context: bool = False
    lexica: list[Lexicon] = []
    # By signal: a small network, with ReLU between its layers, whose result is added to the logits.
    branches: dict[str, list[Layer]] = {}

    @staticmethod
    def read(path: Path) -> Inputs:
        return msgspec.json.decode(path.read_bytes(), type=Inputs) if path.exists() else Inputs()

    def write(self, path: Path) -> None:
        """An encoder of plain sentences needs no file."""
        if self != Inputs():
            write_whole(path, msgspec.json.encode(self))

    def windows(self, tokenize: WindowTokenizer, passages: Passages) -> Windows:
        """With questions, all sentences for the first, then all for the second, and so on."""
        if self.questions:
            asked = [tokenize(passages.texts, suffix=question) for question in self.questions]
            return Windows(
                [ids for each in asked for ids in each.ids],
                np.concatenate([each.counts for each in asked]),
            )
        return tokenize(passages.texts, before=passages.two_before() if self.context else None)

    def word_counts(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        if not self.lexica:
            return {}
        return {LEXICA: np.hstack([lexicon.features(texts) for lexicon in self.lexica])}

    def logits(
        self,
        encoder: Callable[[Windows], np.ndarray],
        tokenize: WindowTokenizer,
        passages: Passages,
        rows: np.ndarray | None = None,
        features: Mapping[str, np.ndarray] | None = None,
    ) -> np.ndarray:
        """[sentences, outputs], for the mask `rows`. Only training has `features`."""
        if rows is not None and not self.context:
            passages, rows = Passages.unrelated(list(compress(passages.texts, rows))), None
        logits = encoder(self.windows(tokenize, passages))
        if self.questions:
            logits = logits.reshape(len(self.questions), len(passages.texts)).T
        for signal, values in {**self.word_counts(passages.texts), **(features or {})}.items():
            logits = logits + _network(self.branches[signal])(values)
        if self.context:
            logits = self._in_order(logits, passages)
        return logits if rows is None else logits[rows]

    def _in_order(self, logits: np.ndarray, passages: Passages) -> np.ndarray:
        """Each sentence takes the labels just predicted before it; all documents step together."""
        branch, before = _network(self.branches[CONTEXT]), passages.two_before()
        following = np.full(len(logits) + 1, NONE)
        following[passages.previous] = np.arange(len(logits))
        logits, said = logits.astype(np.float64), _with_zeros(np.zeros_like(logits))
        ready = np.flatnonzero(passages.previous == NONE)
        while len(ready):
            logits[ready] += branch(said[before[ready]].reshape(len(ready), -1))
            said[ready] = logits[ready] >= 0
            ready = following[ready][following[ready] != NONE]
        return logits


def _with_zeros(table: np.ndarray) -> np.ndarray:
    """Adds the last row, which the index NONE finds."""
    return np.vstack([table, np.zeros(table.shape[1])])


def _network(layers: list[Layer]) -> Callable[[np.ndarray], np.ndarray]:
    arrays = [(np.array(layer.weight), np.array(layer.bias)) for layer in layers]

    def apply(values: np.ndarray) -> np.ndarray:
        for depth, (weight, bias) in enumerate(arrays):
            # Not a matrix product, whose rounding would depend on the number of sentences.
            values = np.einsum("si,oi->so", values.clip(0) if depth else values, weight) + bias
        return values

    return apply
