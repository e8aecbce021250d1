"""The options of `annotate`. The command line and the Python API both take these names."""

import codecs
import re
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Annotated, Any, Literal

import msgspec

from hvtag.decisions import Mode
from hvtag.errors import UsageError
from hvtag.template import fields_of

AnyPath = str | PathLike[str]
Names = tuple[str, ...]
InputFormat = Literal["jsonl", "csv", "tsv", "parquet", "text"]

HOW_TO_READ = {"input_format", "encoding", "header", "quoted"}
# These can change between a run and its resumption. A model and a device count by what they are.
HOW_TO_RUN = {"model", "device", "threads", "ray", "settle", "quiet"}
NOT_IN_MEANING = {"shard", "replace", *HOW_TO_READ, *HOW_TO_RUN}


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """See `hvtag annotate --help` for what each does."""

    text: Names = ()
    template: str | None = None
    per: Literal["document", "sentence"] = "document"
    split: bool = True
    match: str | None = None
    neighbours: Annotated[int, msgspec.Meta(ge=0)] = 0
    ignore: Names = ()
    language_check: bool = True

    model: str | None = None
    mode: Mode | None = None

    columns: Names | None = None
    keep: Names | None = None
    replace: bool = False
    format: str | None = None

    input_format: InputFormat | None = None
    encoding: str | None = None
    header: bool | None = None
    quoted: bool | None = None

    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: Annotated[int, msgspec.Meta(ge=1)] | None = None
    shard: str | None = None
    ray: str | None = None
    settle: Annotated[float, msgspec.Meta(ge=0)] = 2.0
    quiet: bool = False

    def __post_init__(self) -> None:
        for pattern in (self.match or "", *self.ignore):
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(f"{pattern!r} is not a regular expression: {error}") from error
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError as error:
            raise UsageError(f"--encoding: {error}") from error
        if self.template is not None and not 0 < len(self.text_columns) == len(
            fields_of(self.template)
        ):
            raise UsageError(
                "--template needs a {COLUMN}, and one for each --text if that is given"
            )
        if self.neighbours and self.match is None:
            raise UsageError("--neighbours needs --match")
        if self.ray in ("", "local"):
            raise UsageError("--ray takes the address of a running cluster, or auto")
        index, count = self.shard_numbers
        if not 1 <= index <= count:
            raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/8, not {self.shard}")

    @property
    def text_columns(self) -> Names:
        return self.text or tuple(fields_of(self.template or ""))

    @property
    def shard_numbers(self) -> tuple[int, int]:
        numbers = re.fullmatch(r"(\d+)/(\d+)", self.shard or "1/1")
        return (int(numbers[1]), int(numbers[2])) if numbers else (0, 0)

    def owns(self, number: int) -> bool:
        """Whether the piece of work with this number falls to this shard."""
        index, count = self.shard_numbers
        return number % count == index - 1

    def meaning(self) -> dict[str, Any]:
        """The options that must be equal for two outputs to be comparable."""
        chosen = msgspec.json.decode(msgspec.json.encode(self))
        return {name: value for name, value in chosen.items() if name not in NOT_IN_MEANING}


def parse_options(given: Mapping[str, Any]) -> Options:
    """Check keyword arguments, allowing a path for a string and one string for a list of names."""
    given = {
        name: fspath(value) if isinstance(value, PathLike) else value
        for name, value in given.items()
    }
    for name in ("text", "ignore"):
        if isinstance(given.get(name), str):
            given[name] = [given[name]]
    for name in ("columns", "keep"):
        if isinstance(given.get(name), str):
            given[name] = [part.strip() for part in given[name].split(",") if part.strip()]
    return checked(given, Options, "option")


def checked(value: Any, kind: Any, name: str) -> Any:
    """Check an argument of a Python function, as Click checks those of the commands."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"wrong {name}: {error}") from error
