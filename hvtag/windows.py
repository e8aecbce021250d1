"""Turn sentences into a model's input, and its output back into one row per sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hvtag.errors import ModelError

# The tokenizer needs a hundred times its input in memory, so it gets a megabyte at a time.
PIECE = re.compile(r".{1,4000}(?= |\Z)|.{4000}", re.DOTALL)
PIECES_PER_CALL = 256


@dataclass(frozen=True)
class Windows:
    """Token ids: one window for most sentences, several for those over the model's limit."""

    ids: list[np.ndarray]
    counts: np.ndarray  # [sentences], how many consecutive windows each has

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(window) for window in self.ids], dtype=np.int64)

    @property
    def sentences(self) -> np.ndarray:
        """The sentence of each window."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def merge(self, logits: np.ndarray) -> np.ndarray:
        """Average each sentence's windows: [windows, outputs] to [sentences, outputs]."""
        starts = np.cumsum(self.counts) - self.counts
        return np.add.reduceat(logits, starts) / self.counts[:, None].astype(logits.dtype)


class WindowTokenizer:
    def __init__(self, tokenizer: Path | Tokenizer, max_tokens: int) -> None:
        stored = tokenizer.read_text("utf-8") if isinstance(tokenizer, Path) else tokenizer.to_str()
        self._tokenizer = Tokenizer.from_str(stored)
        # A stored tokenizer can carry settings that would cut or pad silently.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" in a corpus is text, not an instruction to the model.
        self._tokenizer.encode_special_tokens = True
        # One made-up token shows what goes around a text. A real word might be a skipped one.
        text = self._tokenizer.encode("", add_special_tokens=False)
        text.pad(1)
        probe = self._tokenizer.post_process(text)
        is_text = [sequence is not None for sequence in probe.sequence_ids]
        self._opening = np.array(probe.ids[: is_text.index(True)], dtype=np.int32)
        self._closing = np.array(probe.ids[len(self._opening) + sum(is_text) :], dtype=np.int32)
        self._max_tokens = max_tokens

    def __call__(
        self, sentences: Sequence[str], suffix: str = "", before: np.ndarray | None = None
    ) -> Windows:
        """`suffix` ends every window. `before` indexes each sentence's context, nearest first."""
        closing = np.concatenate([*self._encode([f" {suffix}"] * bool(suffix)), self._closing])
        room = self._max_tokens - len(self._opening) - len(closing)
        if room < 1:
            raise ModelError(
                f"{self._max_tokens} tokens leave no room for a text before {suffix!r}"
            )
        tokens = self._tokens(sentences)
        ids: list[np.ndarray] = []
        counts = []
        for index, own in enumerate(tokens):
            # Equal parts, so that no window is a stub and a plain mean weighs them fairly.
            count = max(1, ceil(len(own) / room))
            parts = np.array_split(own, count) if count > 1 else [own]
            if before is not None:
                # A window with too little room loses the oldest context, never its own text.
                earlier = [tokens[each][-room:] for each in before[index, ::-1] if each >= 0]
                context = [piece for each in earlier for piece in (each, self._closing)]
                parts = [np.concatenate([*context, part])[-room:] for part in parts]
            ids.extend(np.concatenate([self._opening, part, closing]) for part in parts)
            counts.append(count)
        return Windows(ids, np.array(counts, dtype=np.int64))

    def _tokens(self, sentences: Sequence[str]) -> list[np.ndarray]:
        # Line wraps and runs of spaces are layout, and must not move a score.
        pieces = [PIECE.findall(" ".join(sentence.split())) or [""] for sentence in sentences]
        encoded = self._encode([piece for sentence in pieces for piece in sentence])
        return [np.concatenate(list(islice(encoded, len(sentence)))) for sentence in pieces]

    def _encode(self, pieces: list[str]) -> Iterator[np.ndarray]:
        for start in range(0, len(pieces), PIECES_PER_CALL):
            some = pieces[start : start + PIECES_PER_CALL]
            for encoding in self._tokenizer.encode_batch_fast(some, add_special_tokens=False):
                yield np.array(encoding.ids, dtype=np.int32)


def pad(ids: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """Stack windows into the two [windows, tokens] arrays that every encoder takes."""
    lengths = np.array([len(window) for window in ids])
    mask = np.arange(lengths.max()) < lengths[:, None]
    input_ids = np.zeros(mask.shape, dtype=np.int64)
    input_ids[mask] = np.concatenate(ids)
    return {"input_ids": input_ids, "attention_mask": mask.astype(np.int64)}
