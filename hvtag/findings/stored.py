"""The files that one command leaves for the next: a sample's design, and its estimates."""

from pathlib import Path
from typing import Any

import msgspec

from hvtag.errors import InputError
from hvtag.findings.scope import Scope

FORMAT_VERSION = 1
DESIGN_SUFFIX = ".design.json"
ESTIMATES_SUFFIX = ".estimates.json"


class Drawn(msgspec.Struct, frozen=True):
    id: int  # as on the sheet
    hv_file: str
    hv_row: int
    hv_sentence_index: int
    group: str
    inclusion_probability: float
    position: int  # among the corpus's rows that count
    digest: str  # of the sentence, which may be confidential and is not stored
    probabilities: list[float]  # one for each of the design's labels
    found: list[str]  # the labels that the model switched on


class _Stored(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    format_version: int = FORMAT_VERSION
    model: str
    fingerprint: str  # of the corpus
    scope: Scope
    seed: int
    oversample: bool


class Design(_Stored, frozen=True, kw_only=True, tag="design"):
    annotated: list[str]  # relative to the design's folder
    values: list[str]  # those on the sheet
    labels: list[str]
    decided: list[str]  # the labels that can be in `found`
    sentences: list[Drawn]


class Estimates(_Stored, frozen=True, kw_only=True, tag="estimates"):
    strata: list[str]  # the columns by which the sample was stratified
    drawn: int
    coded: int
    coded_twice: int  # or more often
    coders: int
    tables: dict[str, list[dict[str, Any]]]


class _Versioned(msgspec.Struct):
    format_version: int


def read_stored[Kind: (Design, Estimates)](path: Path, kind: type[Kind]) -> Kind:
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}, which needs a newer hvtag")
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        name = kind.__name__.lower()
        raise InputError(f"{path} does not hold a sample's {name}: {error}") from error
