"""The texts on which a student hears its teacher."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

from hvtag import sentences
from hvtag.labels.files import read_texts
from hvtag_training.data import Splits
from hvtag_training.recipe import Distil

# The values corpus holds out a document when the hash of "source/id", modulo 100, is below this.
HELD_OUT_PERCENT = 28
WORDS = range(4, 80)
REPLACED = 0.15
DROPPED = 0.2


def transfer_texts(
    splits: Splits, distil: Distil, vocabulary: Sequence[str], seed: int
) -> list[str]:
    """Training sentences, unlabelled ones, and altered copies of both."""
    choose = random.Random(seed)
    # A held-out sentence must not be taught, and a training sentence is there already.
    known = {_plain(text) for split in splits.values() for text in split.texts}
    labelled, unlabelled = splits["train"].texts, []
    for path in distil.unlabelled:
        found = _sentences(Path(path), known)
        unlabelled += choose.sample(found, min(len(found), distil.most_per_file))
    # Half come from the labelled sentences, which are richer in rare values.
    pools = [[text.split() or [""] for text in pool] for pool in (labelled, unlabelled) if pool]
    words = sorted(
        {word for pool in pools for text in pool for word in text if word.isalpha()}
        | set(vocabulary)
    )
    altered = [_altered(pools, words, choose) for _ in range(distil.altered)]
    return [*labelled, *unlabelled, *altered]


def _sentences(path: Path, known: set[str]) -> list[str]:
    table = read_texts(path)
    ids = table.fields["id"] if "id" in table.fields else [None] * len(table)
    found: dict[str, None] = {}
    for name, text in zip(ids, table.texts, strict=True):
        digest = hashlib.sha1(f"{path.resolve().parent.name}/{name}".encode()).hexdigest()
        if name is None or int(digest, 16) % 100 >= HELD_OUT_PERCENT:
            found |= dict.fromkeys(_plain(text[start:end]) for start, end in sentences.split(text))
    return [text for text in found if text not in known and len(text.split()) in WORDS]


def _altered(pools: list[list[list[str]]], words: list[str], choose: random.Random) -> str:
    """The teacher scores the result, so a change of meaning is welcome."""
    text, other = (choose.choice(choose.choice(pools)) for _ in range(2))
    cut, other_cut = choose.randrange(len(text)), choose.randrange(len(other))
    match choose.randrange(4):
        case 0:
            text = text[: cut + 1] + other[other_cut:]
        case 1:
            text = text[cut // 2 : cut // 2 + choose.randint(4, 20)]
        case 2:
            text = [word for word in text if choose.random() > DROPPED] or text
        case 3:
            # Every word is as likely as any other, so that the student meets the rare ones.
            text = [choose.choice(words) if choose.random() < REPLACED else word for word in text]
    return " ".join(text)


def _plain(text: str) -> str:
    return " ".join(text.split())
