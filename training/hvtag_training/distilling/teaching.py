"""What teachers make of the transfer texts: their logits, and the vectors behind these."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from hvtag.atomic import replacing
from hvtag.running.locks import exclusive
from hvtag.windows import WindowTokenizer
from hvtag_training.distilling.int8 import in_int8
from hvtag_training.learning.network import trained_network
from hvtag_training.learning.pretrained import DEVICE
from hvtag_training.learning.trainer import precision
from hvtag_training.run import Run

TEXTS_PER_FILE = 10_000


class Taught(NamedTuple):
    logits: np.ndarray  # [texts, outputs], the teachers' mean
    vectors: np.ndarray  # [texts, width], the first teacher's


def taught_by(teachers: Sequence[Run], texts: Sequence[str], outputs: Sequence[str]) -> Taught:
    logits, vectors = [], []
    for teacher in teachers:
        own, scores = teacher.settings.outputs, np.concatenate(list(_parts(teacher, texts)))
        logits.append(scores[:, list(map(own.index, outputs))])
        vectors.append(scores[:, len(own) :])
    return Taught(np.array(logits, np.float32).mean(0), vectors[0])


class Teacher:
    def __init__(self, run: Run) -> None:
        self._recipe, network = run.settings.recipe, trained_network(run).to(DEVICE)
        self._tokenize = WindowTokenizer(run.tokenizer_file, self._recipe.max_tokens)
        self._body, self._head = network.headless(), network.head.cpu().requires_grad_(False)
        if DEVICE == "cpu":
            in_int8(network.encoder)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's logits, and then its vector."""
        with precision(self._recipe):
            vectors = self._body.logits(self._tokenize(texts))
        return np.hstack([self._head(torch.from_numpy(vectors)), vectors]).astype(np.float16)


def _parts(run: Run, texts: Sequence[str]) -> Iterator[np.ndarray]:
    """Kept in the teacher's folder, for a resumed run and for other students."""
    teacher = None
    for start in range(0, len(texts), TEXTS_PER_FILE):
        some = texts[start : start + TEXTS_PER_FILE]
        path = run.folder / f"taught-{hashlib.sha256(repr(some).encode()).hexdigest()[:16]}.npy"
        with exclusive(run.folder / ".lock", run.folder, wait=True):
            if not path.exists():
                teacher = teacher or Teacher(run)
                with replacing(path) as file:
                    np.save(file, teacher(some))
        yield np.load(path)
