"""Find a document's sentences, and settle which of them are to be scored."""

import re
from typing import Literal, NamedTuple, get_args

from hvtag import sentences
from hvtag.language import foreign
from hvtag.options import Options

Status = Literal["ok", "empty", "placeholder", "not_english", "no_match"]

UNSCORED = get_args(Status)[1:]

TEXT_SEPARATOR = "\n\n"
PLACEHOLDERS = {"[deleted]", "[removed]"}
# A document takes the first of these that any of its sentences has.
PRECEDENCE = ("ok", "not_english", "no_match", "placeholder")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    status: Status


class Document(NamedTuple):
    status: Status
    sentences: list[Sentence]
    repaired: bool  # lone surrogates were replaced


def prepare(text: str, options: Options) -> Document:
    text, replacements = LONE_SURROGATE.subn("\ufffd", text)
    spans = sentences.split(text) if options.split else sentences.whole(text)
    texts = [text[start:end] for start, end in spans]
    statuses = _statuses(texts, options)
    found = [Sentence(*span, texts[index], statuses[index]) for index, span in enumerate(spans)]
    status: Status = min(statuses, key=PRECEDENCE.index) if statuses else "empty"
    return Document(status, found, replacements > 0)


def _statuses(texts: list[str], options: Options) -> list[Status]:
    wanted = _wanted(texts, options)
    check = options.language_check and any(wanted)
    is_foreign = foreign(texts) if check else [False] * len(texts)

    def status(index: int) -> Status:
        if texts[index] in PLACEHOLDERS:
            return "placeholder"
        if not wanted[index]:
            return "no_match"
        return "not_english" if is_foreign[index] else "ok"

    return [status(index) for index in range(len(texts))]


def _wanted(texts: list[str], options: Options) -> list[bool]:
    if options.match is None and not options.ignore:
        return [True] * len(texts)
    # A phrase should match across a hard wrap.
    texts = [" ".join(text.split()) for text in texts]
    kept = [
        index
        for index, text in enumerate(texts)
        if not any(re.search(pattern, text) for pattern in options.ignore)
    ]
    wanted = [False] * len(texts)
    marked_to = 0
    for place, index in enumerate(kept):
        if re.search(options.match or "", texts[index]):
            first = max(marked_to, place - options.neighbours)
            marked_to = place + options.neighbours + 1
            for near in kept[first:marked_to]:
                wanted[near] = True
    return wanted
