"""Fit a linear head to fixed vectors. Beside an encoder, it learns too slowly to get there."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import nn

# Both penalties are for vectors of variance 1.
RIDGE_PENALTY = 200
REFIT_PENALTY = 100
REFIT_STEPS = 80


def start_head(head: nn.Linear, vectors: np.ndarray, targets: np.ndarray) -> None:
    """From a random head, the first steps would spoil what the encoder knows."""
    fit = Ridge(RIDGE_PENALTY * vectors.var(0).mean()).fit(vectors, targets)
    weight = fit.coef_.reshape(head.weight.shape)
    head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(fit.intercept_)})


def refit_head(
    head: nn.Linear, vectors: np.ndarray, mean_loss: Callable[[torch.Tensor], torch.Tensor]
) -> None:
    """Add the small change that most lowers the loss of the head's logits."""
    given = torch.tensor(vectors, device=head.weight.device)
    centre, spread = given.mean(0), given.std()
    standard, before = (given - centre) / spread, head(given).detach()
    weight, bias = (torch.zeros_like(each, requires_grad=True) for each in (head.weight, head.bias))
    optimiser = torch.optim.LBFGS(
        [weight, bias], max_iter=REFIT_STEPS, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        penalty = REFIT_PENALTY * weight.square().sum() / len(given)
        total = mean_loss(before + standard @ weight.T + bias) + penalty
        total.backward()
        return total

    optimiser.step(objective)
    with torch.no_grad():
        head.weight.add_(weight / spread)
        head.bias.add_(bias - weight @ centre / spread)
