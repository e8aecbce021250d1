"""Tell which sentences are not English, since the model would score them as noise."""

import re
from collections.abc import Sequence

import pycld2

# CLD2 sometimes takes plain English for Scots.
ENGLISH = {"en", "sco"}
UNKNOWN = "un"
# CLD2 refuses control characters and non-characters, and needs only words.
NOT_A_WORD = re.compile(r"[^\w'’]+")
LATIN_LETTER = re.compile(r"[A-Za-zÀ-ɏ]")
ENOUGH_CHARACTERS = 2000


def foreign(sentences: Sequence[str]) -> list[bool]:
    """Judge one document's sentences. In a mostly foreign document, all of them count as foreign.

    A sentence too short to judge is taken for English, unless its document says otherwise.
    """
    verdicts = [_is_foreign(sentence) for sentence in sentences]
    balance = sum(
        len(sentence) if verdict else -len(sentence)
        for sentence, verdict in zip(sentences, verdicts, strict=True)
        if verdict is not None
    )
    return [balance > 0 or verdict is True for verdict in verdicts]


def _is_foreign(sentence: str) -> bool | None:
    words = NOT_A_WORD.sub(" ", sentence[:ENOUGH_CHARACTERS])
    _, _, guesses = pycld2.detect(words, isPlainText=True)
    _, language, _, _ = guesses[0]
    if language == UNKNOWN:
        return None if LATIN_LETTER.search(words) else True
    # An English sentence may quote a long foreign name.
    return not any(code in ENGLISH and percent >= 40 for _, code, percent, _ in guesses)
