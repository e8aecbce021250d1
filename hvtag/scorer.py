"""Run a bundle's graph over sentences."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import numpy as np

from hvtag.bundle import GRAPHS, TOKENIZER, Bundle, Device
from hvtag.decisions import sigmoid
from hvtag.errors import ModelError
from hvtag.runtime import Session, has_nvidia_gpu, open_session
from hvtag.windows import Windows, WindowTokenizer, pad

log = logging.getLogger(__name__)

# A CPU is fastest when a batch stays in its cache, a GPU when a batch fills it.
BATCH_TOKENS: dict[Device, int] = {"cpu": 512, "cuda": 16_384}
# Kinds of CPU round differently, by far less than a faulty kernel or wrong file is off.
KNOWN_ANSWER_TOLERANCE = 0.08


class Scorer:
    """Logits for sentences. Several threads may call it at once; they share its workers."""

    def __init__(
        self, session: Session, tokenize: WindowTokenizer, device: Device, threads: int
    ) -> None:
        self.tokenize = tokenize
        self.device = device
        self._session = session
        self._inputs = [declared.name for declared in session.get_inputs()]
        self._width = session.get_outputs()[0].shape[-1]
        self._pool = ThreadPoolExecutor(threads if device == "cpu" else 1)

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        return self.logits(self.tokenize(sentences))

    def logits(self, windows: Windows) -> np.ndarray:
        """[sentences, outputs]"""
        logits = np.empty((len(windows.ids), self._width), dtype=np.float32)

        def run(batch: np.ndarray) -> None:
            arrays = pad([windows.ids[index] for index in batch])
            (logits[batch],) = self._session.run(
                None, {name: arrays[name] for name in self._inputs}
            )

        list(self._pool.map(run, self._batches(windows.lengths)))
        if not np.isfinite(logits).all():
            raise ModelError("the model gave a score that is not a number")
        return windows.merge(logits)

    def close(self) -> None:
        """Drop the batches that have not started, so that a stopped run ends at once."""
        self._pool.shutdown(cancel_futures=True)

    def _batches(self, lengths: np.ndarray) -> Iterator[np.ndarray]:
        longest_first = np.argsort(-lengths, kind="stable")
        start = 0
        while start < len(lengths):
            length = lengths[longest_first[start]]
            batch = longest_first[start : start + max(1, BATCH_TOKENS[self.device] // length)]
            if self.device == "cpu":
                # No padding: it costs time, and would change the order of sums and so the rounding.
                batch = batch[lengths[batch] == length]
            yield batch
            start += len(batch)


def load_scorer(bundle: Bundle, device: Device | Literal["auto"], threads: int) -> Scorer:
    """Load a bundle, and check that it gives its known answers on this machine."""
    if device == "auto":
        if has_nvidia_gpu():
            try:
                return load_scorer(bundle, "cuda", threads)
            except ModelError as error:
                log.info("%s; using the CPU", error)
        device = "cpu"
    bundle.verify_files()
    session = open_session(bundle.folder / GRAPHS[device], device)
    tokenize = WindowTokenizer(bundle.folder / TOKENIZER, bundle.manifest.max_tokens)
    known = bundle.manifest.known_answers
    scorer = Scorer(session, tokenize, device, threads)
    gap = np.abs(sigmoid(scorer(known.sentences)) - sigmoid(np.array(known.logits[device]))).max()
    if gap > KNOWN_ANSWER_TOLERANCE:
        scorer.close()
        raise ModelError(
            f"{bundle.id} gives wrong answers on this {device} (off by {gap:.2f}); "
            "try another version of ONNX Runtime"
        )
    return scorer
