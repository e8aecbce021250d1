"""A Hugging Face encoder with one linear output per label."""

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel

from hvtag.taxonomy import CATEGORIES, PRESENCE, VALUES, constrained
from hvtag.windows import Windows, pad
from hvtag_training.recipe import Recipe

HEAD_OUTPUTS = {
    "presence": [PRESENCE],
    "values": list(VALUES),
    "categories": list(CATEGORIES),
    "attainment": [constrained(value) for value in VALUES],
}


def outputs_of(recipe: Recipe) -> list[str]:
    return [name for head, names in HEAD_OUTPUTS.items() if head in recipe.heads for name in names]


class Network(nn.Module):
    def __init__(self, encoder: PreTrainedModel, recipe: Recipe) -> None:
        super().__init__()
        self.encoder = encoder
        self.pooling = recipe.pooling
        self.head = nn.Linear(encoder.config.hidden_size, len(outputs_of(recipe)))

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.head(self.pool(self.states(input_ids, attention_mask), attention_mask))

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state

    def pool(self, by_token: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """[sentences, tokens, width] to [sentences, width]"""
        if self.pooling == "first":
            return by_token[:, 0]
        mask = attention_mask.unsqueeze(1).to(by_token.dtype)
        return (mask @ by_token).squeeze(1) / mask.sum(2)

    def run(self, ids: list[np.ndarray]) -> torch.Tensor:
        device = self.head.weight.device
        return self(
            **{name: torch.from_numpy(array).to(device) for name, array in pad(ids).items()}
        )

    @torch.inference_mode()
    def logits(self, windows: Windows, batch_size: int = 32) -> np.ndarray:
        """[sentences, outputs], from the same windows that `hvtag annotate` would score."""
        self.eval()
        order = np.argsort(windows.lengths, kind="stable")
        logits = np.empty((len(order), self.head.out_features), dtype=np.float32)
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            logits[batch] = self.run([windows.ids[index] for index in batch]).cpu().numpy()
        return windows.merge(logits)
