"""A Hugging Face encoder with one output per label."""

from typing import Literal

import numpy as np
import torch
from safetensors.torch import load_model
from torch import nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from hvtag.windows import Windows, pad
from hvtag_training.learning.freezing import FrozenLayers
from hvtag_training.recipe import Recipe
from hvtag_training.run import Run

SCORING_BATCH = {"cpu": 32, "cuda": 256}


class Network(nn.Module):
    def __init__(
        self,
        encoder: PreTrainedModel,
        head: nn.Module,
        pooling: Literal["mean", "first"],
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.pooling = pooling
        self.dropout = nn.Dropout(dropout)
        self.head = head
        self.frozen: FrozenLayers | None = None

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        pooled = self.pool(self.states(input_ids, attention_mask), attention_mask)
        return self.head(self.dropout(pooled))

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        if self.frozen:
            return self.frozen.states(input_ids, attention_mask)
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state

    def pool(self, by_token: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """[sentences, tokens, width] to [sentences, width]"""
        if self.pooling == "first":
            return by_token[:, 0]
        mask = attention_mask.unsqueeze(1).to(by_token.dtype)
        return (mask @ by_token).squeeze(1) / mask.sum(2)

    @property
    def linear_head(self) -> nn.Linear:
        assert isinstance(self.head, nn.Linear)
        return self.head

    def headless(self) -> Network:
        """The same encoder, whose outputs are the pooled vectors."""
        body = Network(self.encoder, nn.Identity(), self.pooling)
        body.frozen, body.dropout = self.frozen, self.dropout
        return body

    def run(self, ids: list[np.ndarray]) -> torch.Tensor:
        device = self.encoder.device
        return self(
            **{name: torch.from_numpy(array).to(device) for name, array in pad(ids).items()}
        )

    @torch.inference_mode()
    def logits(self, windows: Windows, width: int | None = None) -> np.ndarray:
        """[sentences, the first `width` outputs], from the windows that `annotate` would score."""
        self.eval()
        order = np.argsort(windows.lengths, kind="stable")
        size = SCORING_BATCH[self.encoder.device.type]
        batches = np.split(order, range(size, len(order), size))
        logits = torch.cat([self.run([windows.ids[index] for index in each]) for each in batches])
        return windows.merge(logits.float().cpu().numpy()[np.argsort(order), :width])


def with_head(encoder: PreTrainedModel, recipe: Recipe, outputs: int) -> Network:
    head = nn.Linear(encoder.config.hidden_size, 1 if recipe.question else outputs)
    return Network(encoder, head, recipe.pooling, recipe.head_dropout)


def trained_network(run: Run) -> Network:
    encoder = AutoModel.from_config(AutoConfig.from_pretrained(run.folder))
    network = with_head(encoder, run.settings.recipe, len(run.settings.outputs))
    load_model(network, run.weights, strict=True)
    return network.eval()
