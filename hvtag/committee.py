"""A bundle's encoders, loaded and checked on this machine."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np

from hvtag.bundle import GRAPHS, INPUTS, TOKENIZER, Bundle, Device
from hvtag.decisions import Logits, Rules, sigmoid
from hvtag.errors import ModelError
from hvtag.inputs import Inputs, Passages
from hvtag.repeats import Repeats
from hvtag.runtime import has_nvidia_gpu, open_session
from hvtag.scorer import Scorer
from hvtag.windows import Windows, WindowTokenizer

log = logging.getLogger(__name__)

# Kinds of CPU round differently, by far less than a faulty kernel or wrong file is off.
KNOWN_ANSWER_TOLERANCE = 0.08
WINDOWS_REMEMBERED = 30_000


class Committee:
    """The members that some systems need. Several threads may use it; they share its workers."""

    def __init__(
        self, bundle: Bundle, systems: Iterable[Rules], device: Device, threads: int
    ) -> None:
        bundle.verify_files()
        self.device = device
        self._members = bundle.manifest.members
        self._pool = ThreadPoolExecutor(threads if device == "cpu" else 1)
        self.scorers: dict[str, Scorer] = {}
        self._inputs: dict[str, Inputs] = {}
        self._repeats: dict[str, Repeats] = {}
        arithmetic = bundle.manifest.arithmetic(device)
        for name in dict.fromkeys(voter.member for rules in systems for voter in rules.voters):
            member = self._members[name]
            folder = Path(bundle.folder, member.folder)
            session = open_session(folder / GRAPHS[arithmetic], device)
            tokenize = WindowTokenizer(folder / TOKENIZER, member.max_tokens)
            self.scorers[name] = Scorer(session, tokenize, device, self._pool)
            capacity = WINDOWS_REMEMBERED // len(self._members)
            self._repeats[name] = Repeats(self.scorers[name].logits, capacity)
            # An earlier export to this folder may have left a file that is not this member's.
            has_inputs = INPUTS in member.files
            self._inputs[name] = Inputs.read(folder / INPUTS) if has_inputs else Inputs()
            known = member.known_answers
            said = sigmoid(self.scorers[name](known.sentences))
            gap = np.abs(said - sigmoid(np.array(known.logits[arithmetic]))).max()
            if gap > KNOWN_ANSWER_TOLERANCE:
                self.close()
                raise ModelError(
                    f"{bundle.id} gives wrong answers on this {device} (off by {gap:.2f}); "
                    "try another version of ONNX Runtime"
                )

    @property
    def reads_context(self) -> bool:
        return any(inputs.context for inputs in self._inputs.values())

    def logits(self, passages: Passages, windowed: np.ndarray | None = None) -> Logits:
        """Scores on demand, and marks in `windowed` the sentences that took several windows."""

        def score(member: str, rows: np.ndarray) -> dict[str, np.ndarray]:
            scorer, inputs = self.scorers[member], self._inputs[member]

            def encoder(windows: Windows) -> np.ndarray:
                if windowed is not None:
                    counts = windows.counts.reshape(len(inputs.questions) or 1, -1).max(0)
                    windowed[slice(None) if inputs.context else rows] |= counts > 1
                return self._repeats[member](windows)

            logits = inputs.logits(encoder, scorer.tokenize, passages, rows)
            return dict(zip(self._members[member].outputs, logits.T, strict=True))

        return score

    def close(self) -> None:
        """Drop the batches that have not started, so that a stopped run ends at once."""
        self._pool.shutdown(cancel_futures=True)


def load_committee(
    bundle: Bundle, systems: Sequence[Rules], device: Device | Literal["auto"], threads: int
) -> Committee:
    if device == "auto" and has_nvidia_gpu():
        try:
            return Committee(bundle, systems, "cuda", threads)
        except ModelError as error:
            log.info("%s; using the CPU", error)
    return Committee(bundle, systems, "cpu" if device == "auto" else device, threads)
