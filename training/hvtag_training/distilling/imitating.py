"""The lesson that a student takes from its teachers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from hvtag.taxonomy import constrained
from hvtag.windows import Windows
from hvtag_training.distilling.teaching import Taught
from hvtag_training.learning.heads import start_head
from hvtag_training.learning.network import Network
from hvtag_training.learning.pretrained import DEVICE

VECTOR_WEIGHT = 4
WINDOWS_TO_START_FROM = 5000


class Imitating:
    """Cross-entropy against softened probabilities, and squared error against a teacher's vector.

    A vector says far more about a sentence than its few likely labels do.
    """

    def __init__(
        self,
        network: Network,
        windows: Windows,
        taught: Taught,
        outputs: Sequence[str],
        temperature: float,
    ) -> None:
        self.lengths = windows.lengths
        self._ids, self._temperature = windows.ids, temperature
        self._body, self._head = network.headless(), network.linear_head
        logits, vectors = (each[windows.sentences].astype(np.float32) for each in taught)
        vectors -= vectors.mean(0)
        vectors /= vectors.std()
        self._vectors = torch.from_numpy(vectors).to(DEVICE)
        self._targets = (torch.from_numpy(logits).to(DEVICE) / temperature).sigmoid()
        # A direction matters as far as its value is present.
        self._weights = torch.ones_like(self._targets)
        for place, name in enumerate(outputs):
            if constrained(name) in outputs:
                self._weights[:, outputs.index(constrained(name))] = self._targets[:, place]

        self.projection = nn.Linear(self._head.in_features, vectors.shape[1], device=DEVICE)
        some = np.random.default_rng(0).permutation(len(logits))[:WINDOWS_TO_START_FROM]
        own = self._body.logits(Windows([self._ids[n] for n in some], np.ones_like(some)))
        start_head(self._head, own, logits[some])
        start_head(self.projection, own, vectors[some])

    def loss(self, examples: np.ndarray) -> torch.Tensor:
        own = self._body.run([self._ids[index] for index in examples])
        labels = binary_cross_entropy_with_logits(
            self._head(own) / self._temperature,
            self._targets[examples],
            self._weights[examples],
            reduction="sum",
        )
        vectors = mse_loss(self.projection(own), self._vectors[examples])
        return labels * self._temperature**2 / len(examples) + VECTOR_WEIGHT * vectors
