"""Split a text into sentences, as code-point offsets."""

import re

from sentencex import get_sentence_boundaries

# Raise it when a boundary moves, so that old and new outputs cannot mix in one folder.
RULES_VERSION = "1"

Span = tuple[int, int]

_NEWLINE = r"(?:\r\n|\r(?!\n)|[\n\x85\u2028])"
# A single line end is taken for a hard wrap, unless a list item follows it.
PARAGRAPH_BREAK = re.compile(
    rf"(?:{_NEWLINE}[^\S\r\n\x85\u2028]*(?:{_NEWLINE}|(?=[•*▪●]\s))|\u2029)\s*"
)
# sentencex keeps quotations and brackets whole, so it is shown the text without their marks.
HIDDEN = re.compile(r"""[^\S ]|["“”„«»‹›「」『』()\[\]]|(?<!\w)['‘’`]|['‘’`](?!\w)""")
CLOSING_MARKS = re.compile(r"""["”»›」』)\]'’]*""")
# Places where sentencex ends a sentence that goes on: after a title, or before a lower-case word.
FALSE_END = re.compile(
    r"""(?<=\bMs\.)|(?<=\bMr\.)|(?<=\bDr\.)|(?<=\bMrs\.)|(?<=\bVol\.)"""
    r"""|(?:(?<=["”»)\]'’…])|(?<=\.\.\.)|(?<=\bcent\.)|(?<=\b[A-Z]\.))[\s,;:—–-]*[a-z]"""
)
LETTER = re.compile(r"[^\W\d_]")


def split(text: str) -> list[Span]:
    """Spans that hold every letter of `text`. A piece without letters is not a sentence."""
    breaks = [match.end() for match in PARAGRAPH_BREAK.finditer(text)]
    spans = []
    for paragraph_start, paragraph_end in zip([0, *breaks], [*breaks, len(text)], strict=True):
        paragraph = text[paragraph_start:paragraph_end]
        start = 0
        for end in _sentence_ends(paragraph):
            spans += whole(paragraph[start:end], paragraph_start + start)
            start = end
    return spans


def whole(text: str, offset: int = 0) -> list[Span]:
    """`text` as one sentence without its outer spaces, or as none if it has no letter."""
    if not LETTER.search(text):
        return []
    return [(offset + len(text) - len(text.lstrip()), offset + len(text.rstrip()))]


def _sentence_ends(paragraph: str) -> list[int]:
    ends = []
    for boundary in get_sentence_boundaries("en", HIDDEN.sub(" ", paragraph)):
        if sentence := boundary["text"].rstrip():
            marks = CLOSING_MARKS.match(paragraph, boundary["start_index"] + len(sentence))
            assert marks  # the pattern also matches nothing
            ends.append(marks.end())
    return [*(end for end in ends[:-1] if not FALSE_END.match(paragraph, end)), len(paragraph)]
