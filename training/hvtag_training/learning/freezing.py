"""Train only an encoder's upper layers, and compute the lower ones once for each text."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from hvtag.errors import UsageError

# In these, a layer needs only the states below it, and nothing follows the last layer.
PLAIN_STACKS = ("bert", "roberta", "mpnet")
SECONDS_TO_WAIT_FOR_ANOTHER_RUN = 600


class FrozenLayers:
    """Their states are kept in `folder`, for later epochs and for other runs of the same layers."""

    def __init__(self, encoder: Any, count: int, folder: Path) -> None:
        config = encoder.config
        if config.model_type not in PLAIN_STACKS or count > config.num_hidden_layers:
            raise UsageError(f"`frozen_layers` needs a BERT, RoBERTa or MPNet with {count} layers")
        self._encoder, layers = encoder, encoder.encoder.layer
        self._lower, self._upper = layers[:count], layers[count:]
        encoder.requires_grad_(False)
        self._upper.requires_grad_(True)
        digest = hashlib.sha256(config.hidden_act.encode())
        for name, weight in encoder.named_parameters():
            if not weight.requires_grad and not name.startswith("pooler."):  # it may be random
                digest.update(weight.cpu().numpy().tobytes())
        self._kept = sqlite3.connect(
            folder / f"frozen-{digest.hexdigest()[:16]}.sqlite",
            timeout=SECONDS_TO_WAIT_FOR_ANOTHER_RUN,
        )
        self._kept.execute("CREATE TABLE IF NOT EXISTS texts (ids BLOB PRIMARY KEY, states BLOB)")

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The whole encoder's last states."""
        below = self._lower_states(input_ids, attention_mask)
        embeddings = self._encoder.embeddings
        with self._only(self._upper), embeddings.register_forward_hook(lambda *_: below):
            return self._encoder(input_ids, attention_mask).last_hidden_state

    def _lower_states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        lengths = attention_mask.sum(1).tolist()
        keys = [ids[:n].tobytes() for ids, n in zip(input_ids.cpu().numpy(), lengths, strict=True)]
        select = f"SELECT ids, states FROM texts WHERE ids IN ({', '.join('?' * len(keys))})"
        found = dict(self._kept.execute(select, keys))
        if new := [row for row, key in enumerate(keys) if key not in found]:
            self._encoder.embeddings.eval()
            # Scoring reads these states too.
            full_precision = torch.autocast(input_ids.device.type, enabled=False)
            with self._only(self._lower.eval()), torch.no_grad(), full_precision:
                states = self._encoder(input_ids[new], attention_mask[new]).last_hidden_state
            computed = {
                keys[row]: each[: lengths[row]].tobytes()
                for row, each in zip(new, states.cpu().numpy(), strict=True)
            }
            with self._kept:
                self._kept.executemany("REPLACE INTO texts VALUES (?, ?)", computed.items())
            found |= computed
        by_text = [
            torch.tensor(np.frombuffer(found[key], np.float32)).view(length, -1)
            for key, length in zip(keys, lengths, strict=True)
        ]
        return pad_sequence(by_text, batch_first=True).to(input_ids.device)

    @contextmanager
    def _only(self, layers: torch.nn.ModuleList) -> Iterator[None]:
        stack = self._encoder.encoder
        whole, stack.layer = stack.layer, layers
        try:
            yield
        finally:
            stack.layer = whole
