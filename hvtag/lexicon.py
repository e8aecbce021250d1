"""Count a lexicon's words in sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property

import msgspec
import numpy as np

WORD = re.compile(r"\w+(?:['-]\w+)*")


def words_of(text: str) -> list[str]:
    """Whole words, not a tokenizer's pieces, which would miss every word that it splits."""
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


class Lexicon(msgspec.Struct, frozen=True, dict=True):
    categories: list[str]
    # A word or phrase, or a stem ending in *, with its weight in each of its categories.
    entries: dict[str, dict[int, float]]

    @cached_property
    def _most_words(self) -> int:
        return max(entry.count(" ") for entry in self.entries) + 1

    @cached_property
    def _stem_lengths(self) -> list[int]:
        return sorted({len(entry) - 1 for entry in self.entries if entry[-1] == "*"}, reverse=True)

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, 3 x categories]: the sum of the weights, that per word, and that per match."""
        sums = np.zeros((len(texts), len(self.categories)))
        divisors = np.ones((2, len(texts), 1))
        for row, words in enumerate(map(words_of, texts)):
            matches = list(self._matches(words))
            for weights in matches:
                sums[row, list(weights)] += list(weights.values())
            divisors[:, row, 0] = max(1, len(words)), max(1, len(matches))
        return np.hstack([sums, *(sums / divisors)])

    def _matches(self, words: list[str]) -> Iterator[dict[int, float]]:
        """At each word, the longest phrase, and a whole word before the longest stem."""
        for start in range(len(words)):
            for end in range(min(len(words), start + self._most_words), start, -1):
                phrase = " ".join(words[start:end])
                before_last = len(phrase) - len(words[end - 1])
                stems = (
                    f"{phrase[:n]}*" for n in self._stem_lengths if before_last < n <= len(phrase)
                )
                if found := self.entries.get(phrase) or next(
                    filter(None, map(self.entries.get, stems)), None
                ):
                    yield found
                    break
