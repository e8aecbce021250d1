"""Run one encoder's graph over sentences."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from hvtag.bundle import Device
from hvtag.errors import ModelError
from hvtag.runtime import InferenceSession
from hvtag.windows import Windows, WindowTokenizer, pad

# A CPU is fastest when a batch stays in its cache, a GPU when a batch fills it.
BATCH_TOKENS: dict[Device, int] = {"cpu": 512, "cuda": 16_384}


class Scorer:
    def __init__(
        self, session: InferenceSession, tokenize: WindowTokenizer, device: Device, pool: Executor
    ) -> None:
        self.tokenize = tokenize
        self.device = device
        self._session = session
        self._inputs = [declared.name for declared in session.get_inputs()]
        self._width = session.get_outputs()[0].shape[-1]
        self._pool = pool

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
