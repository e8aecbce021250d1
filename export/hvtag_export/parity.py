"""Refuse a graph that is not the checkpoint's equal, or whose scores depend on their batch."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from hvtag.decisions import Rules, sigmoid
from hvtag.errors import ModelError
from hvtag.scorer import Scorer
from hvtag_training.data import Labelled
from hvtag_training.evaluation import predictions, value_f1
from hvtag_training.network import Network

LEAST_AGREEMENT = 0.98
MOST_F1_LOSS = 0.01
MOST_BATCH_EFFECT = 0.001
# From one word to several windows; none is the length that the graph was traced with.
PROBE_WORDS = (1, 3, 10, 30, 90, 300)
PROBES_PER_LENGTH = 24


def check_validation(
    rules: Rules, graph: np.ndarray, checkpoint: np.ndarray, gold: Labelled
) -> dict[str, float]:
    """Compare the two sets of logits under the same rules, and return the worst figures."""
    names = list(rules.outputs)
    agreement, loss = 1.0, -1.0
    for mode in rules.modes:
        agrees = predictions(rules, graph, mode, names) == predictions(
            rules, checkpoint, mode, names
        )
        by_name = agrees.mean(0)
        agreement = min(agreement, float(by_name.min()))
        if agreement < LEAST_AGREEMENT:
            raise _refusal(
                f"it agrees with the checkpoint on {agreement:.1%} of the decisions on "
                f"{names[by_name.argmin()]}, under {LEAST_AGREEMENT:.0%}"
            )
        loss = max(
            loss, value_f1(rules, checkpoint, gold, mode) - value_f1(rules, graph, gold, mode)
        )
        if loss > MOST_F1_LOSS:
            raise _refusal(f"it loses {loss:.3f} mean F1 in {mode} mode, over {MOST_F1_LOSS}")
    return {"least_agreement": round(agreement, 4), "mean_f1_loss": round(loss, 4)}


def check_shapes(rules: Rules, scorer: Scorer, network: Network, texts: Sequence[str]) -> float:
    """Try several lengths, alone and in one mixed call. Returns the batch's largest effect."""
    words = cycle(" ".join(texts).split())
    probes = [" ".join(islice(words, n)) for n in PROBE_WORDS for _ in range(PROBES_PER_LENGTH)]
    together = scorer(probes)
    alone = np.concatenate([scorer([probe]) for probe in probes])
    effect = float(np.abs(sigmoid(together) - sigmoid(alone)).max())
    if effect > MOST_BATCH_EFFECT:
        raise _refusal(f"a sentence's batch moves its score by {effect:.4f}")

    expected = network.logits(scorer.tokenize(probes))
    names = list(rules.outputs)
    said, due = (predictions(rules, logits, "direct", names) for logits in (together, expected))
    by_length = (said == due).reshape(len(PROBE_WORDS), -1).mean(1)
    if by_length.min() < LEAST_AGREEMENT:
        raise _refusal(
            f"it agrees with the checkpoint on {by_length.min():.1%} of the decisions on texts of "
            f"{PROBE_WORDS[by_length.argmin()]} words, under {LEAST_AGREEMENT:.0%}"
        )
    return effect


def _refusal(reason: str) -> ModelError:
    return ModelError(f"the exported graph is refused, because {reason}")
