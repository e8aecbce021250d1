"""DeBERTa's attention, with the projections of its relative positions computed once.

transformers projects the position embeddings again in every layer of every call. For a short
sentence that is more work than the sentence itself.
"""

from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel

MASKED = torch.finfo(torch.float32).min


@torch.no_grad()
def fix_positions(model: PreTrainedModel, max_tokens: int) -> None:
    """Change a DeBERTa in place. The result takes at most `max_tokens` tokens."""
    config = model.config
    if not config.model_type.startswith("deberta") or not config.relative_attention:
        return
    encoder: Any = model.encoder
    if set(config.pos_att_type or ()) != {"c2p", "p2c"} or getattr(config, "talking_head", False):
        return  # no published DeBERTa is like this, and the stock attention is right for it
    embeddings = encoder.get_rel_embedding()
    buckets = encoder.get_rel_pos(torch.empty(1, max_tokens, 1))[0]
    # One row for each distance from a key to its query, from 1 - max_tokens to max_tokens - 1.
    by_distance = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + len(embeddings) // 2
    positions = embeddings[by_distance.clamp(0, len(embeddings) - 1)]
    for layer in encoder.layer:
        layer.attention.self = _Attention(layer.attention.self, positions)
    encoder.get_rel_embedding = lambda: None
    encoder.get_rel_pos = lambda states, *_: _distances(states.shape[1], max_tokens)


def _distances(length: int, max_tokens: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The table rows that this length needs, and which of them each query and key take."""
    places = torch.arange(length)
    rows = torch.arange(2 * length - 1) + max_tokens - length
    return rows, places[:, None] - places[None, :] + length - 1


class _Attention(nn.Module):
    def __init__(self, stock: Any, positions: torch.Tensor) -> None:
        super().__init__()
        self.heads = stock.num_attention_heads
        scale = (3 * stock.attention_head_size) ** -0.5
        if hasattr(stock, "in_proj"):  # version 1 interleaves query, key and value in each head
            by_head = stock.in_proj.weight.unflatten(0, (self.heads, 3, -1))
            matrices = [by_head[:, part].flatten(0, 1) for part in range(3)]
            biases = [stock.q_bias, torch.zeros_like(stock.q_bias), stock.v_bias]
            as_key, as_query = stock.pos_proj, stock.pos_q_proj
        else:
            layers = stock.query_proj, stock.key_proj, stock.value_proj
            matrices, biases = [each.weight for each in layers], [each.bias for each in layers]
            as_key = stock.key_proj if stock.share_att_key else stock.pos_key_proj
            as_query = stock.query_proj if stock.share_att_key else stock.pos_query_proj
        self.query, self.key, self.value = map(
            _linear, matrices, biases, (scale, 1, 1), strict=True
        )
        self.position_keys = nn.Embedding.from_pretrained(as_key(positions))
        self.position_queries = nn.Embedding.from_pretrained(as_query(positions) * scale)

    def forward(
        self, states: torch.Tensor, mask: torch.Tensor, *_: Any, relative_pos: Any, **__: Any
    ) -> tuple[torch.Tensor, None]:
        rows, distance = relative_pos
        query, key, value = (
            self._split(each(states)) for each in (self.query, self.key, self.value)
        )
        scores = query @ key.mT
        to_position = query @ self._split(self.position_keys(rows)).mT
        from_position = key @ self._split(self.position_queries(rows)).mT
        scores = scores + to_position.gather(-1, distance.expand_as(scores))
        scores = scores + from_position.gather(-1, distance.T.expand_as(scores)).mT
        attended = (scores + torch.where(mask.bool(), 0.0, MASKED)).softmax(-1) @ value
        return attended.transpose(1, 2).flatten(2), None

    def _split(self, by_token: torch.Tensor) -> torch.Tensor:
        """[..., tokens, width] to [..., heads, tokens, width of a head]"""
        return by_token.unflatten(-1, (self.heads, -1)).transpose(-3, -2)


def _linear(matrix: torch.Tensor, bias: torch.Tensor, scale: float) -> nn.Linear:
    layer = nn.Linear(matrix.shape[1], matrix.shape[0])
    layer.load_state_dict({"weight": matrix * scale, "bias": bias * scale})
    return layer
