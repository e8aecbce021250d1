"""What an encoder learns from: windows of text, with their targets."""

from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from hvtag.windows import Windows
from hvtag_training.learning.heads import refit_head
from hvtag_training.learning.network import Network
from hvtag_training.recipe import Recipe


class Classifying:
    """Binary cross-entropy over the targets that are known."""

    def __init__(
        self,
        network: Network,
        branches: nn.ModuleDict,
        windows: Windows,
        targets: np.ndarray,
        recipe: Recipe,
    ) -> None:
        self._network, self._branches = network, branches
        weights = np.tile(
            _positive_weights(targets, recipe.positive_weight_power), (len(targets), 1)
        )
        kept = np.ones(len(windows.counts), dtype=bool)
        if recipe.question:  # an example for each output and sentence, in the order of the windows
            targets, weights = targets.T.reshape(-1, 1), weights.T.reshape(-1, 1)
            drawn = np.random.default_rng(recipe.seed).random(len(targets)) < recipe.negatives
            kept = drawn | (targets[:, 0] == 1)
        examples = np.flatnonzero(kept[windows.sentences])
        self.lengths = windows.lengths[examples]
        self._ids = [windows.ids[index] for index in examples]
        self._sentences = windows.sentences[examples]
        self._targets, self._weights = (
            torch.tensor(each, dtype=torch.float32, device=network.encoder.device)
            for each in (targets, weights)
        )
        self._scale = 1 if recipe.loss == "sum" else 1 / targets.shape[1]

    def loss(self, examples: np.ndarray) -> torch.Tensor:
        sentences = self._sentences[examples]
        logits = self._network.run([self._ids[index] for index in examples])
        return self._graded(logits, sentences)

    def refit_head(self) -> None:
        each_alone = Windows(self._ids, np.ones(len(self._ids), dtype=int))
        vectors = self._network.headless().logits(each_alone)
        refit_head(
            self._network.linear_head, vectors, partial(self._graded, sentences=self._sentences)
        )

    def _graded(self, logits: torch.Tensor, sentences: np.ndarray) -> torch.Tensor:
        targets = self._targets[sentences]
        losses = binary_cross_entropy_with_logits(
            logits + sum(branch(sentences) for branch in self._branches.values()),
            targets.nan_to_num(),
            weight=~targets.isnan(),
            pos_weight=self._weights[sentences],
            reduction="none",
        )
        return losses.sum(1).mean() * self._scale


class Regressing:
    """Squared error against one number for each text."""

    def __init__(self, network: Network, windows: Windows, targets: np.ndarray) -> None:
        self.lengths = windows.lengths
        self._network, self._ids = network, windows.ids
        self._targets = torch.tensor(targets[windows.sentences]).float().to(network.encoder.device)

    def loss(self, examples: np.ndarray) -> torch.Tensor:
        said = self._network.run([self._ids[index] for index in examples])
        return mse_loss(said[:, 0], self._targets[examples])


def _positive_weights(targets: np.ndarray, power: float) -> np.ndarray:
    positives = np.nansum(targets, axis=0)
    ratio = (len(targets) - positives).clip(1) / positives.clip(1)
    # Attainment is judged by accuracy, which a tilt toward the rarer direction would lower.
    return np.where(np.isnan(targets).any(0), 1.0, ratio**power)
