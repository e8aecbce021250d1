"""A bundle: the folder of graphs, weights and frozen rules that export hands to `annotate`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from hvtag.decisions import Mode, Rules
from hvtag.errors import ModelError

FORMAT_VERSION = 1
EMBEDDED = Path(__file__).parent / "model"

MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
WEIGHTS = "weights.bin"

Device = Literal["cpu", "cuda"]
# Both graphs read the one file of int8 weights: a CPU multiplies in int8, a GPU in float32.
GRAPHS: dict[Device, str] = {"cpu": "int8.onnx", "cuda": "float32.onnx"}
FILES = (TOKENIZER, WEIGHTS, *GRAPHS.values())


class LabelScores(msgspec.Struct, frozen=True):
    positives: int
    precision: float
    recall: float
    f1: float


class Scores(msgspec.Struct, frozen=True):
    """What the int8 graph scored on one split."""

    sentences: int
    mean_f1: dict[Mode, float]  # over the values
    attainment_accuracy: float | None
    labels: dict[str, LabelScores]  # in the default mode


class KnownAnswers(msgspec.Struct, frozen=True):
    sentences: list[str]
    logits: dict[Device, list[list[float]]]


class Manifest(msgspec.Struct, frozen=True):
    format_version: int
    name: str
    licence: str
    max_tokens: int
    sha256: dict[str, str]  # by file
    rules: Rules
    scores: dict[str, Scores]  # by split
    provenance: dict[str, Any]
    known_answers: KnownAnswers


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    sha256: str  # of the manifest, which holds the hash of everything else

    @property
    def id(self) -> str:
        return f"{self.manifest.name}@{self.sha256[:8]}"

    def verify_files(self) -> None:
        for name in FILES:
            path = self.folder / name
            if not path.is_file() or file_sha256(path) != self.manifest.sha256.get(name):
                raise ModelError(f"{path} is missing or damaged; install or export the model again")


def open_bundle(model: str | Path | None = None) -> Bundle:
    """Read the manifest in the folder `model`, or that of the embedded model."""
    folder = EMBEDDED if model is None else Path(model)
    if not (folder / MANIFEST).is_file():
        raise ModelError(f"{folder} is not a bundle: it has no {MANIFEST}; see `hvtag export`")
    content = (folder / MANIFEST).read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise ModelError(f"{folder} has bundle format {version}, which needs a newer hvtag")
        manifest = msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError as error:
        raise ModelError(f"{folder / MANIFEST} is damaged: {error}") from error
    return Bundle(folder, manifest, hashlib.sha256(content).hexdigest())


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
