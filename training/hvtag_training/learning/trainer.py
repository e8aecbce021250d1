"""The optimisation loop, which can be killed at any point and resumed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import nn
from tqdm import tqdm
from transformers import get_scheduler

from hvtag.atomic import replacing
from hvtag_training.learning.pretrained import DEVICE
from hvtag_training.recipe import Recipe

SECONDS_BETWEEN_CHECKPOINTS = 60
# Sorting inside pools of this many batches leaves little padding and keeps batches mixed.
BATCHES_PER_POOL = 50


class Lesson(Protocol):
    """Examples, and how to grade a network on some of them."""

    lengths: np.ndarray  # of each example, in tokens

    def loss(self, examples: np.ndarray) -> torch.Tensor:
        """The mean over these examples."""


@dataclass
class _Best:
    """The epoch with the best validation score so far."""

    score: float = -np.inf
    epochs_since: int = 0
    weights: dict[str, torch.Tensor] = field(default_factory=dict)

    def consider(self, score: float, weights: dict[str, nn.Parameter]) -> None:
        # A tie goes to the later epoch: a rare label's F1 stays at 0 while the model still learns.
        self.epochs_since = 0 if score >= self.score else self.epochs_since + 1
        if score >= self.score:
            self.score = score
            self.weights = {name: each.detach().clone() for name, each in weights.items()}

    def state_dict(self) -> dict[str, Any]:
        return vars(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def fit(
    network: nn.Module,
    lesson: Lesson,
    recipe: Recipe,
    checkpoint: Path,
    quiet: bool,
    validate: Callable[[], float] | None = None,
    keep_checkpoint: bool = False,
) -> None:
    """`keep_checkpoint` saves the last step too, for a run that has long work after this."""
    weights = {name: each for name, each in network.named_parameters() if each.requires_grad}
    device = next(iter(weights.values())).device
    batches = _plan_batches(lesson.lengths, recipe)
    optimiser, best = _optimiser(weights, recipe), _Best()
    warm_up_steps = round(recipe.warm_up * len(batches))
    schedule = get_scheduler(recipe.schedule, optimiser, warm_up_steps, len(batches))
    resumable: dict[str, Any] = {"optimiser": optimiser, "schedule": schedule, "best": best}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved.pop("weights"), strict=False)
        for name, state in saved.items():
            resumable[name].load_state_dict(state)

    picks_epoch = recipe.patience and recipe.epochs > 1
    network.train(recipe.dropout)
    due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    steps = range(schedule.last_epoch, len(batches))
    for step in tqdm(
        steps, recipe.name, steps.stop, initial=steps.start, mininterval=2, disable=quiet
    ):
        if best.epochs_since == recipe.patience:
            break
        # Seeding each step lets a resumed run draw the dropout of an unbroken one.
        torch.manual_seed(recipe.seed * len(batches) + step)
        for part in _cut(batches[step], recipe.batch_size):
            with precision(recipe):
                loss = lesson.loss(part)
            (loss * (len(part) / len(batches[step]))).backward()
        nn.utils.clip_grad_norm_(weights.values(), recipe.gradient_clip)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if validate and picks_epoch and (step + 1) % (len(batches) // recipe.epochs) == 0:
            best.consider(validate(), weights)
            network.train(recipe.dropout)
        if (now := time.monotonic()) >= due or (keep_checkpoint and step + 1 == steps.stop):
            states = {name: part.state_dict() for name, part in resumable.items()}
            with replacing(checkpoint) as file:
                torch.save({"weights": weights, **states}, file)
            # A large model takes so long to save that it would spend its time on little else.
            due = now + SECONDS_BETWEEN_CHECKPOINTS * max(1, (time.monotonic() - now) / 3)
    network.load_state_dict(best.weights, strict=False)


def precision(recipe: Recipe) -> torch.autocast:
    in_bfloat16 = recipe.mixed_precision and DEVICE == "cuda"
    return torch.autocast(DEVICE, torch.bfloat16, enabled=in_bfloat16)


def _cut(indices: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(indices, range(size, len(indices), size))


def _plan_batches(lengths: np.ndarray, recipe: Recipe) -> list[np.ndarray]:
    """The examples of every step of the run, in order, from the seed alone."""
    random = np.random.default_rng(recipe.seed)
    size = recipe.batch_size * recipe.accumulation
    plan: list[np.ndarray] = []
    for _ in range(recipe.epochs):
        batches = [
            batch
            for pool in _cut(random.permutation(len(lengths)), size * BATCHES_PER_POOL)
            for batch in _cut(pool[np.argsort(lengths[pool], kind="stable")], size)
        ]
        plan.extend(batches[index] for index in random.permutation(len(batches)))
    return plan


def _optimiser(weights: dict[str, nn.Parameter], recipe: Recipe) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, weight in weights.items():
        rate = recipe.learning_rate if name.startswith("encoder.") else recipe.head_learning_rate
        decay = recipe.weight_decay if weight.ndim > 1 else 0.0  # not biases and layer norms
        groups.setdefault((rate, decay), []).append(weight)
    return torch.optim.AdamW(
        [{"params": each, "lr": lr, "weight_decay": decay} for (lr, decay), each in groups.items()],
        fused=True,
    )
