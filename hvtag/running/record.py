"""The run record beside each output: how it was made, and from what."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from hvtag import sentences
from hvtag.bundle import Bundle, Device
from hvtag.documents import UNSCORED
from hvtag.options import Options
from hvtag.runtime import RUNTIME_VERSION
from hvtag.version import __version__

FORMAT_VERSION = 1
PRECISIONS = {"int8": "int8", "float32": "float32 on int8 weights"}
COUNTS = (
    *("rows_in", "rows_out", "rejected", "sentences", "windowed_sentences"),
    *("foreign_sentences", "repaired_texts", "ok", *UNSCORED),
)


class InputRecord(msgspec.Struct, omit_defaults=True):
    name: str
    path: str | None = None
    bytes: int | None = None
    modified_ns: int | None = None
    sha256: str | None = None
    format: str | None = None
    encoding: str | None = None
    text_columns: list[str] = []
    error: str | None = None


class Tested(msgspec.Struct):
    """The model on its test split, for a report that is made where the model is not at hand."""

    sentences: int
    positives: dict[str, int]  # by label
    f1: dict[str, float]


class Record(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    started: str = ""
    finished: str = ""
    inputs: list[InputRecord] = []
    counts: dict[str, int] = {}
    options: dict[str, Any]
    model: dict[str, Any]
    device: str
    precision: str
    versions: dict[str, str]
    tested: Tested | None = None


def describe_run(bundle: Bundle, options: Options, device: Device) -> Record:
    """The part of the record that all outputs of a run share."""
    manifest = bundle.manifest
    return Record(
        options=msgspec.structs.asdict(options),
        model={
            "id": bundle.id,
            "sha256": bundle.sha256,
            "licence": manifest.licence,
            "max_tokens": manifest.max_tokens,
            "thresholds": bundle.rules(options.mode).thresholds,
        },
        device=device,
        precision=PRECISIONS[manifest.arithmetic(device)],
        versions={
            "hvtag": __version__,
            "python": platform.python_version(),
            "onnxruntime": RUNTIME_VERSION,
            "sentence_rules": sentences.RULES_VERSION,
            **{name: version(name) for name in ("tokenizers", "sentencex", "pycld2")},
        },
        tested=tested(bundle),
    )


def tested(bundle: Bundle) -> Tested | None:
    if not (scores := bundle.manifest.scores.get("test")):
        return None
    positives = {label: each.positives for label, each in scores.labels.items()}
    f1 = {label: each.f1 for label, each in scores.labels.items()}
    return Tested(scores.sentences, positives, f1)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def read_record(path: Path) -> Record | None:
    """None if there is none, or it is damaged; either way its output counts as not done."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Record)
    except FileNotFoundError, msgspec.DecodeError:
        return None
