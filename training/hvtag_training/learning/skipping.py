"""Hide words and marks that say little from an encoder, which is as much faster for it."""

import re
from collections.abc import Iterable

from tokenizers import Regex, Tokenizer
from tokenizers.normalizers import Replace, Sequence, Strip
from tokenizers.processors import TemplateProcessing

from hvtag.errors import UsageError


def skip(tokenizer: Tokenizer, words: Iterable[str]) -> None:
    """The tokenizer keeps the change when it is saved, so a bundle needs nothing else."""
    skipped = "|".join(map(_whole, sorted(words, key=len, reverse=True)))
    # With the spaces around them, of which a byte-level tokenizer would make tokens.
    hide = Replace(Regex(rf"(?i) ?(?:(?:{skipped}) ?)+"), " ")
    tokenizer.normalizer = Sequence([*filter(None, [tokenizer.normalizer]), hide, Strip()])


def drop_closing_token(tokenizer: Tokenizer) -> None:
    """The opening token stays: attention rests on it, and no window may be empty."""
    tokenizer.no_padding()
    empty = tokenizer.encode("")
    if len(empty) < 2:
        raise UsageError("`closing_token = false` needs an encoder that opens and closes a text")
    opening = empty.tokens[0], empty.ids[0]
    tokenizer.post_processor = TemplateProcessing([opening[0], "$A"], special_tokens=[opening])


def _whole(word: str) -> str:
    before, after = (r"\b" * end.isalnum() for end in (word[0], word[-1]))
    return before + re.escape(word) + after
