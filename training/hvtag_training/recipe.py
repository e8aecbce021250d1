"""A recipe: the TOML file that holds every setting of a training run."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from hvtag.errors import UsageError
from hvtag.labels.labelled import Labelled
from hvtag.taxonomy import ALL_VALUES, CATEGORIES, PRESENCE, constrained

BUILT_IN = Path(__file__).parent / "recipes"

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

Method = Literal["classify", "answer", "embed", "prompt", "reason", "qlora"]
Feature = Literal["linguistic", "entities", "lda", "nmf", "bertopic"]
HEADS = {
    "presence": [PRESENCE],
    "values": list(ALL_VALUES),
    "categories": list(CATEGORIES),
    "attainment": [constrained(value) for value in ALL_VALUES],
}


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Signals(Section, frozen=True):
    context: bool = False
    lexica: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    features: tuple[Feature, ...] = ()
    spacy_model: str = "en_core_web_sm"
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    topics: Count | None = None

    def __bool__(self) -> bool:
        return bool(self.context or self.lexica or self.tables or self.features)


class Llm(Section, frozen=True):
    server: str | None = None
    shots: Annotated[int, msgspec.Meta(ge=0)] = 0
    max_new_tokens: Count = 200
    rank: Count = 16
    alpha: Count = 32
    adapter_dropout: Share = 0.05


class Shape(Section, frozen=True):
    layers: tuple[Annotated[int, msgspec.Meta(ge=0)], ...] = ()
    feed_forward: Count | None = None
    activation: Literal["gelu", "relu"] | None = None


class Distil(Section, frozen=True):
    teachers: tuple[str, ...] = ()  # recipes
    unlabelled: tuple[str, ...] = ()
    most_per_file: Count = 100_000
    altered: Annotated[int, msgspec.Meta(ge=0)] = 0
    temperature: Rate = 2.0


class Recipe(Section, frozen=True):
    name: str
    encoder: str
    licence: str = "unspecified"
    method: Method = "classify"

    heads: tuple[str, ...] = tuple(HEADS)  # groups of labels, or single ones
    gate: str | None = None
    only: dict[str, str] = {}
    sample: dict[Annotated[str, msgspec.Meta(pattern="^(train|validation|test)$")], Count] = {}
    learn_validation: bool = False
    fine_labels: bool = False
    valuenet: str | None = None

    template: str | None = None
    question: str | None = None
    negatives: Share = 1.0
    signals: Signals = Signals()
    llm: Llm = Llm()
    distil: Distil = Distil()
    shape: Shape = Shape()

    pooling: Literal["mean", "first"] = "mean"
    max_tokens: Annotated[int, msgspec.Meta(ge=8)] = 128
    skip_words: tuple[Annotated[str, msgspec.Meta(min_length=1)], ...] = ()
    closing_token: bool = True
    freeze_word_embeddings: bool = False
    frozen_layers: Annotated[int, msgspec.Meta(ge=0)] = 0
    dropout: bool = True
    head_dropout: Share = 0.0

    epochs: Count = 2
    patience: Count | None = None
    batch_size: Count = 32
    accumulation: Count = 1
    learning_rate: Rate = 5e-5
    head_learning_rate: Rate = 2e-3
    weight_decay: Share = 0.01
    schedule: Literal["linear", "cosine"] = "linear"
    warm_up: Share = 0.05
    gradient_clip: Rate = 1.0
    loss: Literal["sum", "mean"] = "sum"
    positive_weight_power: Share = 0.0
    refit_head: bool = False
    mixed_precision: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        known = {*HEADS, *(name for names in HEADS.values() for name in names)}
        if unknown := set(self.heads) - known:
            raise ValueError(f"`heads` has {min(unknown)}, which is no label or group of labels")
        if self.gate not in (None, PRESENCE, *CATEGORIES):
            raise ValueError("`gate` is presence or a category, such as ho_growth")
        if (self.question or self.method in ("answer", "reason")) and "{value}" not in (
            self.question or ""
        ):
            raise ValueError("this recipe needs a `question` that has {value} in it")
        if not self.is_plain_classifier and (self.signals or self.fine_labels or self.refit_head):
            raise ValueError(
                "`signals`, `fine_labels` and `refit_head` need a classifier without a question"
            )
        if self.distil.teachers and (
            self.signals or self.fine_labels or self.template or not self.is_plain_classifier
        ):
            raise ValueError("only a classifier of plain sentences can have teachers")
        if self.learn_validation and self.patience:
            raise ValueError("`patience` needs validation sentences that the model has not learnt")

    @property
    def is_plain_classifier(self) -> bool:
        return self.method == "classify" and not self.question

    @property
    def why_not_exportable(self) -> str | None:
        if self.method != "classify":
            return f"the method {self.method}"
        signals = [*self.signals.features, *["precomputed"] * bool(self.signals.tables)]
        return f"{' or '.join(signals)} features" if signals else None

    def outputs(self, train: Labelled) -> list[str]:
        """The heads' labels that the data has. Only a plain classifier learns attainment."""
        chosen = {name for head in self.heads for name in HEADS.get(head, [head])}
        if not self.is_plain_classifier:
            chosen -= set(HEADS["attainment"])
        return [n for names in HEADS.values() for n in names if n in chosen and n in train.labels]


def load_recipe(recipe: str | Path) -> Recipe:
    return load_toml(recipe, Recipe, BUILT_IN)


def load_toml[Kind](recipe: str | Path, kind: type[Kind], built_in: Path) -> Kind:
    """Read a recipe file, or a built-in recipe by name."""
    try:
        return msgspec.convert(_settings(recipe, built_in), kind)
    except (msgspec.ValidationError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{recipe}: {error}") from error


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


def _settings(recipe: str | Path, built_in: Path, may_be_file: bool = True) -> dict[str, Any]:
    named = {path.stem: path for path in sorted(built_in.glob("*.toml"))}
    if str(recipe) not in named and not (may_be_file and Path(recipe).is_file()):
        raise UsageError(
            f"{recipe} is not a {'file or a ' * may_be_file}built-in recipe: {', '.join(named)}"
        )
    own = tomllib.loads(named.get(str(recipe), Path(recipe)).read_text("utf-8-sig"))
    base = own.pop("extends", None)
    return merged(_settings(base, built_in, may_be_file=False), own) if base else own
