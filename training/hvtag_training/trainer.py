"""The optimisation loop, which can be killed at any point and resumed."""

import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm
from transformers import get_linear_schedule_with_warmup

from hvtag.atomic import replacing
from hvtag.windows import Windows
from hvtag_training.network import Network
from hvtag_training.recipe import Recipe

SECONDS_BETWEEN_CHECKPOINTS = 60
# Sorting inside pools of this many batches leaves little padding and keeps batches mixed.
BATCHES_PER_POOL = 50


def fit(
    network: Network,
    recipe: Recipe,
    windows: Windows,
    targets: np.ndarray,
    checkpoint: Path,
    quiet: bool,
) -> None:
    device = network.head.weight.device
    window_targets = torch.from_numpy(targets.repeat(windows.counts, axis=0)).to(device)
    positive_weights = _positive_weights(window_targets, recipe.positive_weight_power)
    batches = _plan_batches(windows.lengths, recipe)
    optimiser = _optimiser(network, recipe)
    warm_up_steps = round(recipe.warm_up * len(batches))
    schedule = get_linear_schedule_with_warmup(optimiser, warm_up_steps, len(batches))
    resumable = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint, map_location=device).items():
            resumable[name].load_state_dict(state)

    network.train(recipe.dropout)
    saved_at = time.monotonic()
    steps = range(schedule.last_epoch, len(batches))
    progress = tqdm(steps, initial=steps.start, total=steps.stop, mininterval=2, disable=quiet)
    for step in progress:
        # Seeding each step lets a resumed run draw the dropout of an unbroken one.
        torch.manual_seed(recipe.seed * len(batches) + step)
        logits = network.run([windows.ids[index] for index in batches[step]])
        loss = _loss(logits, window_targets[batches[step]], positive_weights)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.gradient_clip)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS or step + 1 == steps.stop:
            with replacing(checkpoint) as file:
                torch.save({name: part.state_dict() for name, part in resumable.items()}, file)
            saved_at = time.monotonic()


def _plan_batches(lengths: np.ndarray, recipe: Recipe) -> list[np.ndarray]:
    """Every batch of the run, in order, from the seed alone."""
    random = np.random.default_rng(recipe.seed)

    def cut(indices: np.ndarray, size: int) -> list[np.ndarray]:
        return np.split(indices, range(size, len(indices), size))

    plan: list[np.ndarray] = []
    for _ in range(recipe.epochs):
        batches = [
            batch
            for pool in cut(random.permutation(len(lengths)), recipe.batch_size * BATCHES_PER_POOL)
            for batch in cut(pool[np.argsort(lengths[pool], kind="stable")], recipe.batch_size)
        ]
        plan.extend(batches[index] for index in random.permutation(len(batches)))
    return plan


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.freeze_word_embeddings:
        network.encoder.get_input_embeddings().requires_grad_(False)
    groups = [
        {"params": network.encoder.parameters(), "lr": recipe.learning_rate},
        {"params": network.head.parameters(), "lr": recipe.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _positive_weights(targets: torch.Tensor, power: float) -> torch.Tensor:
    negatives, positives = ((targets == answer).sum(0).clamp(min=1) for answer in (0, 1))
    # Attainment is judged by accuracy, which a tilt toward the rarer direction would lower.
    return torch.where(targets.isnan().any(0), 1.0, (negatives / positives) ** power)


def _loss(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Binary cross-entropy over the known targets, summed per sentence."""
    losses = binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weight=~targets.isnan(), pos_weight=weights, reduction="none"
    )
    return losses.sum(1).mean()
