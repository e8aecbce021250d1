"""A recipe: the TOML file that holds every setting of a training run."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from hvtag.errors import UsageError

BUILT_IN = Path(__file__).parent / "recipes"

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Head = Literal["presence", "values", "categories", "attainment"]


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    encoder: str
    licence: str = "unspecified"
    heads: tuple[Head, ...] = ("presence", "values", "categories", "attainment")
    pooling: Literal["mean", "first"] = "mean"
    max_tokens: Annotated[int, msgspec.Meta(ge=8)] = 128
    freeze_word_embeddings: bool = False
    dropout: bool = True
    epochs: Count = 2
    batch_size: Count = 32
    learning_rate: Rate = 5e-5
    head_learning_rate: Rate = 2e-3
    weight_decay: Share = 0.01
    warm_up: Share = 0.05
    gradient_clip: Rate = 1.0
    positive_weight_power: Share = 0.0
    seed: int = 0


def load_recipe(recipe: str | Path) -> Recipe:
    """Read a recipe file, or a built-in recipe by name."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.toml")}
    path = built_in.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise UsageError(f"{recipe} is neither a file nor a built-in recipe: {', '.join(built_in)}")
    try:
        return msgspec.toml.decode(path.read_bytes(), type=Recipe)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {error}") from error
