"""A run folder: what training hands to export."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from safetensors.torch import load_model, save_model
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel

from hvtag.atomic import write_json
from hvtag.errors import UsageError
from hvtag.windows import WindowTokenizer
from hvtag_training.data import Labelled
from hvtag_training.network import Network, outputs_of
from hvtag_training.recipe import Recipe

SETTINGS = "settings.json"
WEIGHTS = "model.safetensors"


class Settings(msgspec.Struct, frozen=True):
    """Everything that decides a run's result."""

    recipe: Recipe
    sentences: dict[str, int]  # by split
    data_sha256: dict[str, str]  # by split


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def tokenizer_file(self) -> Path:
        return self.folder / "tokenizer.json"

    @property
    def finished(self) -> bool:
        return (self.folder / WEIGHTS).exists()

    @cached_property
    def settings(self) -> Settings:
        return msgspec.json.decode((self.folder / SETTINGS).read_bytes(), type=Settings)

    @property
    def outputs(self) -> list[str]:
        return outputs_of(self.settings.recipe)

    def check_free_for(self, settings: Settings) -> None:
        if not (self.folder / SETTINGS).exists():
            if any(self.folder.glob("[!.]*")):
                raise UsageError(f"{self.folder} is not empty and is not a run; choose another -o")
        elif self.settings != settings:
            raise UsageError(f"{self.folder} is a run of another recipe or data; choose another -o")

    def begin(self, settings: Settings, tokenizer: Tokenizer) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.folder / SETTINGS, settings)
        tokenizer.save(str(self.tokenizer_file))

    def finish(self, network: Network) -> None:
        network.encoder.config.save_pretrained(self.folder)
        unfinished = self.folder / "model.tmp"
        save_model(network, str(unfinished))
        unfinished.replace(self.folder / WEIGHTS)
        self.checkpoint.unlink()

    def tokenizer(self) -> WindowTokenizer:
        return WindowTokenizer(self.tokenizer_file, self.settings.recipe.max_tokens)

    def network(self) -> Network:
        config = AutoConfig.from_pretrained(self.folder)
        network = Network(AutoModel.from_config(config), self.settings.recipe)
        load_model(network, self.folder / WEIGHTS, strict=True)
        return network.eval()

    def write_scores(self, split: str, gold: Labelled, logits: np.ndarray) -> None:
        scores = pl.DataFrame(logits, [f"{name}_logit" for name in self.outputs], orient="row")
        gold.table.hstack(scores).write_parquet(self.folder / f"{split}.parquet")

    def read_scores(self, split: str) -> tuple[Labelled, np.ndarray]:
        table = pl.read_parquet(self.folder / f"{split}.parquet")
        columns = [f"{name}_logit" for name in self.outputs]
        return Labelled(table.drop(columns)), table.select(columns).to_numpy()
